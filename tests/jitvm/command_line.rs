//! The executable as a user meets it: ways to name a program, exit statuses and messages.

use std::fs;
use std::process::Command;

use crate::support::{Program, check, jdk_tool, jitvm, run};

/// Prints a property and its arguments, and then does what the first argument says.
fn echo() -> Program {
    let source = r#"
        package com.example;
        public class Echo {
            public static void main(String[] args) {
                System.out.println(System.getProperty("greeting") + " " + String.join("|", args));
                switch (args.length > 0 ? args[0] : "") {
                    case "exit" -> System.exit(42);
                    case "throw" -> throw new IllegalStateException();
                    case "assert" -> { assert false; }
                    default -> {}
                }
            }
        }
        class NoMain {}
        class InstanceMain { public void main(String[] args) {} }
    "#;
    Program::from_source("com.example.Echo", source)
}

#[track_caller]
fn check_prints(command: &mut Command, expected: &str) {
    let outcome = run(command);
    assert!(outcome.status.success() && outcome.stdout.starts_with(expected), "{outcome:?}");
}

/// The message is short, goes to standard error, and has each of these words.
#[track_caller]
fn check_fails(command: &mut Command, words: &[&str]) {
    let outcome = run(command);
    let is_short = outcome.stdout.is_empty() && outcome.stderr.lines().count() <= 4;
    assert!(outcome.status.code() == Some(1) && is_short, "{outcome:?}");
    words.iter().for_each(|word| assert!(outcome.stderr.contains(word), "no {word:?} in: {}", outcome.stderr));
}

#[test]
fn help_and_version_need_no_jdk() {
    check_prints(jitvm().env_clear().arg("--help"), "Usage: jitvm");
    check_prints(jitvm().env_clear().arg("--version"), concat!("jitvm ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_class_file_runs_from_any_folder() {
    let file = echo().class_file();
    check_prints(jitvm().current_dir("/").arg(&file).args(["a b", "-c"]), "null a b|-c\n");
    check_prints(jitvm().current_dir(file.parent().unwrap()).arg("Echo.class"), "null \n");
}

#[test]
fn a_class_is_found_on_the_class_path() {
    let Program { name, classes, .. } = echo();
    check_prints(jitvm().arg("-cp").arg(&classes).args(["-Dgreeting=a=b", &name]), "a=b \n");
    check_prints(jitvm().env("CLASSPATH", &classes).arg(&name), "null \n");
    check_prints(jitvm().env_remove("CLASSPATH").current_dir(&classes).arg(&name), "null \n");
}

#[test]
fn a_jar_names_its_main_class() {
    let (Program { name, classes, .. }, scratch) = (echo(), tempfile::tempdir().unwrap());
    let jar = scratch.path().join("echo.jar");
    check_prints(jdk_tool("jar").current_dir(classes).arg("cfe").arg(&jar).args([&name, "com"]), "");
    check_prints(jitvm().arg("-jar").arg(&jar).arg("x"), "null x\n");
}

#[test]
fn exit_statuses_are_those_of_java() {
    for (action, status) in [("return", 0), ("exit", 42), ("throw", 1)] {
        assert_eq!(check(&echo().with_arguments(&[action]), &[]).status.code(), Some(status));
    }
}

#[test]
fn assertions_are_enabled_as_in_java() {
    let cases: [(&[&str], i32); 4] =
        [(&[], 0), (&["-ea"], 1), (&["-ea:com..."], 1), (&["-ea", "-da:com.example.Echo"], 0)];
    for (options, status) in cases {
        assert_eq!(check(&echo().with_options(options).with_arguments(&["assert"]), &[]).status.code(), Some(status));
    }
}

#[test]
fn a_missing_class() {
    check_fails(jitvm().arg("Absent"), &["Absent", "-cp"]);
}

#[test]
fn a_missing_main() {
    for class in ["com.example.NoMain", "com.example.InstanceMain"] {
        check_fails(
            jitvm().arg("-cp").arg(echo().classes).arg(class),
            &[class, "public static void main(String[] args)"],
        );
    }
}

#[test]
fn a_file_that_is_missing_or_no_class_file() {
    let scratch = tempfile::tempdir().unwrap();
    let check = |file: &str, bytes: &[u8], words| {
        fs::write(scratch.path().join(file), bytes).unwrap();
        check_fails(jitvm().current_dir(&scratch).arg(file), words);
    };
    let class = fs::read(echo().class_file()).unwrap();
    check_fails(jitvm().arg("Absent.class"), &["cannot read Absent.class", "javac"]);
    check("Text.class", b"class Text {}", &["Text.class is not a class file", "javac"]);
    check("Cut.class", &class[..class.len() / 2], &["Cut.class is damaged", "javac"]);
    check("Echo.class", &class, &["com/example/Echo.class", "javac -d"]);
}

#[test]
fn a_class_newer_than_the_jdk() {
    let scratch = tempfile::tempdir().unwrap();
    let mut class = fs::read(Program::named("tests/programs/startup", "Hello").class_file()).unwrap();
    class[7] = 65;
    fs::write(scratch.path().join("Hello.class"), class).unwrap();
    for spelling in ["Hello.class", "Hello"] {
        check_fails(jitvm().current_dir(&scratch).args(["-cp", ".", spelling]), &["Hello", "65", "--release 17"]);
    }
}

#[test]
fn no_jdk_or_the_wrong_one() {
    let scratch = tempfile::tempdir().unwrap();
    let check = |variable, cause| {
        check_fails(jitvm().env_clear().env(variable, scratch.path()).arg("Demo"), &[cause, "JAVA_HOME to a JDK 17"]);
    };
    check("PATH", "no java on PATH");
    check("JAVA_HOME", "no JDK found in");
    fs::write(scratch.path().join("release"), "JAVA_VERSION=\"11.0.2\"\n").unwrap();
    check("JAVA_HOME", "is JDK 11");
}

#[test]
fn an_unknown_option_or_nothing_to_run() {
    check_fails(jitvm().args(["-XX:+Fast", "Demo"]), &["unknown option -XX:+Fast", "--help"]);
    check_fails(&mut jitvm(), &["no class to run", "--help"]);
}

#[test]
fn the_manual_page_and_the_completions_have_the_options() {
    let page = run(jitvm().arg("--print-manual")).stdout;
    assert!(page.starts_with(".TH JITVM 1") && page.contains(".B \\-\\-add\\-opens=MODULE/PACKAGE=OTHER\n"), "{page}");

    let script = run(jitvm().arg("--print-completions=bash")).stdout;
    for (typed, completed) in [("--add-e", "--add-exports=\n"), ("-XX:+PrintI", "+PrintInlining\n"), ("Dem", "\n")] {
        let call = format!("COMP_LINE='jitvm {typed}' COMP_POINT=99 _jitvm; echo \"${{COMPREPLY[@]}}\"");
        check_prints(Command::new("bash").args(["-c", &format!("{script}\n{call}")]), completed);
    }
}
