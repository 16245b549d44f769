//! A sentence's attention, as a table of squares.

use leptos::prelude::*;

use super::state::TranslateState;
use crate::page::Fold;
use crate::translation::{Sentence, Word, WordPosition};

/// The most words in a map. More would be unreadable, and slow to draw at each keystroke.
const MAX_WORDS: usize = 60;
/// The smallest share of the attention that gets a square.
const FAINTEST: f32 = 0.02;

/// The heat map of the sentence that was last pointed at, or else of the first.
#[component]
pub fn Attention(state: TranslateState) -> impl IntoView {
    let shown = Memo::new(move |before: Option<&Option<WordPosition>>| {
        let output = state.output.read();
        let position = state.pointed.get().or(before.copied().flatten());
        let position = position.filter(|position| output.sentence(*position).is_some());
        Some(WordPosition {
            word: 0,
            ..position.or_else(|| output.positions().next())?
        })
    });
    let sentence = Memo::new(move |_| state.output.read().sentence(shown.get()?).cloned());
    let pointed = Signal::derive(move || Some(state.pointed.get()?.word));
    view! {
        <Fold title="Where it looked">
            <p class="note">
                "A row for each word that the model wrote. The larger a square, the more it attended to that word of the source."
            </p>
            {move || sentence.get().map(|sentence| heat_map("Attention", &sentence, pointed))}
        </Fold>
    }
}

/// `pointed` is the number of a row to bring out.
pub fn heat_map(name: &str, sentence: &Sentence, pointed: Signal<Option<usize>>) -> AnyView {
    if sentence.words.len().max(sentence.source.len()) > MAX_WORDS {
        let note = format!("The map is drawn for sentences of up to {MAX_WORDS} words.");
        return view! { <p class="note">{note}</p> }.into_any();
    }
    let column = |word: &String| view! { <th scope="col"><span>{word.clone()}</span></th> };
    let cell = |&share: &f32| {
        let square = (share >= FAINTEST).then(|| {
            let percent = format!("{:.0}%", 100.0 * share);
            let style = format!("--side: {:.2}", share.sqrt());
            view! { <i role="img" title=percent style=style></i> }
        });
        view! { <td>{square}</td> }
    };
    let row = |(at, word): (usize, &Word)| {
        view! {
            <tr class:pointed=move || pointed.get() == Some(at)>
                <th scope="row">{word.text.clone()}</th>
                {word.attention.iter().map(cell).collect_view()}
            </tr>
        }
    };
    view! {
        // Focusable, so that the keyboard can scroll a table that is wider than the screen.
        <div class="heat-map" role="group" aria-label=name.to_owned() tabindex="0">
            <table>
                <thead><tr><td></td>{sentence.source.iter().map(column).collect_view()}</tr></thead>
                <tbody>{sentence.words.iter().enumerate().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
