//! What the docs quote is what jitvm prints.
//!
//! A `console` block begins with a command. Each of its other lines must be in the output, in that order, and `…` marks
//! where some are left out.

use std::fs;
use std::path::Path;

use crate::support::{Program, jitvm, run};

/// Takes out what changes from run to run or from build to build: a log's milliseconds, and offsets into the thread.
fn steady(line: &str) -> Vec<&str> {
    let is_timed = line.starts_with("   ") && line.trim_start().split(' ').next().unwrap().parse::<u32>().is_ok();
    line.split_whitespace().skip(is_timed.into()).filter(|word| !word.starts_with("[r15+")).collect()
}

#[test]
fn quoted_outputs_are_those_of_their_commands() {
    let folders = ["java-samples", "docs/examples"].map(|folder| Program::all_in(folder).remove(0).classes);
    let class_path = std::env::join_paths(folders).unwrap();
    for page in ["README.md", "docs/explain.md", "docs/inspecting.md", "docs/tour.md"] {
        let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
        let blocks: Vec<_> = text.split("```console\n$ jitvm ").skip(1).collect();
        assert!(!blocks.is_empty(), "{page} quotes nothing");
        for block in blocks {
            let (command, quoted) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
            let outcome = run(jitvm().env("CLASSPATH", &class_path).args(command.replace('\'', "").split(' ')));
            let output = outcome.stdout + &outcome.stderr;
            let mut lines = output.lines().map(steady);
            for line in quoted.lines().filter(|line| line.trim() != "…") {
                assert!(lines.any(|found| found == steady(line)), "{page}: {line}\njitvm {command} prints:\n{output}");
            }
        }
    }
}
