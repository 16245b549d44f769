//! Ctrl-C, SIGTERM and SIGHUP. They end the process and leave no unfinished file, unless a command
//! has asked for time to save its work.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use anyhow::{Context, Result};

use crate::files::remove_unfinished_and;

/// The number of Ctrl-C's signal, on every system.
const SIGINT: i32 = 2;

/// What to say on the first signal. It is set if and only if stopping is deferred.
static NOTICE: OnceLock<Option<&str>> = OnceLock::new();
static IS_STOP_REQUESTED: AtomicBool = AtomicBool::new(false);
static LAST_SIGNAL: AtomicI32 = AtomicI32::new(SIGINT);

/// Starts the thread that handles signals.
pub fn install() -> Result<()> {
    system::listen().context("cannot handle signals")
}

/// Makes a signal set the flag that is returned, and print any `notice`. Only a Ctrl-C after that
/// ends the process at once, since schedulers and `timeout` may send one SIGTERM twice.
#[cfg(feature = "models")]
pub fn defer_stop(notice: Option<&'static str>) -> &'static AtomicBool {
    NOTICE.get_or_init(|| notice);
    &IS_STOP_REQUESTED
}

/// Exits with the status that a shell gives to a process which the last signal has ended.
pub fn exit_as_signalled() -> ! {
    remove_unfinished_and(|| exit(128 + LAST_SIGNAL.load(SeqCst)))
}

/// Exits without running C libraries' exit handlers. They would tear down a GPU's driver under a
/// thread that is still inside it, such as that of a trial which ran out of time, and crash.
pub fn exit(status: i32) -> ! {
    #[cfg(unix)]
    signal_hook::low_level::exit(status);
    // Windows ends the other threads first.
    #[cfg(windows)]
    std::process::exit(status);
}

fn handle(signal: i32) {
    LAST_SIGNAL.store(signal, SeqCst);
    let Some(notice) = NOTICE.get() else {
        return remove_unfinished_and(|| system::end_by(signal));
    };
    if !IS_STOP_REQUESTED.swap(true, SeqCst) {
        notice.inspect(|notice| crate::say!("{notice}"));
    } else if signal == SIGINT {
        exit_as_signalled();
    }
}

#[cfg(unix)]
mod system {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    pub fn listen() -> std::io::Result<()> {
        // Once SIGXFSZ is caught, a write past `ulimit -f` fails as any other write does.
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
        if !is_under_nohup() {
            signals.add_signal(SIGHUP)?;
        }
        std::thread::Builder::new().spawn(move || {
            let stops = signals.forever().filter(|&signal| signal != SIGXFSZ);
            stops.for_each(super::handle);
        })?;
        Ok(())
    }

    /// Dies of the signal itself, by which a shell knows to leave the loop that it is in.
    pub fn end_by(signal: i32) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }

    #[expect(unsafe_code, reason = "no safe call tells whether a signal is ignored")]
    fn is_under_nohup() -> bool {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(SIGHUP, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    }
}

#[cfg(windows)]
mod system {
    pub fn listen() -> Result<(), ctrlc::Error> {
        ctrlc::set_handler(|| super::handle(super::SIGINT))
    }

    pub fn end_by(signal: i32) {
        std::process::exit(128 + signal)
    }
}
