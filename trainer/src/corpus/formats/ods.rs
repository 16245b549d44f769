//! The size of an OpenDocument workbook. A few bytes can repeat a cell a billion times, and the
//! library makes every copy as it opens the file.

use std::io::BufRead;

use anyhow::{Result, ensure};
use quick_xml::events::{BytesStart, Event};

use super::file::MAX_WHOLE_BYTES;

/// The most cells of all sheets, counting the empty ones above and left of a filled one.
const MAX_CELLS: u64 = 10_000_000;

/// `content` is the workbook's `content.xml`.
pub fn ensure_within_limit(content: impl BufRead) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(content);
    let mut buffer = Vec::new();
    // Where the cell that is being read ends, and how many rows and columns it fills.
    let (mut row, mut column, mut rows, mut columns) = (0_u64, 0_u64, 1, 1);
    // The extent of the sheet so far, the cells of those before it, and the text of all.
    let (mut height, mut width, mut earlier, mut bytes) = (0_u64, 0, 0_u64, 0_u64);
    loop {
        buffer.clear();
        let length = match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) | Event::Empty(tag) => match tag.local_name().into_inner() {
                "table" => {
                    earlier += height * width;
                    (row, height, width) = (0, 0, 0);
                    0
                }
                "table-row" => {
                    rows = count(&tag, "table:number-rows-repeated")?;
                    (row, column) = (row.saturating_add(rows), 0);
                    0
                }
                "table-cell" | "covered-table-cell" => {
                    columns = count(&tag, "table:number-columns-repeated")?;
                    column = column.saturating_add(columns);
                    let is_value = |name: &str| name.contains("value") || name.contains("formula");
                    let values = tag
                        .attributes()
                        .flatten()
                        .filter(|it| is_value(it.key.into_inner()));
                    values.map(|it| 1 + it.value.len() as u64).sum()
                }
                "s" => count(&tag, "text:c")?,
                _ => 0,
            },
            Event::Text(text) => text.trim().len() as u64,
            Event::Eof => return Ok(()),
            _ => 0,
        };
        if length > 0 {
            (height, width) = (row, width.max(column));
            bytes = bytes.saturating_add(length.saturating_mul(rows).saturating_mul(columns));
        }
        ensure!(
            height.saturating_mul(width) <= MAX_CELLS - earlier && bytes <= MAX_WHOLE_BYTES as u64,
            "it is past the limit of {} million cells or {} MiB of text: save its sheet as CSV",
            MAX_CELLS / 1_000_000,
            MAX_WHOLE_BYTES >> 20
        );
    }
}

fn count(tag: &BytesStart, attribute: &str) -> Result<u64> {
    let value = tag.try_get_attribute(attribute)?;
    Ok(value.map(|it| it.value.parse()).transpose()?.unwrap_or(1))
}

#[test]
fn only_filled_cells_count_against_the_limit() {
    let is_read = |cell: &str| {
        let first = r#"<table:table-row><table:table-cell office:value="1"/></table:table-row>"#;
        let content = format!(
            r#"<table:table>{first}<table:table-row table:number-rows-repeated="90000"><table:table-cell table:number-columns-repeated="1000">{cell}</table:table-cell></table:table-row></table:table>"#
        );
        ensure_within_limit(content.as_bytes()).is_ok()
    };
    assert!(is_read("") && !is_read("<text:p>a</text:p>"));
}
