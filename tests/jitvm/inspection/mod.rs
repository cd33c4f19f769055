//! The options that show what the JIT did.

mod bgv;
mod full_disk;
mod graphs;
mod machine_code;
mod shortfalls;
mod text;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Outcome, Program, jitvm, run};

/// Tests name its lines by number: `package` is on line 1.
const SHOP: &str = r#"package shop;
public class Shop {
    static class Item { int price; Item(int price) { this.price = price; } }
    static class Unused { static { System.out.println("initialized"); } static int twice(int x) { return 2 * x; } }
    static int tax(int price) { return price >> 3; }
    static synchronized int rebate(int price) { return tax(price) + 1; }
    static int total(int[] prices) {
        int sum = 0;
        for (int price : prices) sum += Math.abs(price) - rebate(price);
        return sum;
    }
    static int cold(int x) { return Unused.twice(new Item(x).price); }
    static int rare(int x) { return x + 7; }
    static native void foreign();
    public static void main(String[] args) {
        int[] prices = {3, 10, 25, 80};
        int sum = rare(1) + rare(2);
        for (int i = 0; i < 20_000; i++) sum += total(prices);
        System.out.println("sum " + sum);
    }
}
"#;

fn shop() -> Program {
    Program::from_source("shop.Shop", SHOP)
}

/// Runs the program with options that are separated by spaces.
fn inspect(options: &str) -> Outcome {
    run(jitvm().args(["-Xbatch", "-XX:CompileCommand=quiet"]).args(options.split(' ')).args(shop().command_line()))
}

/// The standard output of a command that must succeed without a complaint.
#[track_caller]
fn output(command: &mut Command) -> String {
    let outcome = run(command);
    assert!(outcome.status.success() && outcome.stderr.is_empty(), "{command:?}: {outcome:?}");
    outcome.stdout
}

/// Compiles and dumps the matching methods of a class file. Answers with the dump folder.
fn dump(class: &Path, pattern: &str, options: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut command = jitvm();
    output(
        command
            .args(["--compile", pattern, "--dump-graphs", pattern, "--dump-dir"])
            .arg(folder.path())
            .args(options)
            .arg(class),
    );
    folder
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

/// The files of the one compilation in a dump folder.
#[track_caller]
fn files(dump: &TempDir) -> Vec<PathBuf> {
    let [compilation] = &entries(dump.path())[..] else { panic!("{:?}", entries(dump.path())) };
    entries(compilation)
}

fn demo() -> PathBuf {
    Program::named("java-samples", "Demo").class_file()
}
