//! Output that cannot be written never stops the program.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::shop;
use crate::support::{jitvm, limit_time, run};

const FULL: &str = "/dev/full";

#[test]
fn a_full_disk_under_a_file_is_said_once() {
    let folder = tempfile::tempdir().unwrap();
    let compilation = folder.path().join("graphs/1-shop.Shop.tax");
    fs::create_dir_all(&compilation).unwrap();
    for name in ["00-parse.dot", "00-parse.svg", "graphs.bgv", "code.o"] {
        symlink(FULL, compilation.join(name)).unwrap();
    }
    let dumps = ["dot", "svg", "bgv", "elf"].map(|format| format!("--dump-format={format}"));
    for option in dumps.into_iter().chain(["--report", "--log-json"].map(|option| format!("{option}={FULL}"))) {
        let mut command = jitvm();
        command.current_dir(&folder).args([
            "-Xbatch",
            "-XX:CompileCommand=quiet",
            "-XX:CompileOnly=*Shop::tax",
            &option,
        ]);
        if option.starts_with("--dump") {
            command.args(["--dump-graphs=*Shop::tax", "--dump-phases=parse"]);
        }
        let outcome = run(command.args(shop().command_line()));
        assert_eq!(outcome.stdout, shop().expected().stdout);
        let [message] = outcome.stderr.lines().collect::<Vec<_>>()[..] else { panic!("{option}: {outcome:?}") };
        assert!(message.starts_with("jitvm: cannot write") && message.contains("No space left"), "{message}");
    }
}

#[test]
fn the_standard_streams_may_be_full_or_closed() {
    let full = || Stdio::from(File::options().write(true).open(FULL).unwrap());
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let options =
        ["-Xbatch", "-XX:+PrintAssembly", "--explain=*Shop::*", "--print-ir=No::such", "--dump-dir=/dev/null"];
    let outcome = |stdout, stderr| {
        let mut command = jitvm();
        command.args(options).arg("--dump-graphs=*Shop::tax").args(shop().command_line());
        limit_time(&mut command).stdout(stdout).stderr(stderr).output().unwrap()
    };
    for broken in [&full as &dyn Fn() -> Stdio, &closed] {
        assert!(outcome(broken(), broken()).status.success());
        let messages = String::from_utf8(outcome(broken(), Stdio::piped()).stderr).unwrap();
        assert_eq!(messages.matches("cannot write the compiler's log").count(), 1, "{messages}");
    }
}
