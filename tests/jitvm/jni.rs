//! Native libraries: a user's own, and the JDK's.

use std::path::Path;
use std::process::Command;

use jitvm::jdk::Jdk;

use crate::support::{Program, check, jitvm, run};

const FOLDER: &str = "tests/programs/jni";

/// Runs a program with each set of options, and with the library of its C file as the argument.
fn check_with_library(name: &str, option_sets: &[&[&str]]) {
    let headers = Jdk::locate().unwrap().home.join("include");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER).join(name.to_lowercase() + ".c");
    let scratch = tempfile::tempdir().unwrap();
    let library = scratch.path().join("libnatives.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-O1", "-Wall", "-Wextra", "-Werror", "-o"]).args([&library, &source]);
    let built = run(cc.arg("-I").arg(&headers).arg("-I").arg(headers.join("linux")));
    assert!(built.status.success(), "{}", built.stderr);

    let program = Program::named(FOLDER, name).with_arguments(&[library.to_str().unwrap()]);
    option_sets.iter().for_each(|options| assert!(check(&program, options).status.success()));
}

#[test]
fn a_library_built_with_cc_works_as_on_java() {
    check_with_library("Natives", &[&[], &["-Xint", "--stress=gc"]]);
}

#[test]
fn hot_natives_are_called_from_compiled_code_as_on_java() {
    check_with_library("Hot", &[&["-Xbatch"], &["-Xbatch", "--stress=deopt"]]);
}

#[test]
fn a_careless_library_gets_away_with_what_it_does_on_java() {
    check_with_library("Careless", &[&[]]);
}

#[test]
fn a_library_in_rust_registers_attaches_and_locks_as_on_java() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER).join("oxide.rs");
    let scratch = tempfile::tempdir().unwrap();
    let mut rustc = Command::new("rustc");
    let built = run(rustc
        .args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "--out-dir"])
        .args([scratch.path(), &source]));
    assert!(built.status.success(), "{}", built.stderr);

    let library_path = format!("-Djava.library.path={}", scratch.path().display());
    let program = Program::named(FOLDER, "Oxide").with_options(&[&library_path]);
    for options in [&["-Xbatch"][..], &["-Xint", "--stress=gc"]] {
        assert!(check(&program, options).status.success());
    }
}

#[test]
fn what_the_jdk_asks_in_vain_is_named() {
    let source = r#"public class Refused { public static void main(String[] args) throws Exception {
        var bean = com.sun.management.HotSpotDiagnosticMXBean.class;
        java.lang.management.ManagementFactory.getPlatformMXBean(bean).dumpHeap("never.hprof", true); } }"#;
    let outcome = run(jitvm().args(Program::from_source("Refused", source).command_line()));
    assert!(outcome.stderr.contains("jitvm does not support heap dumps"), "{}", outcome.stderr);
}
