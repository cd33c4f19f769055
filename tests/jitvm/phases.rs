//! For each optimization, the IR of a method where it fires and of one where it must not.
//!
//! The programs and their snapshots are in `tests/phases`. `UPDATE_EXPECT=1` rewrites the snapshots.

use expect_test::expect_file;
use jitvm::heap::address_space::METADATA;

use crate::support::{Program, jitvm, run};

/// Which of a class's multipliers an interface check reads depends on the interface's address.
const MULTIPLIER_OFFSETS: std::ops::Range<u32> = 64..128;

/// The text of the last compilation of `fires` and of `mustNot`, once the high-level phases are done.
fn ir(class: &str, options: &[&str]) -> [String; 2] {
    let program = Program::named("tests/phases", class);
    let mut command = jitvm();
    command.args(["-Xbatch", "--verify-ir", "-XX:CompileCommand=quiet", "--dump-phases=lower", "-XX:UseAVX=2"]);
    command.args(["-XX:CompileThreshold=1000", &format!("-XX:CompileCommand=exclude,{class}::main")]);
    // Many of these programs store in a branch only so that it stays.
    command.args((class != "ConditionalStores").then_some("--disable-phase=conditional-stores"));
    let outcome = run(command.arg(format!("--print-ir={class}::*")).args(options).args(program.command_line()));
    assert!(outcome.status.success(), "{}", outcome.stderr);
    ["fires", "mustNot"].map(|method| {
        let heading = format!("{class}::{method} after");
        let graphs = outcome.stdout.split("IR of ").filter_map(|graph| graph.split_once('\n'));
        without_addresses(
            graphs.filter(|(title, _)| title.contains(&heading)).last().expect("the method is compiled").1.trim(),
        )
    })
}

/// Classes and methods are constants with the value of their address, which depends on what was loaded before.
fn without_addresses(ir: &str) -> String {
    let is_address = |word: &str| word.starts_with("0x") || word.parse().is_ok_and(|value| METADATA.contains(&value));
    let ir = MULTIPLIER_OFFSETS.fold(ir.to_owned(), |ir, at| ir.replace(&format!("Read int +{at} "), "Read int +… "));
    let words = ir.split_inclusive(['(', ')', '+']);
    words.map(|word| if word.strip_suffix(')').is_some_and(is_address) { "…)" } else { word }).collect()
}

fn check_snapshot(class: &str, options: &[&str]) -> [String; 2] {
    let [fires, must_not] = ir(class, options);
    let file = format!("{}/tests/phases/{class}.ir", env!("CARGO_MANIFEST_DIR"));
    expect_file![file].assert_eq(&format!("# fires\n{fires}\n\n# mustNot\n{must_not}\n"));
    [fires, must_not]
}

/// Also checks that it is this phase that changes the first method, and that it leaves the second alone.
fn check(class: &str, phase: &str, others_disabled: &str) -> String {
    let disable = |phases: &str| format!("--disable-phase={phases}");
    let [fires, must_not] = check_snapshot(class, &[&disable(others_disabled)]);
    let without = ir(class, &[&disable(others_disabled), &disable(phase)]);
    assert_ne!(fires, without[0], "{phase} did nothing");
    assert_eq!(must_not, without[1], "{phase} fired where it must not");
    fires
}

macro_rules! phases {
    ($($test:ident: $class:literal, $phase:literal;)*) => {$(
        #[test]
        fn $test() {
            // These two would bury what the others did, and vectors depend on the processor.
            check($class, $phase, "vectorize,partial-unroll");
        }
    )*};
}

phases! {
    inlining: "Inline", "inline";
    jump_threading: "JumpThreading", "jump-threading";
    threading_of_outcomes: "ThreadedOutcomes", "jump-threading";
    tail_duplication: "TailDuplication", "tail-duplication";
    read_elimination: "ReadElimination", "read-elimination";
    conditional_elimination: "ConditionalElimination", "conditional-elimination";
    virtual_objects_in_loops: "VirtualLoops", "escape-analysis";
    dead_stores: "DeadStores", "dead-stores";
    lock_coarsening: "LockCoarsening", "lock-coarsening";
    short_copies: "ShortCopies", "short-copies";
    hoisting: "Hoist", "hoist";
    range_check_elimination: "RangeCheckElimination", "range-check-elimination";
    full_unrolling: "FullUnroll", "full-unroll";
    unswitching: "Unswitch", "unswitch";
    peeling: "Peel", "peel";
    recurrences: "Recurrences", "shorten-recurrences";
    strength_reduction: "StrengthReduction", "strength-reduction";
    merged_checks: "MergeChecks", "merge-checks";
    conditional_moves: "ConditionalMoves", "conditional-moves";
    allocation_merging: "AllocationMerging", "allocation-merging";
    conditional_stores: "ConditionalStores", "conditional-stores";
    barrier_elimination: "BarrierElimination", "barrier-elimination";
}

#[test]
fn partial_unrolling() {
    check("PartialUnroll", "partial-unroll", "vectorize");
}

#[test]
fn vectorization() {
    if is_x86_feature_detected!("avx2") {
        check("Vectorize", "vectorize", "partial-unroll");
    } else {
        assert_eq!(ir("Vectorize", &[]), ir("Vectorize", &["--disable-phase=vectorize"]));
    }
}

#[test]
fn a_lock_that_the_caller_holds_is_not_taken_again() {
    assert_eq!(ir("NestedLocks", &[]).map(|ir| ir.matches("MonitorEnter").count()), [1, 2]);
}

/// How often this text is in the IR of each method, without the phases that copy inner loops.
fn counts(class: &str, text: &str) -> [usize; 2] {
    ir(class, &["--disable-phase=vectorize,partial-unroll"]).map(|ir| ir.matches(text).count())
}

#[test]
fn signed_index_checks() {
    assert_eq!(counts("SignedIndexChecks", "Unreached"), [0, 1]);
}

#[test]
fn polls_of_short_loops() {
    assert_eq!(counts("ShortLoops", "Safepoint"), [0, 2]);
}

#[test]
fn the_direction_of_a_search() {
    assert_eq!(counts("Searches", "If ("), [1, 2]);
}

#[test]
fn counters_that_meet() {
    assert_eq!(counts("MeetingCounters", "BoundsCheck"), [0, 2]);
}

#[test]
fn loads_in_the_arms_of_a_branch() {
    assert_eq!(counts("LoadsInArms", "StoreIndexed"), [1, 2]);
}

#[test]
fn unroll_and_jam() {
    assert_eq!(counts("UnrollAndJam", "LoadIndexed"), [5, 1]);
    assert_eq!(counts("SumsInPlace", "StoreIndexed"), [5, 1]);
}

#[test]
fn an_optional_that_meets_the_empty_one_is_not_made() {
    assert_eq!(counts("TailDuplication", "= New"), [0, 1]);
}

#[test]
fn a_stream_becomes_a_loop() {
    assert_eq!(counts("Streams", "= New").map(|count| count > 0), [false, true]);
    assert_eq!(counts("Streams", "Call").map(|count| count > 0), [false, true]);
}

#[test]
fn folding() {
    check_snapshot("Folding", &[]);
}

#[test]
fn an_exception_that_is_caught_and_ignored_is_not_made() {
    assert_eq!(ir("UnusedException", &[]).map(|ir| ir.contains("NewIndexException")), [false, true]);
}

#[test]
fn path_duplication() {
    let branches =
        check_snapshot("PathDuplication", &["--disable-phase=conditional-moves"]).map(|ir| ir.matches("If ").count());
    assert_eq!(branches, [1, 2]);
}

#[test]
fn an_object_that_escapes_on_a_rare_path_is_allocated_only_there() {
    let ir = check("EscapeAnalysis", "escape-analysis", "vectorize");
    let allocating: Vec<&str> = ir.split("\nB").filter(|block| block.contains("= New")).collect();
    let [block] = allocating[..] else { panic!("not one allocation in\n{ir}") };
    assert!(block.contains("EscapeAnalysis.kept") && !block.contains("Start") && !block.contains("Return"), "{ir}");
}
