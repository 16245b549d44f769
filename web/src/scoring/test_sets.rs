//! Boxes that hold a test set in SGML or XML, which are read as the command reads such files.

use shared::metrics::test_set::{Format, Order, TestSet, TextRole};

use super::{BoxId, BoxText, Origin, ScoreInput};

impl ScoreInput {
    /// Whether [`Self::with_test_sets_read`] could find anything. This needs no XML parser, which
    /// only the worker has.
    pub fn may_have_test_set(&self) -> bool {
        self.filled().any(|(_, text)| {
            let start = text.text.trim_start_matches('\u{feff}').trim_start();
            start.starts_with('<') || text.name.as_ref().is_some_and(|it| it.contains(".sgm"))
        })
    }

    /// The input with the lines of each test set in its place, or `None` if it has none. A file's
    /// further references get boxes after the others. An error is a sentence.
    pub fn with_test_sets_read(&self) -> Result<Option<Self>, String> {
        let mut read = self.clone();
        let mut order = Order::default();
        let (candidates, references): (Vec<_>, Vec<_>) =
            self.filled().partition(|(slot, _)| slot.is_candidate());
        // As in the command, the first reference decides the order of the segments.
        for (slot, text) in references.into_iter().chain(candidates) {
            let mut texts = texts_of(slot, text, &mut order)?.into_iter();
            if let Some(first) = texts.next() {
                read.set(slot, first);
            }
            if slot.is_candidate() && texts.len() > 0 {
                return Err(format!(
                    "{} holds {} systems, and a box takes one. The command “bleuprint score” takes them all.",
                    slot.label(),
                    texts.len() + 1
                ));
            }
            read.references.extend(texts);
        }
        Ok((read != *self).then_some(read))
    }
}

/// The texts of the test set in a box. There are none if it holds plain text.
fn texts_of(slot: BoxId, boxed: &BoxText, order: &mut Order) -> Result<Vec<BoxText>, String> {
    // A file whose lines a fix has taken out keeps its name.
    let name = boxed
        .name
        .as_deref()
        .filter(|_| boxed.origin == Origin::File);
    let Some(format) = Format::detect(name.unwrap_or_default(), &boxed.text) else {
        return Ok(Vec::new());
    };
    let role = match slot {
        BoxId::Candidate(_) => TextRole::System,
        BoxId::Reference(_) => TextRole::Reference,
    };
    let texts = TestSet::parse(&boxed.text, format).and_then(|set| set.texts(role, order));
    let texts =
        texts.map_err(|why| format!("{} cannot be read as {format}: {why}.", slot.label()))?;
    let text = |(index, text): (usize, shared::metrics::test_set::Text)| BoxText {
        text: (text.lines.join("\n") + "\n").into(),
        name: boxed.name.clone(),
        origin: match boxed.origin {
            Origin::File => Origin::TestSet { index },
            _ => Origin::Page,
        },
    };
    Ok(texts.into_iter().enumerate().map(text).collect())
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A set in SGML. Each document is given as its system, its name and its one segment.
    pub fn sgml(set: &str, documents: &[[&str; 3]]) -> String {
        let document = |[system, name, text]: &[&str; 3]| {
            format!(
                "<doc sysid=\"{system}\" docid=\"{name}\">\n<seg id=\"1\">{text}</seg>\n</doc>\n"
            )
        };
        let documents = String::from_iter(documents.iter().map(document));
        format!("<{set}>\n{documents}</{set}>\n")
    }

    #[test]
    fn segments_are_matched_by_their_documents_and_every_reference_counts() {
        let candidate = sgml("tstset", &[["s", "b", "two"], ["s", "a", "one"]]);
        let references = [
            ["x", "a", "1"],
            ["x", "b", "2"],
            ["y", "a", "I"],
            ["y", "b", "II"],
        ];
        let input = ScoreInput::of(&[&candidate], &[&sgml("refset", &references), "i\nii"]);
        assert!(input.may_have_test_set());
        assert_eq!(
            input.with_test_sets_read().unwrap().unwrap(),
            ScoreInput::of(&["one\ntwo\n"], &["1\n2\n", "i\nii", "I\nII\n"])
        );
    }

    #[test]
    fn other_markup_is_text_and_a_broken_set_is_named() {
        let read = |candidate: &str| ScoreInput::of(&[candidate], &["a"]).with_test_sets_read();
        assert_eq!(read("<b>a</b>"), Ok(None));
        assert_eq!(
            read("<tstset><seg id=1>a").unwrap_err(),
            "Candidate cannot be read as SGML: the <seg> on line 1 is not closed."
        );
        let two = sgml("tstset", &[["s", "a", "one"], ["t", "a", "two"]]);
        assert!(read(&two).unwrap_err().contains("holds 2 systems"));
    }
}
