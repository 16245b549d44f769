//! What is to be scored, and the form in which it is typed.

use leptos::{html, prelude::*};
use shared::metrics::BleuOptions;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::page::text_box::TextBox;

#[derive(Clone)]
pub struct Input {
    pub candidate: String,
    /// One for each box, blank or not. Never empty.
    pub references: Vec<String>,
    pub options: BleuOptions,
}

impl Default for Input {
    fn default() -> Self {
        Self {
            candidate: String::new(),
            references: vec![String::new(); 2],
            options: BleuOptions::default(),
        }
    }
}

impl Input {
    /// Against the references of Papineni et al. 2002, section 2.1, which ignores case.
    fn textbook(candidate: &str) -> Self {
        let mut options = BleuOptions::default();
        options.lowercase = true;
        Self {
            candidate: candidate.to_owned(),
            references: vec![
                "The cat is on the mat".to_owned(),
                "There is a cat on the mat".to_owned(),
            ],
            options,
        }
    }
}

const TEXTBOOK_CANDIDATES: [&str; 2] = ["the the the the the the", "the cat the cat on the mat"];

#[component]
pub fn Form(input: RwSignal<Input>) -> impl IntoView {
    let example = move |candidate| {
        view! {
            <li>
                <button on:click=move |_| input.set(Input::textbook(candidate))>{candidate}</button>
            </li>
        }
    };
    view! {
        <div class="form">
            <div class="field">
                <label for="candidate">"Candidate"</label>
                <TextBox
                    text=Memo::new(move |_| input.read().candidate.clone())
                    edit=move |text| input.write().candidate = text
                    attr:id="candidate"
                    attr:placeholder="The translation to judge"
                />
            </div>
            <References input />
            <div class="switches">
                <Switch input name="Ignore case" field=|options| &mut options.lowercase />
                <Switch input name="Effective order" field=|options| &mut options.effective_order />
            </div>
            <section>
                <h2 class="label">"Textbook examples"</h2>
                <ul class="examples">{TEXTBOOK_CANDIDATES.map(example)}</ul>
            </section>
        </div>
    }
}

#[component]
fn References(input: RwSignal<Input>) -> impl IntoView {
    let count = Memo::new(move |_| input.read().references.len());
    let add_button = NodeRef::<html::Button>::new();
    let id = |index: usize| format!("reference-{}", index + 1);

    let add = move |_| {
        let index = count.get_untracked();
        input.write().references.push(String::new());
        // The box exists once the view has caught up.
        request_animation_frame(move || {
            if let Some(added) = document().get_element_by_id(&id(index)) {
                _ = added.unchecked_into::<HtmlElement>().focus();
            }
        });
    };
    let remove = move |index: usize| {
        input.write().references.remove(index);
        // The button that was pressed may be gone, and the keyboard's place with it.
        if let Some(button) = add_button.get_untracked() {
            _ = button.focus();
        }
    };
    let reference = move |index: usize| {
        let text = Memo::new(move |_| {
            input
                .read()
                .references
                .get(index)
                .cloned()
                .unwrap_or_default()
        });
        view! {
            <div class="field">
                <label for=id(index)>"Reference " {index + 1}</label>
                <TextBox
                    text
                    edit=move |text| input.write().references[index] = text
                    attr:id=id(index)
                    attr:placeholder=if index == 0 { "A good translation" } else { "Another, if you have one" }
                />
                <button class="link remove" hidden=move || count.get() == 1 on:click=move |_| remove(index)>
                    "Remove" <span class="unseen">" reference " {index + 1}</span>
                </button>
            </div>
        }
    };
    view! {
        <For each=move || 0..count.get() key=|index| *index children=reference />
        <button class="link" node_ref=add_button on:click=add>"Add a reference"</button>
    }
}

#[component]
fn Switch(
    input: RwSignal<Input>,
    name: &'static str,
    field: fn(&mut BleuOptions) -> &mut bool,
) -> impl IntoView {
    view! {
        <label>
            <input
                type="checkbox"
                prop:checked=move || *field(&mut { input.read().options })
                on:change=move |event| *field(&mut input.write().options) = event_target_checked(&event)
            />
            {name}
        </label>
    }
}
