//! `--compile`, `--print-ir`, `-XX:+PrintInlining` and `-XX:+CITime`.

use super::{demo, inspect, output, shop};
use crate::support::jitvm;

#[test]
fn the_scheduled_graph_is_printed() {
    let text = output(jitvm().args(["--compile=Demo::workload", "--print-ir=Demo::workload"]).arg(demo()));
    let graph = "B0:\n  Start\n  v0 = P(0)\n  v1 = P(1)\n  v2 = P(2)\n  v3 = + v1 v2\n  Return v3\n";
    assert_eq!(text, format!("IR of Demo::workload after schedule:\n{graph}\n"));
}

#[test]
fn graphs_are_printed_after_the_chosen_phases() {
    let text = inspect("--compile=shop.Shop::total --print-ir=*::total --dump-phases=lower,parse").stdout;
    let headings: Vec<_> = text.lines().filter(|line| line.starts_with("IR of")).collect();
    assert_eq!(headings, ["IR of shop.Shop::total after parse:", "IR of shop.Shop::total after lower:"]);
    let (parsed, lowered) = text.split_once(headings[1]).unwrap();
    assert!(parsed.contains("ArrayLength") && !lowered.contains("ArrayLength"), "{text}");
}

#[test]
fn compile_resolves_symbols_and_runs_none_of_the_program() {
    let text = inspect("--compile=shop.Shop::cold --print-ir=*::cold").stdout;
    assert!(text.contains("Runtime InitializeClass") && text.contains("Return") && !text.contains("Deopt"), "{text}");
    assert!(!text.contains("initialized") && !text.contains("sum"), "{text}");
}

#[test]
fn compile_alone_logs_the_methods_of_any_class() {
    let patterns = ["--compile=*Item::<init>", "--compile=java.util.BitSet::cardinality"];
    let log = output(jitvm().args(patterns).arg(shop().class_file()));
    let methods: Vec<_> = log.lines().filter_map(|line| line.split(' ').find(|word| word.contains("::"))).collect();
    assert_eq!(methods, ["shop.Shop$Item::<init>", "java.util.BitSet::cardinality"]);
}

#[test]
fn the_inlining_tree_has_hotspots_columns() {
    let tree = |options: &str| {
        let log = inspect(&format!("--compile=shop.Shop::total -XX:+PrintInlining{options}")).stdout;
        assert!(log.lines().next().unwrap().ends_with(" shop.Shop::total (44 bytes)"), "{log}");
        log.lines().skip(1).map(String::from).collect::<Vec<_>>()
    };
    let inlined = tree("");
    assert_eq!(inlined.len(), 3, "{inlined:#?}");
    assert_eq!(inlined[0], format!("{:30}@ 25   java.lang.Math::abs (11 bytes)   (intrinsic)", ""));
    assert!(inlined[1].starts_with(&format!("{:14}{:16}@ 30   shop.Shop::rebate (7 bytes)   inline (", "", "s")));
    assert!(inlined[2].starts_with(&format!("{:32}@ 1   shop.Shop::tax (4 bytes)   inline (", "")));

    let refused = tree(" -XX:CompileCommand=dontinline,*::rebate");
    assert!(refused.len() == 2 && refused[1].ends_with("(7 bytes)   disallowed by CompileCommand"), "{refused:#?}");
}

#[test]
fn times_are_summed_by_phase() {
    let text = inspect("--compile=shop.Shop::t* -XX:+CITime").stdout;
    assert!(text.contains("\n  generate-code ") && text.contains("compilations: 2, of which 0"), "{text}");
}
