//! Marian's binary files, as Bergamot's fork writes them: the weights and the lexical shortlist.
//! All numbers are little-endian.

use std::collections::BTreeMap;

use super::weights::{Floats, Weights};
use crate::error::Error;

const VERSION: u64 = 1;
/// The item that holds the model's settings, as YAML.
const SETTINGS: &str = "special:model.yml";
const FLOAT32: u64 = 0x0404;
/// An int8 matrix, followed by the `f32` that its weights were multiplied by.
const INTGEMM8: u64 = 0x4101;
const SHORTLIST_MAGIC: u64 = 0xF11A_48D5_0134_17F5;

/// What is left to read of a file.
struct UnreadBytes<'a>(&'a [u8]);

impl<'a> UnreadBytes<'a> {
    /// The next `count` things of `N` bytes each.
    fn take<const N: usize>(&mut self, count: u64) -> Option<&'a [[u8; N]]> {
        let length = usize::try_from(count).ok()?.checked_mul(N)?;
        Some(self.0.split_off(..length)?.as_chunks().0)
    }

    fn bytes(&mut self, count: u64) -> Option<&'a [u8]> {
        self.take::<1>(count).map(<[_]>::as_flattened)
    }

    fn numbers<const N: usize>(&mut self) -> Option<[u64; N]> {
        let numbers = self.take(N as u64)?;
        Some(std::array::from_fn(|at| u64::from_le_bytes(numbers[at])))
    }
}

struct Item<'a> {
    kind: u64,
    shape: Vec<usize>,
    /// The item's bytes, which may end in padding.
    data: &'a [u8],
}

/// A model's named tensors.
pub struct MarianWeights<'a> {
    items: BTreeMap<&'a str, Item<'a>>,
    settings: &'a str,
}

impl<'a> MarianWeights<'a> {
    /// `None` if the bytes are no such file, or only a part of one.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let mut file = UnreadBytes(bytes);
        let [VERSION, count] = file.numbers()? else {
            return None;
        };
        // The items' headers come first, then all their names, all their shapes, and their data.
        let headers = (0..count).map(|_| file.numbers());
        let headers: Vec<[u64; 4]> = headers.collect::<Option<_>>()?;
        let mut names = Vec::new();
        for &[length, ..] in &headers {
            names.push(text(file.bytes(length)?)?);
        }
        let mut shapes = Vec::new();
        for &[_, _, axes, _] in &headers {
            let sizes = file.take(axes)?.iter();
            shapes.push(
                sizes
                    .map(|&size| u32::from_le_bytes(size) as usize)
                    .collect(),
            );
        }
        let [padding] = file.numbers()?;
        file.bytes(padding)?;

        let mut items = BTreeMap::new();
        for (([_, kind, _, length], name), shape) in headers.into_iter().zip(names).zip(shapes) {
            let data = file.bytes(length)?;
            items.insert(name, Item { kind, shape, data });
        }
        let settings = text(items.remove(SETTINGS)?.data)?;
        Some(Self { items, settings })
    }

    /// The value of a setting that is on one line.
    pub fn setting(&self, key: &str) -> Option<&'a str> {
        let mut lines = self.settings.lines();
        let value = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
        Some(value.trim().trim_matches('"'))
    }

    pub fn has(&self, name: &str) -> bool {
        self.items.contains_key(name)
    }
}

/// A C string.
fn text(bytes: &[u8]) -> Option<&str> {
    std::ffi::CStr::from_bytes_until_nul(bytes)
        .ok()?
        .to_str()
        .ok()
}

impl Weights for MarianWeights<'_> {
    fn names(&self) -> Vec<String> {
        // The others scale the engine's activations. We find such a scale for each row as it comes.
        let names = self.items.keys().filter(|it| !it.ends_with("_QuantMultA"));
        names.map(|&name| name.into()).collect()
    }

    /// A vector, an embedding as `[tokens, width]`, or any other matrix as `[outputs, inputs]`.
    fn tensor(&self, name: &str) -> Result<Option<Floats>, Error> {
        let Some(item) = self.items.get(name) else {
            return Ok(None);
        };
        let floats = item.floats(name.ends_with("Wemb")).ok_or_else(|| {
            Error::Import(format!(
                "{name} is no whole matrix of float32 or intgemm8: it has the type {:#x} and the shape {:?}",
                item.kind, item.shape
            ))
        });
        floats.map(Some)
    }
}

impl Item<'_> {
    fn floats(&self, is_embedding: bool) -> Option<Floats> {
        let [rows @ (1..), columns @ (1..)] = self.shape[..] else {
            return None;
        };
        let count = rows.checked_mul(columns)? as u64;
        let shape = match rows {
            1 => vec![columns],
            _ if is_embedding => vec![rows, columns],
            _ => vec![columns, rows],
        };
        let mut data = UnreadBytes(self.data);
        match self.kind {
            FLOAT32 => {
                let stored = data.take(count)?;
                let place = |at: usize| match is_embedding {
                    true => at,
                    false => at % rows * columns + at / rows,
                };
                let values = (0..stored.len()).map(|at| f32::from_le_bytes(stored[place(at)]));
                Some(Floats {
                    shape,
                    values: values.collect(),
                    scales: None,
                })
            }
            // It is stored as we have it, though its shape is stated as a float matrix's.
            INTGEMM8 => {
                let stored = data.bytes(count)?.iter();
                let scale = f32::from_le_bytes(data.take(1)?[0]).recip();
                Some(Floats {
                    values: stored.map(|&byte| f32::from(byte as i8) * scale).collect(),
                    scales: Some(vec![scale; shape[0]]),
                    shape,
                })
            }
            _ => None,
        }
    }
}

/// A shortlist file, in Marian's ids.
pub struct MarianShortlist<'a> {
    /// The target tokens with an id below this are always candidates.
    pub commonest: u64,
    /// Where each source token's translations start, and then where the last one's end.
    offsets: &'a [[u8; 8]],
    translations: &'a [[u8; 4]],
}

impl<'a> MarianShortlist<'a> {
    /// `None` if the bytes are no such file, or only a part of one.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let mut file = UnreadBytes(bytes);
        let [
            SHORTLIST_MAGIC,
            _checksum,
            commonest,
            _longest,
            offsets,
            translations,
        ] = file.numbers()?
        else {
            return None;
        };
        let shortlist = Self {
            commonest,
            offsets: file.take(offsets)?,
            translations: file.take(translations)?,
        };
        // Lists that overlapped could hold far more than the file does.
        let offsets = shortlist.offsets.iter().map(|&at| u64::from_le_bytes(at));
        offsets.is_sorted().then_some(shortlist)
    }

    /// `None` if the file is damaged. An older file's table ends at the last token that has a list.
    pub fn translations(&self, token: usize) -> Option<impl Iterator<Item = usize>> {
        let offset = |at: usize| {
            let offset = self.offsets.get(at).or(self.offsets.last())?;
            usize::try_from(u64::from_le_bytes(*offset)).ok()
        };
        let list = self.translations.get(offset(token)?..offset(token + 1)?)?;
        Some(list.iter().map(|&id| u32::from_le_bytes(id) as usize))
    }
}
