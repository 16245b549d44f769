//! `bleuprint site`

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use shared::model_file::{ModelFile, Precision};
use shared::model_index::{self, Index, ListedModel};
use shared::translator::Translator;

use crate::files::{FolderFile, is_unfinished_folder, write_folder};
use crate::models;

const HOME_PAGE: &str = "index.html";

#[derive(clap::Args)]
pub struct Args {
    /// Model files, names such as firefox:de-en, or runs' folders, which are exported as int8. The page opens on the first
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// The folder to write: a new or empty one, or a site that this command wrote
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The built page [default: site/ beside this program, or dist/ in its checkout]
    #[arg(long, value_name = "DIR")]
    page: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let page = find_page(args.page.as_deref())?;
    let out = &args.out;
    let old_files = old_site_files(out)?;

    let mut files = Vec::new();
    read_page(&page, Path::new(""), &mut files)
        .with_context(|| format!("cannot read {}", page.display()))?;
    files.extend(model_files(&args.models)?);
    // Where they must be moved one by one, each list comes after the files that it names.
    files.sort_by_key(|file| file.path == Path::new(HOME_PAGE));
    write_folder(out, &files, &old_files)?;
    crate::say!(
        "Wrote {0}. Copy it to any web server, or try it with: python3 -m http.server --directory {0}",
        shlex::try_quote(&out.to_string_lossy())?
    );
    Ok(())
}

/// The files of the folder `models`, with the index last.
fn model_files(models: &[PathBuf]) -> Result<Vec<FolderFile>> {
    let mut files = Vec::new();
    let mut entries = Vec::new();
    let names = models
        .iter()
        .map(|it| name_of(it))
        .collect::<Result<Vec<_>>>()?;
    // Any name can be shown, but not every one is safe in a URL, or differs from the others.
    let stem = |name: &String| name.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    for (path, name) in models.iter().zip(&names) {
        let model = exported(path)?;
        let bytes = model.to_bytes()?;
        let mut entry = ListedModel::new(&model.header, name, &stem(name), &bytes);
        if names
            .iter()
            .filter(|it| stem(it).eq_ignore_ascii_case(&entry.file))
            .count()
            > 1
        {
            entry.file += &format!("-{:08x}", entry.checksum.unwrap_or_default());
        }
        entry.file += ".safetensors";
        ensure!(
            !entries.contains(&entry),
            "{} is given twice",
            path.display()
        );
        let path = Path::new(model_index::FOLDER).join(&entry.file);
        files.push(FolderFile { path, bytes });
        entries.push(entry);
    }
    if let [first, second] = &mut entries[..]
        && first.from == second.from
        && first.to == second.to
    {
        first.side_by_side = true;
        second.side_by_side = true;
    }
    let index = Index {
        models: entries,
        is_generated: true,
        ..Index::default()
    };
    files.push(FolderFile {
        path: Path::new(model_index::FOLDER).join(model_index::FILE),
        bytes: serde_json::to_vec_pretty(&index)?,
    });
    Ok(files)
}

fn name_of(model: &Path) -> Result<String> {
    let path = match models::as_name(model) {
        Some(_) => model.to_owned(),
        None => {
            (model.canonicalize()).with_context(|| format!("cannot open {}", model.display()))?
        }
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(name.trim_end_matches(".safetensors").to_owned())
}

/// The files of an earlier site in `out` that a new one may not have: its models, and those of its
/// page that have a hash in their name. A folder that holds anything but a site is refused.
fn old_site_files(out: &Path) -> Result<BTreeSet<PathBuf>> {
    if !out.exists() {
        return Ok(BTreeSet::new());
    }
    let entries = out
        .read_dir()
        .and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.with_context(|| format!("cannot read {}", out.display()))?;
    let models = old_models(out);
    let was_interrupted = entries.iter().any(|it| is_unfinished_folder(&it.path()));
    ensure!(
        entries.is_empty() || models.is_some() || was_interrupted,
        "{} is not an empty folder, nor a site that this command wrote: remove it, or choose another",
        out.display()
    );
    let home_page = fs::read_to_string(out.join(HOME_PAGE)).unwrap_or_default();
    let names = entries
        .iter()
        .filter_map(|it| it.file_name().into_string().ok());
    let hashed = names.filter(|name| has_hash(name) && home_page.contains(name));
    Ok(hashed
        .map(PathBuf::from)
        .chain(models.into_iter().flatten())
        .collect())
}

/// The models in the index of a site. `None` unless this command wrote it. An index
/// that does not say so shows it by a number before each name.
fn old_models(site: &Path) -> Option<Vec<PathBuf>> {
    let index = fs::read(site.join(model_index::FOLDER).join(model_index::FILE)).ok()?;
    let index: Index = serde_json::from_slice(&index).ok()?;
    let path = |entry: &ListedModel| {
        let file = &entry.file;
        let name = file.strip_suffix(".safetensors")?;
        let is_numbered = name
            .split_once('-')
            .is_some_and(|it| it.0.parse::<usize>().is_ok());
        let is_safe = name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '-');
        let is_ours = is_safe && (index.is_generated || is_numbered);
        is_ours.then(|| Path::new(model_index::FOLDER).join(file))
    };
    let entries = Some(&index.models).filter(|it| !it.is_empty())?;
    entries.iter().map(path).collect()
}

/// Whether a name is one such as `page-3f2a9c01d4e5b678_bg.wasm`. trunk leaves out leading zeros.
fn has_hash(name: &str) -> bool {
    let is_hash = |part: &str| part.len() >= 12 && part.chars().all(|it| it.is_ascii_hexdigit());
    name.split(['-', '_', '.']).skip(1).any(is_hash)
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
        [HOME_PAGE, "engine-cpu_bg.wasm"]
            .iter()
            .all(|name| folder.join(name).is_file())
    };
    places.find(is_page).context(
        "found no built page. A release archive has one in site/, and scripts/build-site leaves one in dist/. Name it with --page",
    )
}

/// Adds each file below `page/folder`, but for the page's own models.
fn read_page(page: &Path, folder: &Path, files: &mut Vec<FolderFile>) -> Result<()> {
    for entry in page.join(folder).read_dir()? {
        let path = folder.join(entry?.file_name());
        if page.join(&path).is_file() {
            let bytes = fs::read(page.join(&path))?;
            files.push(FolderFile { path, bytes });
        } else if path != Path::new(model_index::FOLDER) {
            read_page(page, &path, files)?;
        }
    }
    Ok(())
}

/// A model file as it is, or a run's best model in int8.
fn exported(path: &Path) -> Result<ModelFile> {
    let mut model = models::open(path)?;
    ensure!(
        model.header.checkpoint.is_none(),
        "{} is a checkpoint: name its run's folder",
        path.display()
    );
    if path.is_dir() {
        model.convert(Precision::Int8);
    }
    Translator::new(model.clone(), &Device::flex()).with_context(|| path.display().to_string())?;
    Ok(model)
}
