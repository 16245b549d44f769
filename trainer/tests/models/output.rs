//! What every command's output has in common: special files, signals, limits and escape codes.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use super::{Scratch, fails_within, fixture};

/// A folder with the model file `model`, and `exported`, which is what `export` makes of it.
fn with_model() -> Scratch {
    let scratch = Scratch::with_prefix(&[]);
    let model = fs::read(fixture("released/1-gru-f16.safetensors")).unwrap();
    scratch.write("model", model);
    scratch.succeeds("export model --out exported");
    scratch
}

#[track_caller]
fn run_script(scratch: &Scratch, script: &str) {
    let output = scratch.shell(script).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn links_are_followed_and_permissions_kept() {
    let scratch = with_model();
    scratch.write("folder/private", "old");
    fs::set_permissions(
        scratch.path("folder/private"),
        Permissions::from_mode(0o600),
    )
    .unwrap();
    for (link, target) in [
        ("folder/near", "private"),
        ("far", "folder/near"),
        ("dangling", "folder/new"),
        ("loop", "loop"),
    ] {
        symlink(target, scratch.path(link)).unwrap();
    }
    for (link, file) in [("far", "folder/private"), ("dangling", "folder/new")] {
        scratch.succeeds(&format!("export model --out {link}"));
        assert!(scratch.path(link).is_symlink());
        assert_eq!(scratch.read(file), scratch.read("exported"));
    }
    let metadata = scratch.path("folder/private").metadata().unwrap();
    assert_eq!(metadata.permissions().mode() & 0o777, 0o600);

    scratch.refuses("export model --out loop", 1, "form a loop");
    scratch.refuses("export model --out folder", 1, "it is a folder");
    scratch.refuses("export model --out new/", 1, "it is a folder");
}

#[test]
fn a_fifo_and_standard_output_are_written_to_and_not_replaced() {
    let scratch = with_model();
    run_script(
        &scratch,
        r#"set -e
        mkfifo fifo
        cat fifo >from-fifo &
        "$BLEUPRINT" export model --out fifo
        wait
        ln -s /dev/fd/1 stdout
        "$BLEUPRINT" export model --out stdout | cat >from-pipe
        printf old >appended
        "$BLEUPRINT" export model --out stdout >>appended"#,
    );
    assert!(
        scratch
            .path("fifo")
            .metadata()
            .unwrap()
            .file_type()
            .is_fifo()
    );
    let exported = scratch.read("exported");
    assert_eq!(scratch.read("from-fifo"), exported);
    assert_eq!(scratch.read("from-pipe"), exported);
    assert_eq!(scratch.read("appended"), [b"old", &exported[..]].concat());
}

#[test]
fn a_write_past_the_size_limit_is_an_error_and_keeps_the_old_file() {
    let scratch = with_model();
    scratch.write("old", "precious");
    let error = fails_within("ulimit -f 1", &scratch.command("export model --out old"));
    assert!(
        error.contains("cannot write old: File too large"),
        "{error}"
    );
    assert_eq!(scratch.text("old"), "precious");
    assert_eq!(scratch.list("."), ["exported", "model", "old"]);
}

/// Starts translating into the file `old`, and returns once its replacement has been begun.
fn begin_translation(scratch: &Scratch, before: &str) -> Child {
    scratch.write("old", "precious");
    let script = format!(r#"{before} exec "$BLEUPRINT" translate --model model -o old"#);
    let mut child = scratch
        .shell(&script)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .as_ref()
        .unwrap()
        .write_all(b"Der Hund.\n")
        .unwrap();
    while !scratch.list(".")[0].starts_with(".unfinished-") {
        assert_eq!(scratch.text("old"), "precious");
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

#[test]
fn a_signal_keeps_the_old_file_and_leaves_nothing_unfinished() {
    let scratch = with_model();
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let mut child = begin_translation(&scratch, "");
        // Waiting would close it, and so end the input.
        let _input = child.stdin.take();
        run_script(&scratch, &format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(scratch.text("old"), "precious");
        assert_eq!(scratch.list("."), ["exported", "model", "old"]);
    }
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let scratch = with_model();
    let mut child = begin_translation(&scratch, "trap '' HUP;");
    run_script(&scratch, &format!("kill -HUP {}", child.id()));
    assert!(child.wait().unwrap().success());
    assert_ne!(scratch.text("old"), "precious");
}

#[test]
fn escape_codes_in_arguments_do_not_reach_the_terminal() {
    let scratch = Scratch::with_prefix(&[]);
    let name = "m\x1b[31m\u{202e}";
    let escaped = r"m\u001b[31m\u202e";
    scratch.refuses(&format!("export {name} --out model"), 1, escaped);
    let error = scratch
        .run(&format!("export model --out model --dtype {name}"))
        .stderr;
    assert!(
        error.contains("invalid value") && !error.contains(['\x1b', '\u{202e}']),
        "{error}"
    );
}
