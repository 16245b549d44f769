//! The page: a header, and one of two views chosen by the address's fragment.

mod draft;
mod files;
mod format;
mod offline;
mod score;
mod storage;
mod task;
mod text_box;
mod translate;
mod worker;

use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{MouseEvent, ScrollIntoViewOptions, ScrollLogicalPosition};

use self::{draft::Forgetting, score::Score, translate::Translate};

/// Replaces the placeholder in `index.html` with the page.
pub fn mount() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
    }));
    if let Some(placeholder) = document().get_element_by_id("placeholder") {
        placeholder.remove();
    }
    translate::Glossaries::take_over_from_input();
    mount_to_body(Page);
    offline::install();
}

/// Gives the keyboard to the element with this id: at once, and again when the view has caught up.
fn focus(id: String) {
    let give = move || {
        let element = document().get_element_by_id(&id);
        if let Some(element) = element {
            if let Ok(Some(fold)) = element.closest("details") {
                _ = fold.set_attribute("open", "");
            }
            _ = element.unchecked_into::<web_sys::HtmlElement>().focus();
        }
    };
    give();
    set_timeout(give, std::time::Duration::ZERO);
}

/// Scrolls as little as it takes to show the element with this id, once the view has caught up.
fn reveal(id: String) {
    let scroll = move || {
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        if let Some(element) = document().get_element_by_id(&id) {
            element.scroll_into_view_with_scroll_into_view_options(&options);
        }
    };
    set_timeout(scroll, std::time::Duration::ZERO);
}

/// A listener that takes a double click for one click. The second would act on what the first has
/// put in the button's place.
fn once(action: impl Fn()) -> impl Fn(MouseEvent) {
    move |click| {
        if click.detail() < 2 {
            action();
        }
    }
}

/// One option of a list to choose from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ListOption {
    value: String,
    label: String,
    is_chosen: bool,
}

/// The options of a `select`. One that changes is made anew, as a browser ignores `selected` on an
/// option that has once been chosen.
fn choices(all: impl Fn() -> Vec<ListOption> + Send + 'static) -> impl IntoView {
    let option =
        |it: ListOption| view! { <option value=it.value selected=it.is_chosen>{it.label}</option> };
    view! { <For each=all key=ListOption::clone children=option /> }
}

/// A part of a view under a heading, which starts folded away on a phone.
#[component]
fn Fold(
    title: &'static str,
    #[prop(optional)] id: Option<&'static str>,
    children: Children,
) -> impl IntoView {
    let width = window().inner_width().ok().and_then(|it| it.as_f64());
    view! {
        <details class="fold" open=width.is_none_or(|it| it >= 640.0)>
            <summary id=id><h2>{title}</h2></summary>
            <div>{children()}</div>
        </details>
    }
}

#[derive(Clone, Copy, PartialEq)]
enum PageView {
    Translate,
    Score,
}

impl PageView {
    fn current() -> Self {
        // What follows a question mark is the view's input.
        match location().hash().unwrap_or_default().split('?').next() {
            Some(fragment) if fragment == Self::Score.fragment() => Self::Score,
            _ => Self::Translate,
        }
    }

    fn fragment(self) -> &'static str {
        match self {
            Self::Translate => "#translate",
            Self::Score => "#score",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Translate => "Translate",
            Self::Score => "Score",
        }
    }
}

#[component]
fn Page() -> impl IntoView {
    let route = RwSignal::new(PageView::current());
    window_event_listener(ev::hashchange, move |_| route.set(PageView::current()));
    // A file that is dropped beside its place must not replace the page, and the text in it.
    window_event_listener(ev::dragover, files::accept_files);
    window_event_listener(ev::drop, |event| drop(files::dropped_files(&event)));
    Effect::new(move || document().set_title(&format!("{} · Bleuprint", route.get().title())));

    let forgetting = Forgetting::default();
    provide_context(forgetting);

    let link = move |to: PageView| {
        let current = move || (route.get() == to).then_some("page");
        view! { <a href=to.fragment() aria-current=current>{to.title()}</a> }
    };
    // A view is built when first opened, so that scoring downloads no model, and is then kept with
    // the text in it.
    let section = move |of: PageView, content: fn() -> AnyView| {
        let opened = Memo::new(move |opened| opened == Some(&true) || route.get() == of);
        view! {
            <div hidden=move || route.get() != of>{move || opened.get().then(content)}</div>
        }
    };

    view! {
        <header class="masthead">
            <p class="wordmark"><span><b>"Bleu"</b>"print"</span></p>
            <nav aria-label="Views">{link(PageView::Translate)} {link(PageView::Score)}</nav>
        </header>
        <main>
            {section(PageView::Translate, || view! { <Translate /> }.into_any())}
            {section(PageView::Score, || view! { <Score /> }.into_any())}
        </main>
        <footer>
            "Everything runs on this device. What you type is kept in this browser, and sent nowhere. "
            <button class="link" on:click=move |_| forgetting.forget()>"Clear what I typed"</button>
        </footer>
    }
}
