//! `bleuprint site`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use serde_json::{Value, json};
use shared::model_file::{Header, Precision};
use shared::translator::Translator;

use crate::files::read_model;

/// The folder of the site that holds its models, and their list in it.
const MODELS: &str = "models";
const INDEX: &str = "index.json";

#[derive(clap::Args)]
pub struct Args {
    /// Model files, or runs' folders, which are exported as int8. The page opens on the first
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// The folder to write, which must be new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The built page [default: site/ beside this program, or dist/ in its checkout]
    #[arg(long, value_name = "DIR")]
    page: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let page = find_page(args.page.as_deref())?;
    let out = &args.out;
    ensure!(
        !out.exists()
            || out
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none()),
        "{} is not an empty folder: remove it, or choose another",
        out.display()
    );
    // Everything is read first, so that a bad model leaves no half of a site.
    let mut files = Vec::new();
    list_page(&page, Path::new(""), &mut files)
        .with_context(|| format!("cannot read {}", page.display()))?;
    let mut entries = Vec::new();
    for (number, path) in (1..).zip(&args.models) {
        let (header, bytes) = shareable(path)?;
        let path = path.canonicalize()?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.trim_end_matches(".safetensors");
        // Any name can be shown, but not every one is safe in a URL, or differs from the others.
        let plain = name.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        let file = format!("{number}-{plain}.safetensors");
        entries.push(entry(&header, name, &file, bytes.len()));
        files.push((Path::new(MODELS).join(file), bytes));
    }
    if let [first, second] = &mut entries[..]
        && (&first["from"], &first["to"]) == (&second["from"], &second["to"])
    {
        (first["side_by_side"], second["side_by_side"]) = (true.into(), true.into());
    }
    let index = serde_json::to_vec_pretty(&json!({ "models": entries }))?;
    files.push((Path::new(MODELS).join(INDEX), index));

    for (name, bytes) in files {
        let path = out.join(name);
        fs::create_dir_all(path.parent().expect("it is in the site"))
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    crate::say!(
        "Wrote {0}. Copy it to any web server, or try it with: python3 -m http.server --directory {0}",
        shlex::try_quote(&out.to_string_lossy())?
    );
    Ok(())
}

fn find_page(given: Option<&Path>) -> Result<PathBuf> {
    let beside = std::env::current_exe()?
        .canonicalize()?
        .with_file_name("site");
    let usual = vec![
        beside,
        Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("dist"),
    ];
    let mut places = given
        .map_or(usual, |given| vec![given.to_owned()])
        .into_iter();
    let is_page = |folder: &PathBuf| {
        ["index.html", "engine-cpu_bg.wasm"]
            .iter()
            .all(|name| folder.join(name).is_file())
    };
    places.find(is_page).context(
        "found no built page. A release archive has one in site/, and scripts/build-site leaves one in dist/. Name it with --page",
    )
}

/// Adds each file below `page/folder`, but for the page's own models.
fn list_page(page: &Path, folder: &Path, files: &mut Vec<(PathBuf, Vec<u8>)>) -> Result<()> {
    for entry in page.join(folder).read_dir()? {
        let (entry, name) = entry.map(|entry| (entry.path(), folder.join(entry.file_name())))?;
        if entry.is_file() {
            files.push((name, fs::read(entry)?));
        } else if name != Path::new(MODELS) {
            list_page(page, &name, files)?;
        }
    }
    Ok(())
}

fn shareable(path: &Path) -> Result<(Header, Vec<u8>)> {
    let mut model = read_model(path)?;
    ensure!(
        model.header.checkpoint.is_none(),
        "{} is a checkpoint: name its run's folder",
        path.display()
    );
    if path.is_dir() {
        model.convert(Precision::Int8);
    }
    Translator::new(&model, &Device::flex()).with_context(|| path.display().to_string())?;
    let bytes = model.to_bytes()?;
    Ok((model.header, bytes))
}

fn entry(header: &Header, name: &str, file: &str, bytes: usize) -> Value {
    let (first, card) = (&header.directions[0], &header.card);
    // The page shows a direction's first score, and a card has its test score last.
    let scores = card.scores.iter().rev();
    let scores =
        scores.map(|it| json!({ "set": it.set, "from": it.from, "to": it.to, "bleu": it.bleu }));
    json!({
        "file": file,
        "name": name,
        "from": first.from,
        "to": first.to,
        "bytes": bytes,
        "about": card.summary(),
        "scores": Vec::from_iter(scores),
    })
}
