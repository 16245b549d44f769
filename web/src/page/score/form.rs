//! The boxes in which candidates and references are typed, pasted or dropped.

use leptos::{ev, prelude::*, task::spawn_local};
use web_sys::{ClipboardEvent, File, HtmlTextAreaElement};

use crate::page::files::{OpenButton, dropped_files, read_text};
use crate::page::{PageView, draft::EditedInput, focus, format, once, reveal, text_box::TextBox};
use crate::scoring::{BoxId, BoxText, Origin, ScoreInput, Setting, Settings};

/// The longest paste that a box shows, in bytes. A longer one is kept like a file.
const LONGEST_SHOWN: usize = 30_000;
const TEXTBOOK_CANDIDATES: [&str; 2] = ["the the the the the the", "the cat the cat on the mat"];

/// An example against the references of Papineni et al. 2002, section 2.1, which ignores case.
fn textbook(candidate: &str) -> ScoreInput {
    let mut input = ScoreInput {
        candidates: vec![candidate.into()],
        references: vec![
            "The cat is on the mat".into(),
            "There is a cat on the mat".into(),
        ],
        ..ScoreInput::default()
    };
    input.settings.set(Setting::Lowercase, Settings::ON);
    input
}

#[component]
pub fn Form(draft: EditedInput<ScoreInput>) -> impl IntoView {
    let candidates = Memo::new(move |_| draft.present.read().candidates.len());
    let references = Memo::new(move |_| draft.present.read().references.len());
    let add_candidate = move |_| {
        draft.edit(|input| input.candidates.push(BoxText::default()));
        focus(BoxId::Candidate(1).id());
    };
    let add_reference = move |_| {
        let index = references.get_untracked();
        draft.edit(|input| input.references.push(BoxText::default()));
        focus(BoxId::Reference(index).id());
    };
    let boxes = move |count: Memo<usize>, slot: fn(usize) -> BoxId| {
        let one = move |index| view! { <InputBox draft place=slot(index) count /> };
        view! { <For each=move || 0..count.get() key=|index| *index children=one /> }
    };
    let example = move |candidate| {
        let take = move |_| draft.act("the example", |input| *input = textbook(candidate));
        view! { <li><button on:click=take>{candidate}</button></li> }
    };
    let stray = RwSignal::new(None);
    window_event_listener(ev::drop, move |event| {
        let names = Vec::from_iter(dropped_files(&event).iter().map(File::name));
        if PageView::current() == PageView::Score && !names.is_empty() {
            stray.set(Some(format!(
                "Drop {} on the box of a candidate or a reference.",
                names.join(", ")
            )));
            reveal("stray".into());
        }
    });
    Effect::watch(
        move || draft.present.track(),
        move |_, _, _: Option<()>| stray.set(None),
        false,
    );
    view! {
        <div class="form">
            {move || stray.get().map(|text| view! { <p id="stray" class="problem" role="alert">{text}</p> })}
            {boxes(candidates, BoxId::Candidate)}
            {boxes(references, BoxId::Reference)}
            <div class="row">
                <button id="add-reference" class="link" on:click=add_reference>"Add a reference"</button>
                <button id="add-candidate" class="link" hidden=move || { candidates.get() > 1 } on:click=add_candidate>
                    "Compare with a second candidate"
                </button>
                {draft.buttons()}
            </div>
            <section>
                <h2 class="label">"Textbook examples"</h2>
                <ul class="examples">{TEXTBOOK_CANDIDATES.map(example)}</ul>
            </section>
        </div>
    }
}

/// One candidate or reference. `count` is the number of boxes of its kind.
#[component]
fn InputBox(draft: EditedInput<ScoreInput>, place: BoxId, count: Memo<usize>) -> impl IntoView {
    let text = Memo::new(move |_| draft.present.read().get(place).cloned().unwrap_or_default());
    let is_file = Memo::new(move |_| text.read().name.is_some());
    let problem = RwSignal::new(None);
    let replace = move |change: &str, text: BoxText| {
        // What is opened in an empty box replaces nothing.
        let is_empty = draft.present.read_untracked().get(place) == Some(&BoxText::default());
        match is_empty {
            true => draft.edit(|input| input.set(place, text)),
            false => draft.act(change, |input| input.set(place, text)),
        }
        problem.try_set(None);
    };
    let edit = move |text: String| {
        draft.edit(|input| input.set(place, BoxText::from(&*text)));
        problem.set(None);
    };
    let problem_id = move || format!("{}-problem", place.id());
    // Each file after the first gets the next box of this kind that is empty, or a new one.
    let open = move |files: Vec<File>| {
        spawn_local(async move {
            let (mut texts, mut problems) = (Vec::new(), Vec::new());
            for file in files {
                match read_text(&file).await {
                    Ok(text) => texts.push(BoxText {
                        text: text.into(),
                        name: Some(file.name()),
                        origin: Origin::File,
                    }),
                    Err(why) => problems.push(why),
                }
            }
            let mut texts = texts.into_iter();
            texts
                .next()
                .into_iter()
                .for_each(|text| replace("the file", text));
            draft.edit(|input| {
                let unused = texts.filter_map(|text| input.add_beside(place, text).err()?.name);
                problems.extend(unused.map(|name| {
                    format!("{name} is not used: the page compares two candidates at most.")
                }));
            });
            if !problems.is_empty() {
                problem.try_set(Some(problems.join(" ")));
                reveal(problem_id());
            }
        });
    };
    let paste = move |event: ClipboardEvent| {
        let area: HtmlTextAreaElement = event_target(&event);
        let is_all_selected = area.selection_start() == Ok(Some(0))
            && area.selection_end() == Ok(Some(area.text_length()));
        let pasted = event
            .clipboard_data()
            .and_then(|data| data.get_data("text/plain").ok());
        if let Some(pasted) = pasted.filter(|pasted| pasted.len() > LONGEST_SHOWN)
            && is_all_selected
        {
            event.prevent_default();
            let name = Some(format!("{}.txt", place.id()));
            replace(
                "the paste",
                BoxText {
                    name,
                    ..BoxText::from(&*pasted)
                },
            );
            focus(place.id());
        }
    };
    let remove = move || {
        // The button that was pressed may be gone, and the keyboard's place with it.
        match place {
            BoxId::Candidate(index) => {
                draft.act("the removal", |input| drop(input.candidates.remove(index)));
                focus("add-candidate".into());
            }
            BoxId::Reference(index) => {
                draft.act("the removal", |input| drop(input.references.remove(index)));
                focus("add-reference".into());
            }
        }
    };

    let placeholder = match place {
        BoxId::Candidate(0) => "The translation to judge, a segment on each line",
        BoxId::Candidate(_) => "Another system's translation",
        BoxId::Reference(0) => "A good translation",
        BoxId::Reference(_) => "Another, if you have one",
    };
    let unseen = move || view! { <span class="unseen">" " {place.label().to_lowercase()}</span> };
    let action = move |label: &'static str, keeps: bool| {
        let click = move |_| {
            match keeps {
                true => edit(text.get().text.to_string()),
                false => replace("the clearing", BoxText::default()),
            }
            focus(place.id());
        };
        view! { <button class="link" on:click=click>{label} {unseen()}</button> }
    };
    let describe = move || {
        let BoxText { text, name, .. } = text.get();
        let lines = format::count(text.lines().count());
        let size = format::bytes(text.len() as f64);
        view! { <b>{name}</b> " " <span class="note">{format!("{lines} lines, {size}")}</span> }
    };
    let content = move || match is_file.get() {
        true => view! {
            <div class="file">
                <output id=place.id() tabindex="-1">{describe}</output>
                {action("Edit", true)} {action("Clear", false)}
            </div>
        }
        .into_any(),
        false => view! {
            <TextBox
                text=Signal::derive(move || text.read().text.to_string())
                edit
                attr:id=place.id()
                attr:placeholder=placeholder
                on:paste=paste
            />
        }
        .into_any(),
    };
    view! {
        <div class="field" on:drop=move |event| { event.stop_propagation(); open(dropped_files(&event)) }>
            <label for=place.id()>{place.label()}</label>
            {content}
            <div class="actions">
                <OpenButton open>"Open a file" <span class="unseen">" as"</span> {unseen()}</OpenButton>
                <button class="link" hidden=move || count.get() == 1 on:click=once(remove)>"Remove" {unseen()}</button>
            </div>
            {move || problem.get().map(|text| view! { <p id=problem_id() class="problem" role="alert">{text}</p> })}
        </div>
    }
}
