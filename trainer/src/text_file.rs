//! Reads text a line at a time, from a file or standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::{Decoder, DecoderResult};
use flate2::read::MultiGzDecoder;
use same_file::Handle;
use serde::{Deserialize, Serialize};

/// The longest line that is read, in bytes of UTF-8.
pub const MAX_LINE_BYTES: usize = 1 << 20;
const NOT_TEXT: &str =
    "not text, or is UTF-16 without a byte-order mark, which --encoding utf-16le reads";

/// Whether bytes that are not valid in `encoding` have a zero, as no text in it would.
fn is_binary(bytes: &[u8], encoding: &'static encoding_rs::Encoding) -> bool {
    encoding.is_ascii_compatible() && bytes.contains(&0)
}

/// How bytes become text, unless a byte-order mark says otherwise. The default is UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

#[cfg(feature = "models")]
impl Encoding {
    /// A whole file in UTF-8. One that is so already keeps its bytes, and its byte-order mark.
    pub fn to_utf8(self, bytes: &[u8]) -> Result<std::borrow::Cow<'_, [u8]>> {
        let (text, found, is_malformed) = self.0.decode(bytes);
        ensure!(
            !is_malformed || !is_binary(bytes, found),
            "it is {NOT_TEXT}"
        );
        ensure!(
            !is_malformed,
            "the text is not valid {}; save the file as UTF-8, or name its encoding with --encoding",
            found.name()
        );
        Ok(match found == encoding_rs::UTF_8 {
            true => bytes.into(),
            false => text.into_owned().into_bytes().into(),
        })
    }
}

impl FromStr for Encoding {
    type Err = anyhow::Error;

    /// Takes a label of the WHATWG Encoding Standard, punctuated as there or as in Python.
    fn from_str(label: &str) -> Result<Self> {
        let hyphenated = label.to_lowercase().replace('_', "-");
        let hyphenated = hyphenated.trim_end_matches("-sig");
        [hyphenated, &hyphenated.replace('-', "")]
            .iter()
            .find_map(|label| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()))
            .map(Self)
            .context("unknown encoding; try a name such as utf-8, utf-16le, cp1252 or gbk")
    }
}

impl TryFrom<String> for Encoding {
    type Error = anyhow::Error;

    fn try_from(label: String) -> Result<Self> {
        label.parse()
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name().to_lowercase()
    }
}

/// What tells a regular file from any other, whatever it is called. A pipe is left unopened.
pub fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// What follows the last dot of a file's name, in lower case and without `.gz`.
#[cfg(feature = "models")]
pub fn extension(path: &Path) -> String {
    text::file_kind::extension_of(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// The bytes of a file, which are decompressed if its name ends in `.gz`.
pub fn open_bytes(path: &Path) -> Result<Box<dyn Read + Send>> {
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    Ok(match path.extension().is_some_and(|end| end == "gz") {
        true => Box::new(MultiGzDecoder::new(file)),
        false => Box::new(file),
    })
}

/// An open text, as an iterator over its lines. They end at `\n` or `\r\n`, which is removed.
pub struct TextFile {
    name: String,
    bytes: BufReader<Box<dyn Read + Send>>,
    decoder: Decoder,
    /// Decoded text, of which everything before `start` has been handed out.
    text: String,
    start: usize,
    /// What follows `text`.
    rest: Rest,
    lines_read: usize,
    /// See [`Self::refuse_misread_text`].
    refuses_misread_text: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Unread,
    Undecodable,
    /// Undecodable too, and no encoding would help.
    Binary,
    Nothing,
}

impl TextFile {
    /// Opens a file, which is decompressed if its name ends in `.gz`.
    pub fn open(path: &Path, encoding: Encoding) -> Result<Self> {
        Ok(Self::new(
            path.display().to_string(),
            open_bytes(path)?,
            encoding,
        ))
    }

    /// Opens standard input. A line is handed out as soon as it has arrived.
    pub fn stdin(encoding: Encoding) -> Self {
        Self::new("standard input".to_owned(), io::stdin(), encoding)
    }

    /// Reads any source of bytes, which errors call `name`.
    pub fn new(name: String, bytes: impl Read + Send + 'static, encoding: Encoding) -> Self {
        Self {
            name,
            bytes: BufReader::with_capacity(1 << 16, Box::new(bytes)),
            decoder: encoding.0.new_decoder(),
            text: String::new(),
            start: 0,
            rest: Rest::Unread,
            lines_read: 0,
            refuses_misread_text: false,
        }
    }

    /// Refuses a text whose first line shows that it would be misread. The scorer only warns of
    /// such text, because sacreBLEU scores it.
    #[cfg(feature = "models")]
    pub fn refuse_misread_text(self) -> Self {
        Self {
            refuses_misread_text: true,
            ..self
        }
    }

    /// What to call the text in a message.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of the line last read, counting from 1.
    pub fn line_number(&self) -> usize {
        self.lines_read
    }

    /// The next line, without copying it.
    pub fn next_line(&mut self) -> Result<Option<&str>> {
        let number = self.line_number() + 1;
        let mut searched = 0;
        let length = loop {
            let pending = &self.text[self.start..];
            if let Some(at) = memchr::memchr(b'\n', &pending.as_bytes()[searched..]) {
                break searched + at + 1;
            }
            searched = pending.len();
            match self.rest {
                // One more than the limit may still be a full line and its `\r`.
                _ if searched > MAX_LINE_BYTES + 1 => break searched,
                Rest::Unread => self.decode_more()?,
                Rest::Nothing if searched == 0 => return Ok(None),
                Rest::Nothing => break searched,
                Rest::Undecodable | Rest::Binary => return Err(self.undecodable(number)),
            }
        };
        let line = &self.text[self.start..][..length];
        if self.refuses_misread_text && number == 1 {
            ensure!(
                line.len() < 8 || 3 * line.matches('\0').count() < line.len(),
                "{} looks like UTF-16 without a byte-order mark: save it as UTF-8, or try --encoding utf-16le",
                self.name
            );
            ensure!(
                line.ends_with('\n') || !line.trim().contains('\r'),
                "the lines of {} end in carriage returns alone: save it with LF or CRLF line endings",
                self.name
            );
        }
        let line = line.strip_suffix('\n').unwrap_or(line);
        let line = line.strip_suffix('\r').unwrap_or(line);
        ensure!(
            line.len() <= MAX_LINE_BYTES,
            "{}, line {number}: the line is longer than the limit of {} MiB",
            self.name,
            MAX_LINE_BYTES >> 20,
        );
        self.start += length;
        self.lines_read = number;
        Ok(Some(line))
    }

    fn undecodable(&self, line: usize) -> anyhow::Error {
        let name = &self.name;
        if self.rest == Rest::Binary {
            return anyhow!("{name} is {NOT_TEXT}");
        }
        let encoding = self.decoder.encoding().name();
        anyhow!(
            "{name}, line {line}: the text is not valid {encoding}; save the file as UTF-8, or name its encoding with --encoding"
        )
    }

    fn decode_more(&mut self) -> Result<()> {
        self.text.drain(..self.start);
        self.start = 0;
        let bytes = match self.bytes.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(()),
            bytes => bytes.map_err(|error| anyhow!("cannot read {}: {error}", self.name))?,
        };
        #[cfg(feature = "models")]
        if self.refuses_misread_text
            && self.lines_read == 0
            && let Some(kind) = text::file_kind::FileKind::of("", bytes).filter(|it| it.is_binary)
        {
            anyhow::bail!("{} is {}, where text is due", self.name, kind.name);
        }
        let is_last = bytes.is_empty();
        self.text.reserve(bytes.len() + 16);
        let (outcome, read) =
            (self.decoder).decode_to_string_without_replacement(bytes, &mut self.text, is_last);
        let is_malformed = matches!(outcome, DecoderResult::Malformed(..));
        let is_binary = is_malformed && is_binary(bytes, self.decoder.encoding());
        self.bytes.consume(read);
        self.rest = match outcome {
            _ if is_binary => Rest::Binary,
            DecoderResult::Malformed(..) => Rest::Undecodable,
            DecoderResult::InputEmpty if is_last => Rest::Nothing,
            DecoderResult::InputEmpty | DecoderResult::OutputFull => Rest::Unread,
        };
        Ok(())
    }
}

impl Iterator for TextFile {
    type Item = Result<String>;

    /// The iteration ends after an error.
    fn next(&mut self) -> Option<Result<String>> {
        let line = self.next_line().map(|line| line.map(str::to_owned));
        if line.is_err() {
            self.start = self.text.len();
            self.rest = Rest::Nothing;
        }
        line.transpose()
    }
}

/// The text as UTF-8, for a parser that does not go by lines.
impl BufRead for TextFile {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.start == self.text.len() {
            match self.rest {
                Rest::Unread => self.decode_more().map_err(io::Error::other)?,
                Rest::Undecodable | Rest::Binary => {
                    return Err(io::Error::other(self.undecodable(self.lines_read + 1)));
                }
                Rest::Nothing => break,
            }
        }
        Ok(&self.text.as_bytes()[self.start..])
    }

    fn consume(&mut self, amount: usize) {
        self.lines_read +=
            memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.start..][..amount]).count();
        self.start += amount;
    }
}

impl Read for TextFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives a byte at a time, so that every character and line ending is cut in two.
    struct Trickle(io::Cursor<Vec<u8>>);

    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }

    fn read(bytes: &[u8], label: &str) -> Result<Vec<String>> {
        let bytes = Trickle(io::Cursor::new(bytes.to_vec()));
        TextFile::new("a.txt".to_owned(), bytes, label.parse()?).collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_lines() {
        let utf16 = || "\u{feff}Grüße\r\n\r\nx\ry".encode_utf16();
        let little: Vec<u8> = utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = utf16().flat_map(u16::to_be_bytes).collect();
        for (bytes, label) in [
            ("Grüße\n\nx\ry\n".as_bytes(), "utf-8"),
            ("\u{feff}Grüße\r\n\r\nx\ry".as_bytes(), "UTF_8_sig"),
            (&little, "utf-8"),
            (&big, "utf-8"),
            (&little[2..], "utf-16le"),
            (b"Gr\xfc\xdfe\n\nx\ry", "latin-1"),
        ] {
            assert_eq!(read(bytes, label).unwrap(), ["Grüße", "", "x\ry"]);
        }
    }

    #[test]
    fn undecodable_bytes_are_reported_at_their_line() {
        for bytes in [
            &b"a\nb\xff\nc"[..],
            b"a\nb\xc3",
            b"\xff\xfea\0\n\0\0\xd8b\0",
        ] {
            let error = read(bytes, "utf-8").unwrap_err().to_string();
            assert!(error.starts_with("a.txt, line 2: the text is not valid"));
        }
    }

    #[test]
    fn a_line_may_reach_the_limit_and_an_endless_one_is_refused() {
        let full = "a".repeat(MAX_LINE_BYTES) + "\r\n";
        let bytes = io::Cursor::new(full).chain(io::repeat(b'b'));
        let mut file = TextFile::new("a.txt".to_owned(), bytes, Encoding::default());
        assert_eq!(file.next().unwrap().unwrap().len(), MAX_LINE_BYTES);
        let error = file.next().unwrap().unwrap_err().to_string();
        assert!(error.contains("line 2") && error.contains("1 MiB"));
        assert!(file.next().is_none());
    }
}
