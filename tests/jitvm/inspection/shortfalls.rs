//! An option that shows nothing says why.

use super::{inspect, shop};
use crate::support::{jitvm, run};

#[track_caller]
fn check(options: &str, cause: &str, remedy: &str) {
    let message = inspect(options).stderr;
    assert!(message.lines().count() == 1 && message.contains(cause) && message.contains(remedy), "{message}");
}

#[test]
fn a_wrong_name_is_met_with_the_right_ones() {
    check("--print-ir=Shop::total", "--print-ir=Shop::total matched no method", "full name: shop.Shop.");
    check("--explain=shop.Shop::totl", "--explain=shop.Shop::totl matched no method", "tax, total");
    check("-XX:CompileCommand=print,shop.Shop::total(I)I", "the descriptor differs", "total([I)I");
    check("--print-ir=shop.Shop", "matched no method", "write shop.Shop::*.");
    check("--dump-graphs=Nowhere::*", "no such class was loaded", "with its package");
    check("-XX:+PrintAssembly -XX:CompileOnly=Item::*", "-XX:CompileOnly=Item::* matched no method", "Check its name");
}

#[test]
fn a_method_that_was_not_compiled_has_its_reason() {
    check("--print-ir=shop.Shop::rare", "never got hot, with 2 of 1500 calls", "--compile=shop.Shop::rare");
    check("--print-ir=shop.Shop::cold", "never ran", "--compile=shop.Shop::cold");
    check("--print-ir=shop.Shop::<init>", "never ran", "--compile='shop.Shop::<init>'");
    check("--print-ir=shop.Shop::foreign", "native or abstract", "another method");
    check("--print-ir=*::tax -XX:CompileCommand=exclude,*::tax", "may not be compiled", "CompileCommand");
    check("--print-ir=*::tax -Xint", "nothing is compiled", "-Xint");
    check("-XX:+PrintInlining -XX:CompileThreshold=100000000", "no method got hot", "CompileThreshold");
}

#[test]
fn a_method_that_was_only_inlined_names_its_caller() {
    let message = "shop.Shop::tax was only inlined, into shop.Shop::total";
    check("--compile=*::total --print-ir=shop.Shop::tax", message, "dontinline,shop.Shop::tax");
}

#[test]
fn compile_fails_without_a_method() {
    assert_eq!(inspect("--compile=shop.Shop::missing").status.code(), Some(1));
    check("--compile=shop.Shop::missing", "matched no method", "tax, total");
}

#[test]
fn a_request_that_is_met_gets_no_message() {
    let outcome = inspect("--print-ir=shop.Shop::*");
    assert!(outcome.stderr.is_empty() && outcome.stdout.contains("IR of shop.Shop::total"), "{outcome:?}");
}

/// With this threshold, everything that `main` calls is queued as it is called, far faster than it can be compiled.
#[test]
fn a_queued_compilation_is_finished_at_exit() {
    let outcome =
        run(jitvm().args(["-XX:CompileThreshold=1", "--print-ir=shop.Shop::rare"]).args(shop().command_line()));
    assert!(outcome.stdout.contains("IR of shop.Shop::rare"), "{outcome:?}");
}
