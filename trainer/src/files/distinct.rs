//! Guards against writing to the file that is being read.

use std::path::Path;

use anyhow::{Result, ensure};
use same_file::Handle;

use crate::text_file::identity;

/// Refuses an `output` that is the `input` under any name. With no `input`, that is standard input.
pub fn ensure_distinct(input: Option<&Path>, output: &Path) -> Result<()> {
    ensure!(
        !is_input(input, identity(output)),
        "writing {} would overwrite the input: choose another name",
        output.display()
    );
    Ok(())
}

/// Refuses `-i FILE >> FILE`, which would read its own output until the disk is full. With no
/// `input`, that is standard input.
pub fn ensure_not_stdout(input: Option<&Path>) -> Result<()> {
    // A terminal or a socket is rightly both.
    let is_regular = |handle: &Handle| handle.as_file().metadata().is_ok_and(|it| it.is_file());
    ensure!(
        !is_input(input, Handle::stdout().ok().filter(is_regular)),
        "standard output is the input file: send it to another"
    );
    Ok(())
}

fn is_input(input: Option<&Path>, output: Option<Handle>) -> bool {
    output.is_some() && output == input.map_or_else(|| Handle::stdin().ok(), identity)
}
