//! The assembly listing, object files and the perf map.

use std::fs;
use std::process::{Command, Stdio};

use super::{dump, files, inspect, output, shop};
use crate::support::{jitvm, limit_time};

#[test]
fn the_listing_has_source_lines_and_call_targets() {
    let listing = inspect("-XX:CompileCommand=print,*::total -XX:CompileCommand=dontinline,*::tax").stdout;
    for part in ["Assembly of shop.Shop::total, ", "  ; Shop.rebate:6 < Shop.total:9\n", "; call shop.Shop::tax\n"] {
        assert!(listing.contains(part), "{part:?} in {listing}");
    }
    assert!(listing.contains("; guard: NullCheck\n") && listing.contains("; deoptimize: NullCheck\n"), "{listing}");
    assert!(!listing.contains("Assembly of shop.Shop::tax"), "{listing}");
}

#[test]
fn objdump_finds_the_instructions_of_the_listing() {
    let listing = inspect("--compile=shop.Shop::total -XX:+PrintAssembly").stdout;
    let offset = |text: &str| u32::from_str_radix(text, 16).ok();
    let listed: Vec<_> = listing.lines().filter_map(|line| offset(line.get(4..10)?.strip_prefix("0x")?)).collect();

    let folder = dump(&shop().class_file(), "shop.Shop::total", &["--dump-format=elf"]);
    let text = output(Command::new("objdump").args(["-d", "--no-show-raw-insn"]).args(files(&folder)));
    let (_, function) = text.split_once("<shop.Shop::total>:\n").unwrap();
    let found: Vec<_> = function.lines().map_while(|line| offset(line.split_once(':')?.0.trim())).collect();
    assert!(listed.len() > 20 && !function.contains("(bad)"), "{text}");
    assert_eq!(found, listed);
}

#[test]
fn the_perf_map_has_a_line_for_each_compilation() {
    let mut command = jitvm();
    command.args(["--perf-map", "--compile=shop.Shop::t*"]).arg(shop().class_file()).stdout(Stdio::null());
    let mut child = limit_time(&mut command).spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();

    let lines: Vec<Vec<_>> = map.lines().map(|line| line.split(' ').collect()).collect();
    assert_eq!(lines.iter().map(|line| line[2]).collect::<Vec<_>>(), ["shop.Shop::tax", "shop.Shop::total"]);
    let [first, second] = [0, 1].map(|line| [0, 1].map(|word| u64::from_str_radix(lines[line][word], 16).unwrap()));
    assert!(first[1] > 0 && first[0] + first[1] <= second[0], "{map}");
}
