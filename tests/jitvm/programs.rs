//! Whole programs, which must print what they print on `java` and exit as they do there.

use crate::support::{Program, check};

/// A module for the folder, in it one for each program, and in that a test for each mode.
macro_rules! suite {
    ($folder:ident: $($program:ident)+) => {
        mod $folder {
            use super::*;

            const FOLDER: &str = concat!("tests/programs/", stringify!($folder));

            #[test]
            fn lists_every_program() {
                let mut listed = [$(class_name(stringify!($program))),+];
                listed.sort();
                assert_eq!(Program::all_in(FOLDER).into_iter().map(|program| program.name).collect::<Vec<_>>(), listed);
            }

            $(mod $program {
                use super::*;

                mode!($program, mixed, ["--verify-ir"]);
                mode!($program, xint, ["-Xint"]);
                mode!($program, xbatch, ["-Xbatch", "--verify-ir"]);
                mode!($program, xcomp, ["-Xcomp", "--verify-ir"]);
                mode!($program, stress_gc, ["--stress=gc"]);
            })+
        }
    };
}

macro_rules! mode {
    ($program:ident, $name:ident, $options:expr) => {
        #[test]
        fn $name() {
            check(&Program::named(FOLDER, &class_name(stringify!($program))), &$options);
        }
    };
}

/// `nested_osr` names the class `NestedOsr`.
fn class_name(module: &str) -> String {
    module.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

suite! { core:
    array_type_checks
    class_init_order
    constant_divisors
    fields_in_loops
    float_specials
    folded_streams
    fresh_objects
    inlined_exceptions
    instruction_forms
    integer_edges
    interface_dispatch
    intrinsic_edges
    late_subclass
    library_routines
    loop_limits
    memory_aliasing
    moving_references
    nested_locks
    nested_osr
    overlapping_arrays
    partial_loop_effects
    phis_and_pressure
    stack_overflow_recovery
    switch_shapes
    virtual_object_deopt
}

suite! { library:
    big_arithmetic
    dates_and_zones
    files_and_charsets
    format_and_regex
    library_habits
    management_beans
    modern_language
    services_and_loopback
    stream_pipelines
    unsafe_access
    zip_digest_serial
}

suite! { runtime:
    concurrent_toolkit
    finalizers
    late_properties
    memory_model
    monitor_protocol
    out_of_memory_recovery
    reference_kinds
    spinning_safepoints
    uncaught_then_hooks
    unloading
    unrolled_spin
}

suite! { linkage:
    bootstraps
    concatenations
    lambda_shapes
    null_messages
    record_methods
    reflected_members
    stack_walks
}

suite! { startup:
    access_log
    hello
    payroll
    timesheet
}

#[test]
fn code_for_the_baseline_processor_computes_the_same() {
    for name in ["InstructionForms", "FloatSpecials", "IntegerEdges", "PhisAndPressure"] {
        check(&Program::named("tests/programs/core", name), &["-Xbatch", "--verify-ir", "--baseline-cpu"]);
    }
}

/// With `-Xcomp`, most of the time would go to compiling the security providers.
#[test]
fn routines_compute_what_the_methods_do() {
    let program = Program::named("tests/programs/routines", "ReplacedMethods");
    check(&program, &["-Xint"]);
    check(&program, &["-Xbatch", "-XX:CompileThreshold=100", "--verify-ir", "--stress=gc"]);
}

#[test]
fn benchmarks_have_the_checksums_of_java() {
    for program in Program::all_in("benches/programs") {
        check(&program.with_arguments(&["3", "2"]), &["--verify-ir"]);
    }
}
