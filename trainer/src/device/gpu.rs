//! Finding GPUs through burn, and hearing of their errors.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::{Result, anyhow, bail};
use burn::tensor::Device;

use super::Gpus;

/// The card that wgpu prefers, and any others of its make. A slower one would hold them back.
pub fn real() -> Option<Gpus> {
    show_logged_errors();
    let mut cards = Device::enumerate_physical();
    let first = cards.first()?.name.clone();
    let preferred = Device::wgpu_options().init().ok();
    let name = preferred
        .and_then(|device| Some(device.identity()?.name))
        .filter(|name| cards.iter().any(|card| card.name == *name))
        .unwrap_or(first);
    cards.retain(|card| card.name == name);
    Some(Gpus {
        description: format!("{} × {name}", cards.len()),
        devices: Vec::from_iter(cards.iter().map(|card| card.devices[0].clone())),
    })
}

/// The real cards with these numbers, which count from 0.
pub fn numbered(numbers: &[usize]) -> Result<Gpus> {
    show_logged_errors();
    let cards = Device::enumerate_physical();
    if let Some(missing) = numbers.iter().find(|&&number| number >= cards.len()) {
        let listed = (0..)
            .zip(&cards)
            .map(|(number, card)| format!("gpu:{number} is {}", card.name));
        let listed = Vec::from_iter(listed).join(", ");
        let listed = if cards.is_empty() {
            "no real GPU was found"
        } else {
            &listed
        };
        bail!("there is no gpu:{missing}: {listed}");
    }
    let chosen = || numbers.iter().map(|&number| &cards[number]);
    Ok(Gpus {
        description: Vec::from_iter(chosen().map(|card| card.name.as_str())).join(" and "),
        devices: chosen().map(|card| card.devices[0].clone()).collect(),
    })
}

/// wgpu's default adapter. Without a [`real`] GPU, it is one that is emulated in software.
pub fn any() -> Result<Gpus> {
    show_logged_errors();
    let device = Device::wgpu_options()
        .init()
        .map_err(|error| anyhow!("no GPU can be opened ({error}): use --device cpu"))?;
    let name = device.identity().map(|identity| identity.name);
    Ok(Gpus {
        description: format!("{}, in software", name.unwrap_or_default()),
        devices: vec![device],
    })
}

static FIRST_ERROR: OnceLock<String> = OnceLock::new();
static ENDS_ON_ERROR: AtomicBool = AtomicBool::new(false);

/// The first error that cubecl or burn has logged. That is all that they tell of a shader which the
/// driver rejects (<https://github.com/tracel-ai/cubecl/issues/1641>).
pub fn first_logged_error() -> Option<&'static str> {
    FIRST_ERROR.get().map(String::as_str)
}

/// Makes a logged error end the process, before the wrong numbers that follow it can be written.
/// A trial does without this, since it can fall back to the CPU.
pub fn end_on_logged_error() {
    ENDS_ON_ERROR.store(true, SeqCst);
    if first_logged_error().is_some() {
        give_up();
    }
}

fn give_up() {
    crate::say!("error: the GPU's results cannot be trusted after that error: use --device cpu");
    crate::files::remove_unfinished_and(|| crate::signals::exit(1))
}

fn show_logged_errors() {
    if log::set_logger(&ErrorLog).is_ok() {
        log::set_max_level(log::LevelFilter::Error);
    }
}

struct ErrorLog;

impl log::Log for ErrorLog {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() == log::Level::Error
    }

    fn log(&self, record: &log::Record) {
        let library = record.target().split("::").next().unwrap_or_default();
        let message = record.args();
        crate::say!("warning: {library} reports an error: {message}");
        // wgpu also logs the drivers that it tried and could not use, which harms no other.
        if !library.starts_with("wgpu") {
            FIRST_ERROR.get_or_init(|| message.to_string());
            if ENDS_ON_ERROR.load(SeqCst) {
                give_up();
            }
        }
    }

    fn flush(&self) {}
}

/// The test runs itself as a child process, since the error ends the process that logs it.
#[test]
fn a_logged_error_ends_a_command_that_relies_on_the_gpu() {
    const STEPS: &str = "BLEUPRINT_TEST_GPU_STEPS";
    if let Ok(steps) = std::env::var(STEPS) {
        show_logged_errors();
        for step in steps.split(' ') {
            match step {
                "rely" => end_on_logged_error(),
                library => log::error!(target: library, "the shader is rejected"),
            }
        }
        return;
    }
    let thread = std::thread::current();
    for (steps, status) in [
        ("rely cubecl", 1),
        ("cubecl rely", 1),
        ("cubecl", 0),
        ("wgpu_hal rely", 0),
    ] {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", thread.name().unwrap()]);
        let output = child.env(STEPS, steps).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{steps}");
    }
}
