//! A text file as lines to translate.

/// The longest line in bytes, as for `bleuprint translate`.
const MAX_LINE: usize = 1 << 20;
/// About how many bytes are translated between two reports of progress.
const BATCH_BYTES: usize = 1_500;

/// The lines of a file in UTF-8. An error is a clause.
pub fn lines_of(bytes: &[u8]) -> Result<Vec<&str>, String> {
    let text =
        str::from_utf8(bytes).map_err(|_| "it is not text in UTF-8. Save it in that encoding")?;
    if text.contains('\0') {
        return Err("it has NUL characters, so it is not plain text in UTF-8".into());
    }
    if text.contains('\r') && !text.contains('\n') {
        return Err("its lines end in carriage returns alone. Save it with LF or CRLF".into());
    }
    let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());
    match lines.iter().position(|line| line.len() > MAX_LINE) {
        Some(index) => Err(format!("line {} is longer than 1 MB", index + 1)),
        None => Ok(lines),
    }
}

/// Cuts `items` into runs that are each translated at once. `bytes` is the size of an item.
pub fn batches<T>(mut items: &[T], bytes: impl Fn(&T) -> usize) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut total = 0;
        let has_room = |item: &&T| {
            let had_room = total < BATCH_BYTES;
            total += bytes(item) + 1;
            had_room
        };
        let length = items.iter().take_while(has_room).count();
        items.split_off(..length).filter(|batch| !batch.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_as_people_save_it_is_read_or_its_fault_is_named() {
        let lines = lines_of("\u{feff}a\r\n\r\n\tb".as_bytes());
        assert_eq!(lines.unwrap(), ["a", "", "\tb"]);
        let long = format!("a\n{}", "b".repeat(MAX_LINE + 1));
        for (bytes, fault) in [
            (&b"B\xe4r"[..], "not text in UTF-8"),
            (b"a\0b\0", "NUL"),
            (b"a\rb\r", "carriage returns"),
            (long.as_bytes(), "line 2 is longer"),
        ] {
            assert!(lines_of(bytes).unwrap_err().contains(fault), "{fault}");
        }
    }

    #[test]
    fn batches_hold_every_item_once_however_large() {
        let sizes = [1000, 1000, 5000, 0, 10];
        let batches = Vec::from_iter(batches(&sizes, |&size| size));
        assert_eq!(batches, [&[1000, 1000][..], &[5000], &[0, 10]]);
    }
}
