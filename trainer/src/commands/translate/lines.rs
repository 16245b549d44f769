//! Plain text: one line out for each line in, as soon as it has arrived.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver};

use anyhow::Result;
use shared::translator::Translation;

use super::{Args, Reporter, WINDOW, language_of_text};
use crate::say;
use crate::text_file::{Encoding, TextFile};

/// The bytes after which no more lines are added to a window.
const WINDOW_BYTES: usize = 256 << 10;
const END_OF_INPUT: &str = if cfg!(windows) {
    "Ctrl-Z and Enter"
} else {
    "Ctrl-D"
};

pub fn translate(args: &Args) -> Result<()> {
    let open = || match &args.input {
        Some(path) => TextFile::open(path, args.encoding).map(TextFile::refuse_misread_text),
        None if args.text.is_empty() => Ok(TextFile::stdin(args.encoding).refuse_misread_text()),
        None => {
            let text = io::Cursor::new(args.text.join(" ") + "\n");
            Ok(TextFile::new("the text".into(), text, Encoding::default()))
        }
    };
    // Read on another thread, so that whatever has arrived can be translated at once: a file in
    // large batches, and a person or a program that waits for each answer line by line.
    let mut input = open()?;
    let (sender, receiver) = mpsc::sync_channel(WINDOW);
    std::thread::spawn(move || input.try_for_each(|line| sender.send(line)));
    // A pipe can be read only once, and so has no known length. A fault in a file is found before
    // any work that it would cost.
    let mut total = None;
    if args.input.as_ref().is_some_and(|path| path.is_file()) {
        let count = open()?.try_fold(0, |count, line| line.map(|_| count + 1));
        total = if args.output.is_some() {
            Some(count?)
        } else {
            count.ok()
        };
    }

    let (translator, hardware, mut options) = args.open_models()?;
    options.n_best = args.n_best;
    options.beam = options.beam.max(args.n_best);
    options.attention = args.json;
    if args.input.is_none() && args.text.is_empty() && io::stdin().is_terminal() {
        let direction = translator.check(&options)?;
        say!("Type a sentence to translate {direction}. To end, press {END_OF_INPUT}.");
    }

    let mut output = args.open_output()?;
    let mut windows = std::iter::from_fn(|| Window::receive(&receiver)).peekable();
    let text = windows
        .peek()
        .map(|it| it.lines.join("\n"))
        .unwrap_or_default();
    let found = language_of_text(&text, translator.check(&options)?, &translator, &options);
    options.from = options.from.or(found);
    let options = args.options_for(translator.check(&options)?, &options)?;

    let mut reporter = Reporter::new("line", total);
    for Window { lines, failure } in windows {
        reporter.check_language(&lines.join("\n"), &translator, &options)?;
        let lines = Vec::from_iter(lines.iter().map(String::as_str));
        let mut text = String::new();
        let translations = hardware.replicas.translate(&translator, &lines, &options)?;
        for (line, translation) in lines.iter().zip(translations) {
            reporter.count(&translation.warnings);
            text += &match (args.json, args.n_best) {
                (true, _) => to_json(line, &translation)?,
                (false, 1) => translation.text,
                (false, _) => to_list(&translation),
            };
            text.push('\n');
        }
        reporter.bar.above(|| output.write(text.as_bytes()))?;
        reporter.show_progress();
        failure.map_or(Ok(()), Err)?;
    }
    output.finish()
}

/// The lines that are translated together.
struct Window {
    lines: Vec<String>,
    /// Why there is no line after them.
    failure: Option<anyhow::Error>,
}

impl Window {
    /// Waits for a line, and takes those that have arrived with it. `None` at the end.
    fn receive(receiver: &Receiver<Result<String>>) -> Option<Self> {
        let first = receiver.recv().ok()?;
        let mut window = Self {
            lines: Vec::new(),
            failure: None,
        };
        let mut bytes = 0;
        for line in [first].into_iter().chain(receiver.try_iter()).take(WINDOW) {
            match line {
                Ok(line) => {
                    bytes += line.len();
                    window.lines.push(line);
                }
                Err(error) => window.failure = Some(error),
            }
            if bytes >= WINDOW_BYTES || window.failure.is_some() {
                break;
            }
        }
        Some(window)
    }
}

/// The translations with tabs between them, and so with none inside.
fn to_list(translation: &Translation) -> String {
    let ranked = [translation].into_iter().chain(&translation.alternatives);
    Vec::from_iter(ranked.map(|each| each.text.replace('\t', " "))).join("\t")
}

fn to_json(source: &str, translation: &Translation) -> Result<String> {
    let mut object = serde_json::to_value(translation)?;
    object["source"] = source.into();
    Ok(object.to_string())
}
