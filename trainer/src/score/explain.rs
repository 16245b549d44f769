//! The layout of `--explain`.

use shared::metrics::explain::{
    Convention, ConventionScore, CostlyNgram, Explanation, WorstSegment,
};

use super::table::{ScoreTable, printable};

pub fn render(explanation: &Explanation, decimals: usize) -> String {
    let mut sections = vec![
        format!("{}\n", explanation.summary),
        formula(explanation),
        clipping(explanation),
        ranking(
            "Most often missed: in the references, not in the translation",
            &explanation.missed,
        ),
        ranking(
            "Most often wrong: in the translation, not in a reference",
            &explanation.wrong,
        ),
    ];
    if explanation.has_forgotten {
        let note =
            "Rare n-grams were forgotten to save memory, so those counts may be a little low.";
        sections.push(format!("{note}\n"));
    }
    if explanation.segments > 1 && !explanation.worst.is_empty() {
        sections.push(worst_segments(&explanation.worst));
    }
    sections.push(conventions(&explanation.conventions, decimals));
    format!("\n{}", sections.join("\n"))
}

fn formula(explanation: &Explanation) -> String {
    let bleu = &explanation.score;
    let mut rows = vec![
        ["n", "matches", "n-grams", "precision", ""]
            .map(String::from)
            .to_vec(),
    ];
    let mut factors = String::new();
    let terms = bleu.precisions.iter().zip(&bleu.weights);
    for ((n, order), (&precision, &weight)) in (1..).zip(explanation.counts.orders()).zip(terms) {
        let plain = 100.0 * order.matches as f64 / order.total.max(1) as f64;
        let note = match weight {
            0.0 => "left out",
            _ if (precision - plain).abs() > 1e-9 => "smoothed",
            _ => "",
        };
        let counts = [n, order.matches, order.total].map(|count| count.to_string());
        rows.push([&counts[..], &[format!("{precision:.2}%"), note.to_owned()]].concat());
        if weight > 0.0 {
            factors += &format!(" × {}^{}", short(precision / 100.0), short(weight));
        }
    }
    let given = bleu.hypothesis_length;
    let wanted = bleu.reference_length;
    let penalty = short(bleu.brevity_penalty);
    let reason = match given {
        0 => format!("{penalty}, for a translation of no tokens"),
        _ if given < wanted => format!("exp(1 - {wanted}/{given}) = {penalty}"),
        _ => "1, as the translation is not the shorter".to_owned(),
    };
    format!(
        "The formula\n{}\n  Tokens: {given} in the translation, {wanted} in the references \
             closest to it in length\n  Brevity penalty = {reason}\n  BLEU = 100 × brevity \
             penalty × the weighted geometric mean of the precisions\n       = 100 × \
             {penalty}{factors}\n       = {:.2}\n",
        ScoreTable(rows).plain(),
        bleu.score,
    )
}

fn clipping(explanation: &Explanation) -> String {
    let title = "Clipping: an n-gram matches at most as often as one reference has it";
    let Some(first) = explanation.clipping.first() else {
        return format!("{title}\n  Nothing was clipped.\n");
    };
    let scope = if explanation.segments > 1 {
        "  The n-grams clipped most, summed over the lines where both sides have them:\n".to_owned()
    } else if explanation.is_clipping_cut {
        format!("  The first {} n-grams:\n", explanation.clipping.len())
    } else {
        String::new()
    };
    let mut headings = vec!["count".to_owned()];
    headings.extend((1..=first.reference_counts.len()).map(|number| format!("ref {number}")));
    headings.extend(["max", "clipped", "n-gram"].map(String::from));
    let mut rows = vec![headings];
    for ngram in &explanation.clipping {
        let mut row = vec![ngram.count.to_string()];
        row.extend(ngram.reference_counts.iter().map(usize::to_string));
        row.extend([ngram.max_reference_count, ngram.clipped_count].map(|n| n.to_string()));
        row.push(excerpt(&ngram.text));
        rows.push(row);
    }
    format!("{title}\n{scope}{}", ScoreTable(rows).plain())
}

/// A line for each order that has a costly n-gram.
fn ranking(title: &str, orders: &[Vec<CostlyNgram>]) -> String {
    let mut lines = String::new();
    for (order, ngrams) in (1..).zip(orders).filter(|(_, ngrams)| !ngrams.is_empty()) {
        let item = |ngram: &CostlyNgram| format!("{} ({})", excerpt(&ngram.text), ngram.count);
        let items: Vec<_> = ngrams.iter().map(item).collect();
        lines += &format!("  {order}-grams:  {}\n", items.join("  "));
    }
    if lines.is_empty() {
        lines += "  Nothing.\n";
    }
    format!("{title}\n{lines}")
}

fn worst_segments(segments: &[WorstSegment]) -> String {
    let mut text = "The worst segments, by sentence BLEU\n".to_owned();
    for segment in segments {
        text += &format!("  line {}: {:.1}\n", segment.line, segment.score);
        text += &format!("    translation  {}\n", excerpt(&segment.hypothesis));
        for reference in &segment.references {
            text += &format!("    reference    {}\n", excerpt(reference));
        }
    }
    text
}

/// The flags of `bleuprint score` that give a convention's BLEU.
fn flags(convention: Convention) -> String {
    let flags = match convention {
        Convention::Tokenized(shared::metrics::Tokenizer::V13a) => "(no flags)",
        Convention::Tokenized(tokenizer) => return format!("-tok {tokenizer}"),
        Convention::Lowercased => "-lc",
        Convention::MultiBleu { lowercase: false } => "--like multi-bleu",
        Convention::MultiBleu { lowercase: true } => "--like multi-bleu -lc",
        Convention::Nltk => "--like nltk",
        Convention::MeanOfSentences => "-sl, averaged",
    };
    flags.to_owned()
}

fn conventions(scores: &[ConventionScore], decimals: usize) -> String {
    let row = |row: &ConventionScore| {
        vec![
            format!("{:.decimals$}", row.score),
            format!("{:<22} {}", flags(row.convention), row.meaning),
        ]
    };
    let table = ScoreTable(scores.iter().map(row).collect());
    format!("The same text under other conventions\n{}", table.plain())
}

/// Up to four decimals, or an exponent where those would show nothing.
fn short(number: f64) -> String {
    if number > 0.0 && number < 1e-3 {
        return format!("{number:.2e}");
    }
    format!("{number:.4}")
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}

/// The start of a text, safe to print.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}
