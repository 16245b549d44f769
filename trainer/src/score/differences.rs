//! The layout of `--explain` for two systems.

use shared::metrics::differences::{Differences, MarkedWord, NgramDifference, Win};

use super::table::{ScoreTable, printable};

/// The most characters in a line of n-grams.
const WIDTH: usize = 100;
/// How many of the segments that each system wins are shown.
const WINS: usize = 3;
const LETTERS: [&str; 2] = ["A", "B"];

pub fn render(found: &Differences, names: [&str; 2]) -> String {
    let [first, second] = names.map(printable);
    let mut sections = vec![
        format!("Where they differ\n  A is {first}\n  B is {second}\n"),
        parts(found),
        ranking(
            "Words that each gets right more often (A's count : B's)",
            &found.right_words,
        ),
        ranking(
            "N-grams that each gets right more often",
            &found.right_ngrams,
        ),
        ranking(
            "What each writes too often: without a match in the reference",
            &found.surplus,
        ),
    ];
    if found.has_forgotten {
        sections.push(
            "Rare n-grams were forgotten to save memory, so those counts may be low.\n".into(),
        );
    }
    let rows = found
        .by_frequency
        .iter()
        .map(|it| (&it.frequencies, it.words as usize, it.f_measure));
    sections.push(ranges(
        "Word F-measure, by how often the reference has the word",
        ["frequency", "words"],
        rows,
    ));
    let rows = found
        .by_length
        .iter()
        .map(|it| (&it.lengths, it.segments, it.bleu));
    sections.push(ranges(
        "BLEU, by the length of the reference",
        ["tokens", "lines"],
        rows,
    ));
    for (system, wins) in found
        .wins
        .iter()
        .enumerate()
        .filter(|(_, wins)| !wins.is_empty())
    {
        let (letter, count) = (LETTERS[system], found.segments_won[system]);
        let shown = String::from_iter(wins.iter().take(WINS).map(win));
        sections.push(format!(
            "Of the {count} lines that {letter} wins, those that it wins by most. Differing words are in [brackets]\n{shown}"
        ));
    }
    format!("\n{}", sections.join("\n"))
}

fn parts(found: &Differences) -> String {
    let row = |[first, second]: [f64; 2], difference: f64, name: &str| {
        vec![
            format!("{first:.2}"),
            format!("{second:.2}"),
            format!("{difference:+.2}"),
            name.into(),
        ]
    };
    let mut rows = vec![["A", "B", "B − A in BLEU", ""].map(String::from).to_vec()];
    rows.extend(
        found
            .parts
            .iter()
            .map(|it| row(it.values, it.difference, &it.name)),
    );
    rows.push(row(found.bleu, found.bleu[1] - found.bleu[0], "BLEU"));
    format!(
        "The parts of the difference, which add up to it\n{}",
        ScoreTable(rows).plain()
    )
}

fn ranking(title: &str, lists: &[Vec<NgramDifference>; 2]) -> String {
    let line = |(letter, list): (&str, &Vec<NgramDifference>)| {
        let mut line = format!("  {letter}:");
        for NgramDifference {
            text,
            counts: [a, b],
            ..
        } in list
        {
            let item = format!("  {} ({a}:{b})", printable(text));
            if line.chars().count() + item.chars().count() > WIDTH {
                break;
            }
            line += &item;
        }
        line + if list.is_empty() { "  none\n" } else { "\n" }
    };
    format!(
        "{title}\n{}",
        String::from_iter(LETTERS.into_iter().zip(lists).map(line))
    )
}

fn ranges<'a>(
    title: &str,
    [range, count]: [&str; 2],
    ranges: impl Iterator<Item = (&'a String, usize, [f64; 2])>,
) -> String {
    let mut rows = vec![
        [range, count, "A", "B", "B − A", ""]
            .map(String::from)
            .to_vec(),
    ];
    rows.extend(ranges.map(|(name, count, [a, b])| {
        let figures = [
            format!("{a:.1}"),
            format!("{b:.1}"),
            format!("{:+.1}", b - a),
        ];
        [
            &[name.clone(), count.to_string()][..],
            &figures,
            &[String::new()],
        ]
        .concat()
    }));
    format!("{title}\n{}", ScoreTable(rows).plain())
}

fn win(win: &Win) -> String {
    let mut text = format!("  line {}: {}\n", win.line, printable(&win.reference));
    for ((letter, words), bleu) in LETTERS.iter().zip(&win.outputs).zip(win.bleu) {
        let run = |words: &[MarkedWord]| {
            let text = String::from_iter(words.iter().map(|word| &*word.text));
            let (bare, space) = text.split_at(text.trim_end().len());
            if words[0].differs {
                format!("[{bare}]{space}")
            } else {
                text
            }
        };
        let marked = String::from_iter(words.chunk_by(|a, b| a.differs == b.differs).map(run));
        text += &format!("    {letter} {bleu:5.1}  {}\n", printable(&marked));
    }
    text
}
