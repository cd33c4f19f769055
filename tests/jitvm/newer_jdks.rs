//! What JDK 17 does not have. `make test` runs these on a newer JDK.

use jitvm::jdk::Jdk;

use crate::linkage::hidden_classes;
use crate::support::{Program, check, jitvm, run};

const FOLDER: &str = "tests/programs/jdk21";

/// JDK 21 has the feature that the source uses only as a preview.
fn using_feature_of_25(name: &str, source: &str) -> Vec<String> {
    let file = format!("{}/{name}.java", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&file, source).unwrap();
    let is_preview = Jdk::locate().unwrap().feature_version == 21;
    let options = ["--enable-preview", "--source", "21"].into_iter().filter(|_| is_preview);
    options.map(Into::into).chain([file]).collect()
}

#[test]
#[ignore = "needs JDK 21 or 25"]
fn programs_behave_as_on_java() {
    for program in Program::all_in(FOLDER) {
        check(&program, &["-Xint", "--stress=gc"]);
        check(&program, &["-Xbatch", "-XX:CompileThreshold=500", "--verify-ir"]);
    }
}

#[test]
#[ignore = "needs JDK 21 or 25"]
fn switches_need_no_method_handles() {
    let classes = hidden_classes(&Program::named(FOLDER, "PatternSwitches"));
    assert!(classes.iter().filter(|class| *class == "PatternSwitches$$Switch").count() >= 6);
    assert!(!classes.iter().any(|class| class.starts_with("java.lang.invoke.LambdaForm")), "{classes:?}");
}

#[test]
#[ignore = "needs JDK 21 or 25"]
fn an_instance_main_has_native_memory() {
    let source = "import java.lang.foreign.*;
        void main() {
            try (Arena arena = Arena.ofShared()) {
                MemorySegment segment = arena.allocate(16, 8);
                segment.set(ValueLayout.JAVA_LONG, 8, 42);
                System.out.println(segment.get(ValueLayout.JAVA_BYTE, 8));
            }
        }";
    let outcome = run(jitvm().args(using_feature_of_25("Foreign", source)));
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(0), "42\n"), "{}", outcome.stderr);
}

#[test]
#[ignore = "needs JDK 25"]
fn c_is_called_and_calls_back_as_on_java() {
    // JDK 21 has the API only as a preview, with other names.
    if Jdk::locate().unwrap().feature_version == 21 {
        return;
    }
    let program = Program::from_source("ForeignCalls", include_str!("../applications/ForeignCalls.java"));
    for options in [&["-Xint", "--stress=gc"][..], &["-Xbatch", "-XX:CompileThreshold=500", "--verify-ir"]] {
        assert!(check(&program, options).status.success());
    }
}

#[test]
#[ignore = "needs JDK 21 or 25"]
fn the_vector_api_and_the_scheduler_of_virtual_threads_start_quietly() {
    let source = r#"import jdk.incubator.vector.*;
        void main() throws Exception {
            Class.forName("java.lang.VirtualThread");
            FloatVector ones = FloatVector.broadcast(FloatVector.SPECIES_PREFERRED, 1);
            System.out.println(ones.add(ones).pow(3).reduceLanes(VectorOperators.ADD) / ones.length());
        }"#;
    let outcome = run(jitvm().arg("--add-modules=jdk.incubator.vector").args(using_feature_of_25("Lanes", source)));
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(0), "8.0\n"), "{}", outcome.stderr);
    assert!(!outcome.stderr.contains("Exception"), "{}", outcome.stderr);
}
