//! `bleuprint score`, run as a process in a scratch folder.

mod explain;
mod forms;
mod input;
mod output;
mod public_data;
mod refusals;
#[path = "../scratch/mod.rs"]
mod scratch;
#[cfg(feature = "models")]
mod test_sets;

use scratch::Scratch;

const REFERENCE: &str = "\
The old man sold his red boat.
It rained in Köln all day, so we stayed in.
Nobody knew the answer.
";
const OUTPUT: &str = "\
The old man has sold his boat.
It rained all day in Köln, so we stayed in.
No one knew the answer.
";
const OTHER: &str = "\
The old man sold his red ship.
It was raining in Köln and we stayed at home.
Nobody knew an answer.
";

impl Scratch {
    /// A folder that starts with the files `ref`, `out` and `other`.
    fn new() -> Self {
        let scratch = Self::with_prefix(&["score"]);
        scratch
            .write("ref", REFERENCE)
            .write("out", OUTPUT)
            .write("other", OTHER);
        scratch
    }

    /// The output of a run that must succeed without a warning.
    #[track_caller]
    fn score(&self, line: &str) -> String {
        let run = self.succeeds(line);
        assert_eq!(run.stderr, "", "{line}");
        run.stdout
    }
}
