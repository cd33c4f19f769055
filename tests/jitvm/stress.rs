//! `--stress=deopt`, which must change nothing but the speed.

use crate::support::{Program, check, jitvm, run};

#[test]
fn core_programs_survive_both_kinds_of_stress() {
    for (seed, program) in Program::all_in("tests/programs/core").iter().enumerate() {
        check(program, &["-Xbatch", "--verify-ir", &format!("--stress=deopt:{seed}")]);
        check(program, &["--verify-ir", "--stress=gc,deopt"]);
    }
}

#[test]
fn stressed_code_is_compiled_once_and_kept() {
    let program = Program::from_source(
        "Kept",
        "public class Kept {
            static int get(int[] values) { return values[0]; }
            public static void main(String[] args) {
                int[] values = {3};
                int sum = 0;
                for (int i = 0; i < 500_000; i++) sum += get(values);
                System.out.println(sum);
            }
        }",
    );
    let options = ["-Xbatch", "-XX:+PrintCompilation", "-XX:CompileOnly=Kept::get", "--stress=deopt"];
    let log = run(jitvm().args(options).arg("--print-ir=Kept::get").args(program.command_line())).stdout;
    assert!(log.contains("Stress") && log.ends_with("1500000\n"), "{log}");
    assert_eq!(log.matches("Kept::get (4 bytes)").count(), 1, "{log}");
}
