//! Text and files on their way into the page and out of it.

use encoding_rs::{Encoding, UTF_8};
use js_sys::{Array, Reflect, Uint8Array};
use leptos::{html, prelude::*};
use text::document::DocumentFormat;
use text::file_kind::{Family, FileKind, extension_of};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, BlobPropertyBag, Clipboard, DragEvent, File, FileList, HtmlAnchorElement,
    HtmlInputElement, TextDecoder, TextDecoderOptions, Url,
};

use super::format;
use super::task::{Task, until};

/// The largest file that the page translates or scores, in bytes.
const MAX_FILE_BYTES: f64 = 20e6;

/// The content of a file to translate or score. An error is a whole sentence.
async fn read_bytes(file: &File) -> Result<Uint8Array, String> {
    let name = file.name();
    if file.size() > MAX_FILE_BYTES {
        return Err(format!(
            "{name} has {}, and the page takes files of up to {}. The command “bleuprint” takes larger ones.",
            format::bytes(file.size()),
            format::bytes(MAX_FILE_BYTES)
        ));
    }
    (crate::bytes::read(file).await).ok_or_else(|| format!("{name} could not be read."))
}

/// The text of a file, without its byte-order mark. An error is a whole sentence.
pub async fn read_text(file: &File) -> Result<String, String> {
    decode(&file.name(), &read_bytes(file).await?)
}

/// A docx as it is, and any other file in UTF-8. An error is a whole sentence.
pub async fn read_document(file: &File) -> Result<Uint8Array, String> {
    let bytes = read_bytes(file).await?;
    let start = bytes.subarray(0, 3).to_vec();
    if DocumentFormat::of_extension(&extension_of(&file.name())) == Some(DocumentFormat::Docx) {
        return Ok(bytes);
    }
    let text = decode(&file.name(), &bytes)?;
    let is_utf8 = Encoding::for_bom(&start).is_none_or(|(encoding, _)| encoding == UTF_8);
    Ok(if is_utf8 {
        bytes
    } else {
        text.as_bytes().into()
    })
}

/// Reads UTF-8, or what a byte-order mark says, as the command does.
fn decode(name: &str, bytes: &Uint8Array) -> Result<String, String> {
    let start = bytes.subarray(0, 512).to_vec();
    match FileKind::of(&extension_of(name), &start).filter(|kind| kind.is_binary) {
        Some(_) if start.starts_with(b"\x1f\x8b") => {
            return Err(format!("{name} is compressed: unpack it first."));
        }
        Some(kind) if let Family::Wrapper(advice) = kind.family => {
            return Err(format!("{name} is {}: {advice}.", kind.name));
        }
        Some(kind) => {
            return Err(format!(
                "{name} is {}, which the page cannot read.",
                kind.name
            ));
        }
        None => {}
    }
    let encoding = Encoding::for_bom(&start).map_or(UTF_8, |(encoding, _)| encoding);
    let options = TextDecoderOptions::new();
    options.set_fatal(true);
    TextDecoder::new_with_label_and_options(encoding.name(), &options)
        .and_then(|decoder| decoder.decode_with_buffer_source(bytes))
        .map_err(|_| match start.contains(&0) {
            true => format!("{name} is not text."),
            false => format!("{name} is not text in UTF-8. Save it in that encoding."),
        })
}

/// Hands `content`, a string or an array of bytes, to the browser as a download.
pub fn save(name: &str, media_type: &str, content: &JsValue) {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    let url = Blob::new_with_str_sequence_and_options(&Array::of1(content), &options)
        .and_then(|blob| Url::create_object_url_with_blob(&blob))
        .expect("text and bytes make a blob");
    let link = document().create_element("a").expect("a valid tag");
    let link: HtmlAnchorElement = link.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    _ = Url::revoke_object_url(&url);
}

/// Lets files be dropped where this is the listener for `dragover`. Dragged text keeps its usual effect.
pub fn accept_files(event: DragEvent) {
    let types = event.data_transfer().map(|data| data.types());
    if types.is_some_and(|types| types.includes(&"Files".into(), 0)) {
        event.prevent_default();
    }
}

/// The files of a drop, which the browser then does not open itself.
pub fn dropped_files(event: &DragEvent) -> Vec<File> {
    let files = listed(event.data_transfer().and_then(|data| data.files()));
    if !files.is_empty() {
        event.prevent_default();
    }
    files
}

fn listed(files: Option<FileList>) -> Vec<File> {
    let items = |files: FileList| (0..files.length()).filter_map(move |at| files.item(at));
    files.into_iter().flat_map(items).collect()
}

/// What dropping files does, for the keyboard and for phones. `open` gets at least one.
#[component]
pub fn OpenButton(open: impl Fn(Vec<File>) + 'static, children: Children) -> impl IntoView {
    let input = NodeRef::<html::Input>::new();
    let chosen = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let files = listed(input.files());
        if !files.is_empty() {
            open(files);
        }
        // Or choosing the same file again would do nothing.
        input.set_value("");
    };
    view! {
        <button class="link" on:click=move |_| input.get().iter().for_each(|input| input.click())>
            {children()}
        </button>
        <input type="file" hidden multiple node_ref=input on:change=chosen />
    }
}

/// A button that puts `text()` on the clipboard, and says for a moment whether it did. While there
/// is no text yet, it waits.
#[component]
pub fn CopyButton(
    label: &'static str,
    text: impl Fn() -> Option<String> + Copy + 'static,
) -> impl IntoView {
    let shown = RwSignal::new(label);
    let task = Task::default();
    let click = move |_| {
        task.start(async move {
            let is_late = untrack(text).is_none();
            if is_late {
                shown.set("Waiting for the rest…");
            }
            shown.set(match copy(&until(text).await).await {
                Some(()) => "Copied",
                // Some browsers allow it only just after a click.
                None if is_late => return shown.set("Ready. Copy now"),
                None => "This browser does not allow copying here",
            });
            set_timeout(
                move || _ = shown.try_set(label),
                std::time::Duration::from_secs(2),
            );
        });
    };
    view! { <button class="button" aria-live="polite" on:click=click>{shown}</button> }
}

async fn copy(text: &str) -> Option<()> {
    // Plain HTTP has none.
    let clipboard = Reflect::get(&window().navigator(), &"clipboard".into()).ok()?;
    let clipboard: Clipboard = clipboard.is_object().then(|| clipboard.unchecked_into())?;
    JsFuture::from(clipboard.write_text(text)).await.ok()?;
    Some(())
}
