//! Starting and ending a program, as `java` does it.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use crate::support::{Outcome, Program, check, jdk_tool, jitvm, limit_time, run};

fn program(name: &str) -> Program {
    Program::named("tests/programs/launcher", name)
}

#[track_caller]
pub fn assert_refused(outcome: &Outcome, cause: &str, remedy: &str) {
    let lines: Vec<&str> = outcome.stderr.lines().collect();
    assert!(matches!(lines[..], [first, second] if first.contains(cause) && second.contains(remedy)), "{lines:#?}");
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(1), ""));
}

#[test]
fn every_ending_has_the_status_and_runs_the_hooks_of_java() {
    for ending in ["return", "exit", "halt", "throw", "outlive"] {
        let outcome = check(&program("Endings").with_arguments(&[ending]), &[]);
        let report =
            "Exception in thread \"main\" java.lang.IllegalStateException: thrown\n\tat Endings.main(Endings.java:";
        assert_eq!(outcome.stderr.starts_with(report), ending == "throw", "{}", outcome.stderr);
    }
}

#[test]
fn a_signal_runs_the_hooks_and_gives_its_status() {
    for signal in [libc::SIGTERM, libc::SIGHUP] {
        let mut command = jitvm();
        command.args(program("Endings").with_arguments(&["spin"]).command_line()).stdout(Stdio::piped());
        let mut child = limit_time(&mut command).spawn().unwrap();
        let (mut output, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut text).unwrap();
        // SAFETY: the process is this test's child, and has not been waited for.
        unsafe { libc::kill(child.id() as libc::pid_t, signal) };
        output.read_to_string(&mut text).unwrap();
        assert_eq!((child.wait().unwrap().code(), &*text), (Some(128 + signal), "started\nhook\n"));
    }
}

#[test]
fn sigquit_prints_the_threads_and_their_deadlocks() {
    let mut command = jitvm();
    command.args(program("Deadlocks").command_line()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = limit_time(&mut command).spawn().unwrap();
    let (mut output, mut dump) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut dump).unwrap();
    // SAFETY: the process is this test's child, and has not been waited for.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGQUIT) };
    output.read_line(&mut dump).unwrap();
    drop(child.stdin.take());
    output.read_to_string(&mut dump).unwrap();
    assert!(child.wait().unwrap().success());

    let left = dump.split("\n\n").find(|thread| thread.starts_with("\"left\" #")).expect(&dump);
    let starts = [
        "java.lang.Thread.State: BLOCKED (on object monitor)",
        "at Deadlocks.enter(Deadlocks.java:",
        "- waiting to lock <0x",
        "at Deadlocks.enterBoth(Deadlocks.java:18)",
        "- locked <0x",
    ];
    assert!(left.lines().skip(1).zip(starts).all(|(line, start)| line.trim().starts_with(start)), "{dump}");
    assert_eq!(dump.matches("Found one Java-level deadlock").count(), 2, "{dump}");
}

#[test]
fn the_platform_beans_answer_as_on_java() {
    for options in [&[][..], &["-Xbatch", "-XX:CompileThreshold=200"]] {
        assert!(check(&program("Beans"), options).status.success());
    }
}

#[test]
fn a_thread_can_be_stopped_in_any_tier() {
    for options in [&[][..], &["-Xint"], &["-Xbatch"]] {
        check(&program("Stops"), options);
    }
}

#[test]
fn a_closed_pipe_does_not_end_the_program() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let arguments = program("Endings").with_arguments(&["exit"]).command_line();
    assert_eq!(limit_time(jitvm().args(arguments).stdout(writer)).status().unwrap().code(), Some(7));
}

#[test]
fn classes_and_callers_describe_themselves_as_on_java() {
    for options in [&[][..], &["-Xshare:off", "--stress=gc"]] {
        check(&program("Introspection").with_options(&["-ea:Introspection$Checked"]), options);
    }
}

#[test]
fn the_oddest_arguments_have_the_outcomes_that_they_have_on_java() {
    assert!(check(&program("Extremes"), &[]).status.success());
}

#[test]
fn a_jar_runs_the_class_in_its_manifest() {
    let (scratch, endings) = (tempfile::tempdir().unwrap(), program("Endings"));
    let jar = scratch.path().join("app.jar");
    assert!(
        run(jdk_tool("jar").arg("cfe").arg(&jar).args(["Endings", "."]).current_dir(endings.classes)).status.success()
    );
    let outcome = run(jitvm().arg("-jar").arg(jar).arg("exit"));
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(7), "started\nhook\n"));
}

#[test]
fn a_main_class_that_cannot_run_gets_a_cause_and_a_remedy() {
    let (scratch, endings) = (tempfile::tempdir().unwrap(), program("Endings"));
    let bytes = fs::read(endings.class_file()).unwrap();
    let mut newer = bytes.clone();
    newer[7] = 99;
    for (name, contents) in [("Renamed", &bytes[..]), ("Endings", &newer), ("Text", b"no class")] {
        fs::write(scratch.path().join(format!("{name}.class")), contents).unwrap();
    }
    for (name, cause, remedy) in [
        ("Absent", "could not find the main class Absent", "-cp"),
        ("java.lang.Object", "has no public static main method", "String[] args"),
        ("Renamed", "wrong name: Endings", "package"),
        ("Endings", "class file version 99", "--release 17"),
        ("Text", "ClassFormatError", "javac"),
    ] {
        assert_refused(&run(jitvm().arg("-cp").arg(scratch.path()).arg(name)), cause, remedy);
    }
}
