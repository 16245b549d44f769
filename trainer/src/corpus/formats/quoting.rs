//! Whether a table's quotation marks wrap its cells, as a spreadsheet writes them, or belong to its
//! sentences, as in most tab-separated corpora. A CSV reader takes either for the first without a
//! word, and an unclosed mark then swallows rows.

use anyhow::Result;

use crate::text_file::{MAX_LINE_BYTES, TextFile};

#[derive(Clone, Copy, PartialEq)]
enum State {
    CellStart,
    Bare,
    Quoted,
    /// After a mark within a quoted cell: it closes the cell, unless another follows.
    Closing,
}

/// The cell that the last quotation mark opened.
#[derive(Default)]
struct QuotedCell {
    line: usize,
    bytes: usize,
    has_tab: bool,
}

/// The first line with a quotation mark that no spreadsheet would have written.
pub fn first_stray(mut file: TextFile, separator: u8) -> Result<Option<usize>> {
    let mut state = State::CellStart;
    let mut stray = None;
    let mut cell = QuotedCell::default();
    for number in 1.. {
        // Read to the end, which checks the length of every line.
        let Some(line) = file.next_line()? else { break };
        if stray.is_some() || (state != State::Quoted && !line.contains('"')) {
            continue;
        }
        for byte in line.bytes() {
            state = match (state, byte) {
                // A cell with both a tab and a line break is far more likely two rows.
                (State::Quoted, b'"')
                    if separator == b'\t' && cell.has_tab && cell.line < number =>
                {
                    stray = stray.or(Some(cell.line));
                    State::Bare
                }
                (State::Quoted, b'"') => State::Closing,
                (State::Quoted, _) | (State::Closing, b'"') => {
                    cell.bytes += 1;
                    cell.has_tab |= byte == b'\t';
                    State::Quoted
                }
                _ if byte == separator => State::CellStart,
                (State::CellStart, b'"') => {
                    cell = QuotedCell {
                        line: number,
                        ..QuotedCell::default()
                    };
                    State::Quoted
                }
                (State::Closing, b' ') => State::Closing,
                (State::Closing, _) => {
                    stray = stray.or(Some(cell.line));
                    State::Bare
                }
                // Between commas a mark inside a cell is harmless. Between tabs it tells the style.
                (_, b'"') if separator == b'\t' => {
                    stray = stray.or(Some(number));
                    State::Bare
                }
                _ => State::Bare,
            };
        }
        if cell.bytes > MAX_LINE_BYTES {
            stray = stray.or(Some(cell.line));
        }
        if state != State::Quoted {
            state = State::CellStart;
        }
    }
    Ok(stray.or((state == State::Quoted).then_some(cell.line)))
}
