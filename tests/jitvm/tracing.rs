//! The compilation log and the commands that steer it.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Program, jitvm, limit_time, run};

#[test]
fn the_command_that_traces_graal_logs_until_ctrl_c() {
    let demo = Program::named("java-samples", "Demo");
    let line = "-XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI -XX:+UseJVMCICompiler -XX:-TieredCompilation \
                -XX:+PrintCompilation -XX:CompileOnly=Demo::workload -XX:CompileCommand=quiet Demo";
    let mut command = jitvm();
    command.current_dir(demo.classes).env_remove("CLASSPATH").args(line.split(' ')).stdout(Stdio::piped());
    let mut child = limit_time(&mut command).spawn().unwrap();
    let mut first = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first).unwrap();
    // SAFETY: the child has not been waited for, so the id is still its own.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGINT) };
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(first.ends_with(" Demo::workload (4 bytes)\n"), "{first}");
}

fn log(options: &[&str]) -> String {
    let source = "
        public class Pair {
            static int left(int x) { return x + 1; }
            static int right(int x) { return x - 1; }
            public static void main(String[] args) {
                for (int i = 0; i < 100_000; i++) { left(i); right(i); }
            }
        }
    ";
    let program = Program::from_source("Pair", source).with_options(options);
    let outcome = run(jitvm().args(["-Xbatch", "-XX:+PrintCompilation"]).args(program.command_line()));
    assert!(outcome.status.success(), "{outcome:?}");
    outcome.stdout
}

#[test]
fn commands_choose_what_is_compiled() {
    let compiled = |option| {
        let log = log(&[option]);
        ["Pair::left", "Pair::right"]
            .map(|method| log.lines().any(|line| line.ends_with(&format!("{method} (4 bytes)"))))
    };
    assert_eq!(compiled("-XX:CompileOnly=Pair"), [true, true]);
    assert_eq!(compiled("-XX:CompileCommand=compileonly,Pair::left"), [true, false]);
    assert_eq!(compiled("-XX:CompileCommand=exclude,Pair.left"), [false, true]);
    assert_eq!(compiled("-Xint"), [false, false]);
}

#[test]
fn commands_are_announced_unless_quiet() {
    let command = "-XX:CompileCommand=dontinline,Pair::left";
    assert!(log(&[command]).starts_with("CompileCommand: dontinline Pair.left bool dontinline = true\n"));
    assert!(!log(&["-XX:CompileCommand=quiet", command]).contains("CompileCommand"));
}
