//! What becomes of the processor's faults.

use std::os::unix::process::ExitStatusExt;

use crate::support::{Program, check, jitvm, run};

fn program(name: &str) -> Program {
    Program::named("tests/programs/launcher", name)
}

#[track_caller]
fn check_crash_report(options: &[&str], parts: &[&str]) {
    let scratch = tempfile::tempdir().unwrap();
    let outcome = run(jitvm().current_dir(&scratch).args(options).args(program("Crash").command_line()));
    assert_eq!(outcome.status.signal(), Some(libc::SIGSEGV), "{outcome:?}");
    let callers = "\tat Crash.relay(Crash.java:24)\n\tat Crash.main(Crash.java:31)\n";
    for part in ["SIGSEGV at address 0x1230", "\n=> 0x", callers].iter().chain(parts) {
        assert!(outcome.stderr.contains(part), "no {part:?} in:\n{}", outcome.stderr);
    }
}

#[test]
fn a_crash_in_compiled_code_names_the_method_and_its_callers() {
    let options = ["-Xbatch", "-XX:CompileCommand=dontinline,Crash::read"];
    check_crash_report(&options, &["in compiled code: Crash::read"]);
}

#[test]
fn a_crash_in_a_native_method_has_the_java_stack() {
    check_crash_report(&["-Xint"], &["in native code", "Unsafe.getInt(Native Method)"]);
}

#[test]
fn a_truncated_mapped_file_gives_an_error() {
    for options in [&[][..], &["-Xcomp", "-XX:CompileCommand=quiet", "-XX:CompileOnly=Truncation::*"]] {
        assert!(check(&program("Truncation"), options).status.success());
    }
}
