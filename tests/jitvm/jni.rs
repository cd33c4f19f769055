//! Native libraries: a user's own, and the JDK's.

use std::path::Path;
use std::process::Command;

use jitvm::jdk::Jdk;

use crate::support::{Program, check, jitvm, run};

const FOLDER: &str = "tests/programs/jni";

#[test]
fn a_library_built_with_cc_works_as_on_java() {
    let headers = Jdk::locate().unwrap().home.join("include");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER).join("natives.c");
    let scratch = tempfile::tempdir().unwrap();
    let library = scratch.path().join("libnatives.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-O1", "-Wall", "-Wextra", "-Werror", "-o"]).args([&library, &source]);
    let built = run(cc.arg("-I").arg(&headers).arg("-I").arg(headers.join("linux")));
    assert!(built.status.success(), "{}", built.stderr);

    let program = Program::named(FOLDER, "Natives").with_arguments(&[library.to_str().unwrap()]);
    for options in [&[][..], &["-Xint", "--stress=gc"]] {
        assert!(check(&program, options).status.success());
    }
}

#[test]
fn what_the_jdk_asks_in_vain_is_named() {
    let source = "public class Refused { public static void main(String[] args) {
        java.lang.management.ManagementFactory.getThreadMXBean().findMonitorDeadlockedThreads(); } }";
    let outcome = run(jitvm().args(Program::from_source("Refused", source).command_line()));
    let message = "does not support the native function sun.management.ThreadImpl::findMonitorDeadlockedThreads0";
    assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
}
