//! The form of the scorer's settings.

use leptos::prelude::*;

use crate::scoring::{FIELDS, Field, Group, Input, Kind, Settings};

const GROUPS: [(Group, &str); 4] = [
    (Group::Bleu, "BLEU"),
    (Group::Chrf, "chrF"),
    (Group::Ter, "TER"),
    (Group::Significance, "Significance"),
];

#[component]
pub fn SettingsForm(input: RwSignal<Input>) -> impl IntoView {
    let settings = Memo::new(move |_| input.read().settings.clone());
    let of = |group| FIELDS.iter().filter(move |field| field.group == group);
    let controls = move |group| {
        of(group)
            .map(|field| control(input, settings, field))
            .collect_view()
    };
    let group = move |(group, name): (Group, &'static str)| {
        let is_empty = move || of(group).all(|field| (field.default)(&settings.read()).is_none());
        view! {
            <fieldset hidden=is_empty>
                <legend>{name}</legend>
                <div class="controls">{controls(group)}</div>
            </fieldset>
        }
    };
    let changed = move || match settings
        .read()
        .changed()
        .filter(|(it, _)| it.group != Group::Main)
        .count()
    {
        0 => String::new(),
        count => format!(" ({count} changed)"),
    };
    view! {
        <div class="controls">{controls(Group::Main)}</div>
        <details>
            <summary>"More settings" {changed}</summary>
            {GROUPS.map(group)}
            <button class="link" on:click=move |_| input.write().settings = Settings::default()>
                "Reset all settings"
            </button>
        </details>
    }
}

fn control(input: RwSignal<Input>, settings: Memo<Settings>, field: &'static Field) -> AnyView {
    let value = move || settings.read().get(field.flag).to_owned();
    let hidden = move || (field.default)(&settings.read()).is_none();
    let set = move |value: &str| {
        let settings = &mut input.write().settings;
        // A convention is a preset.
        if field.flag == "like" {
            *settings = Settings::default();
        }
        settings.set(field.flag, value);
    };
    let take = move |event| set(&event_target_value(&event));
    let control = match field.kind {
        Kind::Switch => {
            let toggle = move |event| {
                set(if event_target_checked(&event) {
                    "1"
                } else {
                    ""
                })
            };
            return view! {
                <label class="switch" hidden=hidden>
                    <input type="checkbox" prop:checked=move || value() == "1" on:change=toggle />
                    {field.label}
                </label>
            }
            .into_any();
        }
        Kind::Choice(choices) => {
            let option = move |&choice: &&'static str| {
                let name = match choice {
                    "sacrebleu" => "sacreBLEU",
                    "nltk" => "NLTK",
                    other => other,
                };
                view! { <option value=choice prop:selected=move || value() == choice>{name}</option> }
            };
            view! { <select id=field.flag on:change=take>{choices.iter().map(option).collect_view()}</select> }.into_any()
        }
        Kind::Text => {
            view! { <input id=field.flag type="text" prop:value=value on:input=take /> }.into_any()
        }
    };
    view! { <div hidden=hidden><label for=field.flag>{field.label}</label> {control}</div> }
        .into_any()
}
