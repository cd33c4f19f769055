//! Real applications, as Debian packages them, started by their own main classes.

use std::path::Path;
use std::process::Command;

use crate::support::{jdk_tool, jitvm, run};

/// Runs in `tests/applications`. `sign` is something that a run which has done its work prints.
#[track_caller]
fn check_application(package: &str, jar: &str, words: &[&str], sign: &str) {
    let jar = Path::new("/usr/share/java").join(jar);
    assert!(jar.exists(), "{} is missing: install the Debian package {package}", jar.display());
    let start = |vm: &mut Command| {
        run(vm.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/applications")).arg("-cp").arg(&jar).args(words))
    };
    let expected = start(&mut jdk_tool("java"));
    assert!(expected.status.success() && expected.stdout.contains(sign), "{}{}", expected.stdout, expected.stderr);
    let actual = start(jitvm().arg("--verify-ir"));
    assert_eq!(actual.difference(&expected), None, "{}", actual.stderr);
}

#[test]
fn h2_runs_queries() {
    let words = ["org.h2.tools.RunScript", "-url", "jdbc:h2:mem:", "-script", "inventory.sql", "-showResults"];
    check_application("libh2-java", "h2.jar", &words, "--> kind 4");
}

#[test]
fn rhino_interprets_and_compiles_javascript() {
    for level in ["-1", "9"] {
        let words = ["org.mozilla.javascript.tools.shell.Main", "-opt", level, "words.js"];
        check_application("librhino-java", "js.jar", &words, "NumberFormatException");
    }
}

#[test]
fn junit_runs_a_suite() {
    check_application("junit4", "junit4.jar", &["Checks.java"], "5 ran, 1 ignored");
}
