//! `bleuprint serve`

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use shared::translator::{Direction, Translator};
use text::language::is_same_language;

use super::terms::TermArgs;
use crate::server::{self, Route, Routes};
use crate::{models, say};

const KEY_VARIABLE: &str = "BLEUPRINT_API_KEY";

#[derive(clap::Args)]
pub struct Args {
    /// Model files, runs' folders or names. Of two for one pair, the first is used
    #[arg(value_name = "MODEL", default_value = models::DEFAULT)]
    models: Vec<PathBuf>,
    /// The address to listen on. One that other machines can reach needs --api-key
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on. OPUS-CAT's plugins expect 8500, and 0 takes a free one
    #[arg(long, default_value_t = 5000)]
    port: u16,
    /// The key that callers must send [default: $BLEUPRINT_API_KEY, which other users cannot see]
    #[arg(long, value_name = "KEY")]
    api_key: Option<String>,
    #[command(flatten)]
    terms: TermArgs,
    /// How many hypotheses to keep; 1 is greedy [default: as for translate]
    #[arg(long, value_name = "N")]
    beam: Option<usize>,
    /// CPU threads for short texts, and as many again for long ones [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<u8>>,
}

pub fn run(args: &Args) -> Result<()> {
    let key = (args.api_key.clone()).or_else(|| std::env::var(KEY_VARIABLE).ok());
    let key = key.filter(|key| !key.is_empty());
    let Args { host, port, .. } = args;
    let addresses = (host.trim_matches(['[', ']']), *port).to_socket_addrs();
    let addresses: Vec<SocketAddr> = addresses
        .with_context(|| format!("cannot find {host}"))?
        .collect();
    ensure!(
        key.is_some() || addresses.iter().all(|it| it.ip().is_loopback()),
        "other machines could reach {host}, so choose a key for callers with --api-key or {KEY_VARIABLE}"
    );
    let routes = args.routes()?;
    let listener = TcpListener::bind(&addresses[..]).with_context(|| {
        format!("cannot listen on port {port} of {host}, so try another --port")
    })?;
    let threads = args.threads.map(NonZero::into);
    let threads = threads.or(std::thread::available_parallelism().ok());
    server::run(
        listener,
        routes,
        key.as_deref(),
        threads.map_or(1, NonZero::get),
    )
}

impl Args {
    /// A route for each model's directions, and then for each other pair that English joins.
    fn routes(&self) -> Result<Routes> {
        let open = |name: &PathBuf| Ok(Translator::new(models::open(name)?, &Device::flex())?);
        let direct = self.models.iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut ways = Vec::new();
        for translator in &direct {
            ways.extend(
                translator
                    .directions()
                    .iter()
                    .map(|it| (it.clone(), translator.clone())),
            );
        }
        for (first, second) in direct
            .iter()
            .flat_map(|a| direct.iter().map(move |b| (a, b)))
        {
            let Ok(both) = first.clone().then(second.clone()) else {
                continue;
            };
            let is_through_english = |whole: &&Direction| {
                let first = Direction::find(first.directions(), Some(&whole.from), None);
                first.is_some_and(|leg| is_same_language(&leg.to, "en"))
            };
            let directions = both.directions().iter().filter(is_through_english);
            ways.extend(directions.map(|it| (it.clone(), both.clone())));
        }

        let mut routes = Vec::<Route>::new();
        // A glossary or a memory serves the directions that it has, and must have one.
        let mut failures = BTreeMap::<PathBuf, Vec<anyhow::Error>>::new();
        for (direction, translator) in ways {
            let is_same = |it: &Route| it.direction.to_string() == direction.to_string();
            if routes.iter().any(is_same) {
                continue;
            }
            let mut options = translator.default_options();
            options.beam = self.beam.unwrap_or(options.beam);
            let on_failure = |path: &Path, error: anyhow::Error| {
                let error = error.context(direction.to_string());
                failures.entry(path.into()).or_default().push(error);
                Ok(())
            };
            let options = self.terms.options_for(&direction, &options, on_failure)?;
            translator.check(&options)?;
            routes.push(Route {
                direction,
                translator,
                options,
            });
        }
        for mut errors in failures.into_values() {
            ensure!(errors.len() < routes.len(), errors.remove(0));
            errors.iter().for_each(|error| say!("warning: {error:#}"));
        }
        Ok(Routes::new(routes))
    }
}
