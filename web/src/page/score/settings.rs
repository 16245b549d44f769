//! The form of the scorer's settings.

use leptos::prelude::*;

use crate::page::draft::EditedInput;
use crate::scoring::{Control, Group, ScoreInput, Setting, Settings};

const GROUPS: [(Group, &str); 4] = [
    (Group::Bleu, "BLEU"),
    (Group::Chrf, "chrF"),
    (Group::Ter, "TER"),
    (Group::Significance, "Significance"),
];

#[component]
pub fn SettingsForm(draft: EditedInput<ScoreInput>) -> impl IntoView {
    let settings = Memo::new(move |_| draft.present.read().settings.clone());
    let of = |group| Setting::all().filter(move |setting| setting.group() == group);
    let controls = move |group| {
        of(group)
            .map(|setting| control(draft, settings, setting))
            .collect_view()
    };
    let group = move |(group, name): (Group, &'static str)| {
        let is_empty = move || of(group).all(|setting| settings.read().get(setting).is_none());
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
        .filter(|(it, _)| it.group() != Group::Main)
        .count()
    {
        0 => String::new(),
        count => format!(" ({count} changed)"),
    };
    let reset = move |_| draft.act("the reset", |input| input.settings = Settings::default());
    view! {
        <div class="settings">
            <div class="controls">{controls(Group::Main)}</div>
            <details>
                <summary>"More settings" {changed}</summary>
                {GROUPS.map(group)}
                <button class="link" on:click=reset>"Reset all settings"</button>
            </details>
        </div>
    }
}

fn control(draft: EditedInput<ScoreInput>, settings: Memo<Settings>, setting: Setting) -> AnyView {
    let in_force = Memo::new(move |_| settings.read().get(setting));
    let value = move || in_force.get().unwrap_or_default();
    let hidden = move || in_force.read().is_none();
    let set = move |value: &str| {
        if setting != Setting::Convention {
            return draft.edit(|input| input.settings.set(setting, value));
        }
        // A convention is a preset, so choosing one resets the other settings.
        draft.act("the change of convention", |input| {
            input.settings = Settings::default();
            input.settings.set(setting, value);
        });
    };
    let explanation = setting
        .explanation()
        .map(|text| view! { <p class="note">{text}</p> });
    let take = move |event| set(&event_target_value(&event));
    let control = match setting.control() {
        Control::Switch => {
            let toggle = move |event| match event_target_checked(&event) {
                true => set(Settings::ON),
                false => set(""),
            };
            return view! {
                <div hidden=hidden>
                    <label class="switch">
                        <input type="checkbox" prop:checked=move || value() == Settings::ON on:change=toggle />
                        {setting.label()}
                    </label>
                    {explanation}
                </div>
            }
            .into_any();
        }
        Control::Choice(choices) => {
            let option = move |&choice: &&'static str| {
                let name = match choice {
                    "sacrebleu" => "sacreBLEU",
                    "nltk" => "NLTK",
                    other => other,
                };
                view! { <option value=choice prop:selected=move || value() == choice>{name}</option> }
            };
            view! { <select id=setting.flag() on:change=take>{choices.iter().map(option).collect_view()}</select> }.into_any()
        }
        Control::Text => {
            view! { <input id=setting.flag() type="text" prop:value=value on:input=take /> }
                .into_any()
        }
    };
    view! { <div hidden=hidden><label for=setting.flag()>{setting.label()}</label> {control} {explanation}</div> }
        .into_any()
}
