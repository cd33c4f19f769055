//! Running out of memory, metadata, code, stack, threads, descriptors and addresses gives Java's error or a plain message, and load
//! gives no wrong answer.

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::launcher::assert_refused;
use crate::support::{Outcome, Program, check, jitvm, run};

const FOLDER: &str = "tests/programs/exhaustion";
const STILL_WORKS: &str = "started all, intact true\n";

fn program(name: &str) -> Program {
    Program::named(FOLDER, name)
}

fn exhaust(arguments: &[&str]) -> Program {
    program("Exhaust").with_arguments(arguments)
}

fn run_limited(resource: libc::__rlimit_resource_t, limit: u64, program: Program) -> Outcome {
    let mut command: Command = jitvm();
    // SAFETY: `setrlimit` is a bare system call, which only reads the limit.
    unsafe {
        command.pre_exec(move || match libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        })
    };
    run(command.args(program.command_line()))
}

#[track_caller]
fn assert_recovers(outcome: Outcome, first_line: &str) {
    assert_eq!(outcome.stdout, format!("{first_line}\n{STILL_WORKS}"), "{}", outcome.stderr);
    assert!(outcome.status.success(), "{}", outcome.stderr);
}

#[test]
fn two_thousand_threads_keep_their_objects() {
    check(&exhaust(&["threads", "2000"]), &[]);
}

#[test]
fn every_thread_that_fills_the_heap_gets_an_error() {
    assert_recovers(run(jitvm().arg("-Xmx24m").args(exhaust(&["heap"]).command_line())), "4 errors");
}

#[test]
fn a_loop_without_calls_that_fills_the_heap_gets_an_error() {
    let program = exhaust(&["heap-in-loop"]).with_options(&["-Xmx24m", "-Xbatch"]);
    assert_recovers(run(jitvm().args(program.command_line())), "Java heap space");
}

#[test]
fn a_class_too_many_is_an_error() {
    assert_recovers(run(jitvm().args(exhaust(&["metadata"]).command_line())), "Metaspace, then Bulky");
}

#[test]
fn a_full_code_cache_changes_no_result() {
    for size in ["-XX:ReservedCodeCacheSize=4k", "-XX:ReservedCodeCacheSize=64k"] {
        check(&program("Churn"), &[size, "-XX:CompileThreshold=100"]);
        check(&Program::named("tests/programs/core", "LateSubclass"), &[size, "-Xbatch"]);
    }
}

#[test]
fn the_stack_may_overflow_anywhere() {
    for options in [&[][..], &["-Xint"], &["-Xbatch"], &["-Xbatch", "--stress=deopt"]] {
        check(&program("OverflowAnywhere"), options);
    }
}

#[test]
fn threads_race_with_collection_deoptimization_and_unloading() {
    for options in [&[][..], &["-XX:CompileThreshold=100"], &["--stress=gc,deopt"]] {
        check(&program("Churn"), options);
    }
}

#[test]
fn another_thread_may_collect_while_classes_are_linked() {
    let bystander = program("Bystander");
    for name in ["Bootstraps", "Concatenations", "RecordMethods", "ReflectedMembers"] {
        let guest = Program::named("tests/programs/linkage", name);
        let class_path = std::env::join_paths([&bystander.classes, &guest.classes]).unwrap();
        let outcome = run(jitvm().args(["--stress=gc", "-cp"]).arg(class_path).args([&bystander.name, &guest.name]));
        assert_eq!(outcome.difference(&guest.expected()), None, "{name}: {}", outcome.stderr);
    }
}

#[test]
fn the_soak_finds_memory_flat_unless_classes_are_kept() {
    let soak = |options: &[&str], arguments: &[&str]| {
        run(jitvm().args(options).args(program("Soak").with_arguments(arguments).command_line()))
    };
    let outcome = soak(&["--stress=gc,deopt", "-XX:CompileThreshold=100"], &["80"]);
    assert_eq!(outcome.stdout, "0 wrong\nheap is flat\nmetadata is flat\nresident is flat\n", "{}", outcome.stderr);
    assert!(outcome.status.success());
    let outcome = soak(&[], &["40", "leak"]);
    assert!(outcome.stdout.contains("heap grows") && !outcome.status.success(), "{outcome:?}");
}

#[test]
fn few_threads_suffice_and_none_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let (library, source) = (scratch.path().join("few_threads.so"), format!("{FOLDER}/few_threads.c"));
    let built = run(Command::new("cc").args(["-shared", "-fPIC", "-Wall", "-Werror", &source, "-o"]).arg(&library));
    assert!(built.status.success(), "{}", built.stderr);
    let run_with = |threads: &str, program: &Program| {
        run(jitvm().env("LD_PRELOAD", &library).env("MOST_THREADS", threads).args(program.command_line()))
    };

    assert_recovers(run_with("20", &exhaust(&["threads", "100"])), "unable to create native thread, intact true");
    let payroll = Program::named("tests/programs/startup", "Payroll").with_options(&["-Xbatch"]);
    assert_eq!(run_with("1", &payroll).difference(&payroll.expected()), None);
    assert_refused(&run_with("0", &payroll), "cannot start the main thread", "ulimit -u");
}

#[test]
fn a_thread_too_many_is_an_error() {
    for options in [&[][..], &["-Xbatch", "-XX:CompileThreshold=20000"]] {
        let outcome = run_limited(libc::RLIMIT_AS, 5 << 30, exhaust(&["threads", "100000"]).with_options(options));
        assert_recovers(outcome, "unable to create native thread, intact true");
    }
}

#[test]
fn classes_load_when_no_descriptor_is_left() {
    assert_recovers(run_limited(libc::RLIMIT_NOFILE, 40, exhaust(&["descriptors"])), "FileNotFoundException");
}

#[test]
fn the_default_heap_fits_a_limit_on_addresses() {
    let program = exhaust(&["max-memory"]).with_options(&["-XX:MaxRAMPercentage=10"]);
    assert_recovers(run_limited(libc::RLIMIT_AS, 4000 << 20, program), "400");
}

#[test]
fn too_few_addresses_are_refused() {
    let outcome = run_limited(libc::RLIMIT_AS, 1 << 30, exhaust(&["max-memory"]));
    assert_refused(&outcome, "cannot reserve the VM's memory", "ulimit -v");
}
