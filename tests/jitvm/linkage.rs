//! Reflection and call sites under a moving heap, and which sites the VM links itself.

use crate::support::{Program, check, jitvm, run};

const FOLDER: &str = "tests/programs/linkage";

/// The names of the hidden classes that a program loads, without their numbers.
pub fn hidden_classes(program: &Program) -> Vec<String> {
    let outcome = run(jitvm().args(["-Xint", "-Xshare:off", "-verbose:class"]).args(program.command_line()));
    assert!(outcome.status.success(), "{}", outcome.stderr);
    let names = outcome.stdout.lines().filter_map(|line| line.strip_prefix("[class,load] ")?.split_once("/0x"));
    names.map(|(name, _)| name.trim_end_matches(char::is_numeric).into()).collect()
}

#[test]
fn programs_behave_as_on_java_while_objects_move() {
    for program in Program::all_in(FOLDER) {
        check(&program, &["-Xint", "--stress=gc"]);
    }
}

#[test]
fn concatenation_needs_no_method_handles() {
    let classes = hidden_classes(&Program::named(FOLDER, "Concatenations"));
    assert!(classes.iter().any(|class| class == "java.lang.String$$Concat"));
    assert!(!classes.iter().any(|class| class.starts_with("java.lang.invoke.LambdaForm")), "{classes:?}");
}

#[test]
fn records_need_no_method_handles() {
    let classes = hidden_classes(&Program::named(FOLDER, "RecordMethods"));
    assert_eq!(classes.iter().filter(|class| *class == "RecordMethods$All$$Record").count(), 3);
    assert!(!classes.iter().any(|class| class.starts_with("java.lang.invoke.LambdaForm")), "{classes:?}");
}

#[test]
fn only_unusual_lambdas_need_method_handles() {
    let classes = hidden_classes(&Program::named(FOLDER, "LambdaShapes"));
    let direct = classes.iter().take_while(|class| !class.starts_with("java.lang.invoke.LambdaForm"));
    let remaining = classes[direct.count()..].iter().filter(|class| class.starts_with("LambdaShapes"));
    assert!(classes.len() > 100 && remaining.count() <= 5, "{classes:?}");
}

/// The classes take more than the room for metadata, and the program never asks for a collection.
#[test]
fn classes_can_be_loaded_and_dropped_for_ever() {
    check(
        &Program::named("tests/programs/runtime", "Unloading").with_arguments(&["2000"]),
        &["-Xbatch", "--verify-ir"],
    );
}
