use std::fs;
use std::path::Path;

use super::*;
use crate::classfile::testing::jdk_class;
use crate::jdk::options::Main;
use crate::jit::options::Mode;

fn command(line: &str, class_path: Option<&str>) -> Result<Command, Error> {
    command_in(line, &Vec::from_iter(class_path.map(|path| ("CLASSPATH", path))))
}

fn command_in(line: &str, environment: &[(&str, &str)]) -> Result<Command, Error> {
    let variable = |name: &str| environment.iter().find(|entry| entry.0 == name).map(|entry| entry.1.into());
    parser::parse(line.split_whitespace().map(Into::into).collect(), &variable)
}

#[track_caller]
fn launch_with(line: &str, class_path: Option<&str>) -> Launch {
    match command(line, class_path) {
        Ok(Command::Run(launch)) => *launch,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn launch(line: &str) -> Launch {
    launch_with(line, None)
}

#[track_caller]
fn check_error(line: &str, cause: &str, remedy: &str) {
    let error = command(line, None).unwrap_err();
    assert!(error.cause.contains(cause) && error.remedy.contains(remedy), "{error}");
}

fn write(folder: &Path, file: &str, bytes: &[u8]) -> String {
    let path = folder.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path.display().to_string()
}

#[test]
fn options_end_at_the_main_class() {
    let vm = launch("-Da=b=c -Dflag com/example/App -Xint --help").options;
    assert_eq!(vm.main, Some(Main::Class("com.example.App".into())));
    assert_eq!(vm.arguments, ["-Xint", "--help"]);
    assert_eq!(vm.properties, [("a".into(), "b=c".into()), ("flag".into(), String::new())]);
    assert_eq!(command("-Xint --help Demo", None), Ok(Command::Print(manual::help())));
    assert_eq!(launch("-version Demo").options.main, None);
    let vm = launch("-p mods -m app/a.B -Xint").options;
    assert_eq!((vm.property("jdk.module.main"), &*vm.class_path), (Some("app"), ""));
    assert_eq!((vm.main, vm.arguments), (Some(Main::Module("app/a.B".into())), vec!["-Xint".into()]));
}

#[test]
fn every_spelling_leads_to_its_own_option() {
    for option in options::all() {
        for spelling in option.spellings() {
            assert!(parser::find(spelling).is_some_and(|(found, _)| std::ptr::eq(found, option)), "{spelling}");
        }
    }
}

#[test]
fn the_program_is_told_of_the_options_that_another_vm_could_take() {
    let vm = launch("-cp lib -Xmx1g -p mods --add-opens a/b=c -XX:+UseG1GC -showversion -Da=b M x").options;
    assert_eq!(vm.vm_arguments, ["-Xmx1g", "--module-path=mods", "--add-opens=a/b=c", "-XX:+UseG1GC", "-Da=b"]);
}

#[test]
fn variables_come_before_and_after_the_command_line() {
    let environment =
        [("JAVA_TOOL_OPTIONS", "-Dv=1"), ("JDK_JAVA_OPTIONS", " -Dv='2 \\#' -cp x"), ("_JAVA_OPTIONS", "-Dv=4")];
    let Ok(Command::Run(launch)) = command_in("-Dv=3 M", &environment) else { panic!() };
    assert_eq!(Vec::from_iter(launch.options.properties.iter().map(|entry| &entry.1)), ["1", "2 \\#", "3", "4"]);
    assert_eq!((&*launch.options.class_path, &*launch.notices[0]), ("x", "Picked up JAVA_TOOL_OPTIONS: -Dv=1"));
    for options in ["Other", "-jar", "-m app", "--help"] {
        let error = command_in("M", &[("JDK_JAVA_OPTIONS", options)]).unwrap_err();
        assert_eq!(error.cause, "JDK_JAVA_OPTIONS says what to run");
    }
}

#[test]
fn the_flags_of_start_scripts_are_accepted_or_named() {
    let tuning = "-server -Xmn64m -Xverify:none -XX:+UseG1GC -XX:G1HeapRegionSize=4m -XX:MaxMetaspaceSize=1g -Xlog:disable \
                  -XX:-OmitStackTraceInFastThrow -XX:MaxInlineLevel=15 -XX:-PrintGCDetails -Xshare:auto -Xmx64g M";
    assert_eq!(launch(tuning).notices, [""; 0]);
    let notices = launch("-XX:+Fast -XX:+HeapDumpOnOutOfMemoryError -XX:+IgnoreUnrecognizedVMOptions M").notices;
    assert_eq!(notices, ["Warning: -XX:+HeapDumpOnOutOfMemoryError is ignored, as jitvm writes no heap dumps."]);
    check_error("-javaagent:a.jar M", "does not support Java agents (-javaagent:a.jar)", "Leave");
    check_error("-agentlib:jdwp=server=y M", "debuggers", "Leave");
}

#[test]
fn the_command_that_traces_graal_is_understood() {
    let jit = launch(
        "-XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI -XX:+UseJVMCICompiler -XX:-TieredCompilation \
         -XX:+PrintCompilation -XX:CompileOnly=Demo::workload -XX:CompileCommand=quiet Demo",
    )
    .jit;
    assert!(jit.print_compilation && jit.announcements().is_empty());
    assert!(jit.may_compile(b"Demo", b"workload", b"(II)I") && !jit.may_compile(b"Demo", b"main", b"()V"));
}

#[test]
fn compile_commands_combine() {
    let jit = launch("-XX:CompileOnly=A,B::f -XX:CompileCommand=exclude,A::x -XX:CompileCommand=dontinline,A.y M").jit;
    let verdict = |class: &str, method: &str| {
        [jit::Options::may_compile, jit::Options::may_inline]
            .map(|may| may(&jit, class.as_bytes(), method.as_bytes(), b"()V"))
    };
    assert_eq!([verdict("A", "f"), verdict("B", "f")], [[true, true]; 2]);
    assert_eq!([verdict("A", "x"), verdict("B", "g")], [[false, false]; 2]);
    assert_eq!(verdict("A", "y"), [true, false]);
    assert_eq!(jit.announcements()[2].to_string(), "CompileCommand: exclude A.x bool exclude = true");
}

#[test]
fn the_last_mode_wins() {
    let settings = |line| (launch(line).jit.mode, launch(line).jit.batch);
    assert_eq!(settings("-Xint -Xcomp M"), (Mode::Compile, true));
    assert_eq!(settings("-Xcomp -Xint M"), (Mode::Interpret, false));
    assert_eq!(settings("-XX:-BackgroundCompilation M"), (Mode::Mixed, true));
}

#[test]
fn values_are_attached_or_follow() {
    let Launch { options: vm, jit, .. } = launch(
        "--add-opens a/b=c --add-opens=d/e=f --dump-graphs=A::* --dump-dir out --stress=gc,deopt:7 \
         --disable-phase=peel,hoist -Xmx2G -Xms0 -Xss512k -XX:CompileThreshold=5 M",
    );
    assert_eq!(vm.properties[1], ("jdk.module.addopens.1".into(), "d/e=f".into()));
    assert_eq!(
        (vm.max_heap, vm.initial_heap, vm.stack_size, vm.stress_gc),
        (Some(2 << 30), None, Some(512 << 10), true)
    );
    assert!(jit.dump_graphs[0].matches(b"A", b"f", b"()V") && jit.dump_dir == Path::new("out"));
    assert_eq!((jit.stress_deopt, jit.threshold), (Some(7), Some(5)));
    assert_eq!(jit.disabled_phases, ["peel", "hoist"]);
    assert_eq!(launch("--save-snapshot=vm").options.main, None);
}

#[test]
fn the_most_specific_assertion_setting_wins() {
    let assertions = launch("-ea:a.b.C -da:a.b... -ea:a... -ea:... -ea:x.Y -da:x.Y -esa M").options.assertions;
    let enabled = |class| assertions.are_enabled(class, false);
    assert_eq!(["a.b.C", "a.D", "a.bb.E", "Top"].map(enabled), [true; 4]);
    assert_eq!(["a.b.D", "a.b.c.D", "ab.C", "x.Y"].map(enabled), [false; 4]);
    assert!(assertions.are_enabled("java.util.List", true));
}

#[test]
fn the_class_path_comes_from_the_jar_the_option_or_the_environment() {
    let scratch = tempfile::tempdir().unwrap();
    let [b, a, _] = ["b.jar", "a.JAR", "c.txt"].map(|file| write(scratch.path(), file, b""));
    let class_path = |line: &str| launch_with(line, Some("env")).options.class_path;
    assert_eq!(launch("M").options.class_path, ".");
    assert_eq!(class_path("M"), "env");
    assert_eq!(class_path(&format!("-cp x:{}/*:none/* M", scratch.path().display())), format!("x:{a}:{b}:none/*"));
    assert_eq!(class_path(&format!("-cp x -jar -Xint {b}")), b);
}

#[test]
fn a_class_file_gives_its_name_and_root() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    let file = write(&root, "java/util/List.class", jdk_class("java/util/List"));
    for file in [file.clone(), file.replace("util/", "util/../util/")] {
        let vm = launch(&format!("-cp lib {file}")).options;
        assert_eq!(vm.main, Some(Main::Class("java.util.List".into())));
        assert_eq!(vm.class_path, format!("{}:lib", root.display()));
    }
}

#[test]
fn a_wrong_file_gets_its_cause_and_remedy() {
    let scratch = tempfile::tempdir().unwrap();
    let file = |name, bytes: &[u8]| write(scratch.path(), name, bytes);
    let list = jdk_class("java/util/List");
    check_error("None.class", "cannot read None.class", "javac");
    check_error(&file("Text.class", b"class Text {}"), "is not a class file", "javac");
    check_error(&file("Cut.class", &list[..100]), "is damaged: truncated", "javac");
    check_error(&file("New.class", b"\xca\xfe\xba\xbe\0\0\0\x41"), "compiled for Java 21", "--release 17");
    check_error(&file("util/List.class", list), "must end in java/util/List.class", "javac -d");
    check_error(&file("a:b/java/util/List.class", list), "has a colon", "jitvm java.util.List");
    check_error(&file("app.jar", b""), "is a jar", "-jar");
    check_error("-jar none.jar", "cannot read the jar none.jar", "path");
    check_error("@options", "cannot read the argument file options", "path");
}

#[test]
fn a_wrong_option_gets_its_cause_and_remedy() {
    for option in ["--fast", "--fast=1", "-cp=x", "-XX:+Fast", "-XX:Fast=1", "-XX:Fast", "-Xfast"] {
        check_error(&format!("{option} M"), &format!("unknown option {option}"), "--help");
    }
    check_error("", "no class to run", "--help");
    check_error("-jar", "no jar to run", "--help");
    check_error("-cp", "-cp needs a value", "--help");
    check_error("-Xmx1q M", "invalid option -Xmx1q", "64m");
    check_error("-Xmx99999999999t M", "invalid option", "64m");
    check_error("-Xmx1m M", "invalid option -Xmx1m", "from 2m to");
    check_error("-Xss1k M", "invalid option -Xss1k", "from 136k to 1g");
    check_error("-Xms2g -Xmx1g M", "initial heap", "-Xms");
    check_error("-XX:CompileThreshold=-1 M", "invalid option", "whole number");
    check_error("-XX:CompileCommand=ignore,A::b M", "invalid option", "exclude, compileonly, dontinline");
    check_error("-XX:CompileCommand=exclude M", "is not a method pattern", "Demo::workload");
    check_error("--stress heat M", "invalid option --stress heat", "deopt");
    check_error("--disable-phase=peel,parse M", "invalid option --disable-phase=peel,parse", "are inline, ");
    check_error("--print-ir=A --dump-phases=parsing M", "invalid option --dump-phases=parsing", "are parse, inline, ");
    check_error("--dump-graphs=A --dump-format=png M", "invalid option --dump-format=png", "dot, svg, bgv, elf");
    check_error("--dump-format=svg M", "--dump-format has no methods", "--dump-graphs=PATTERN");
    check_error("-Xint --compile=A M", "--compile needs the JIT", "-Xint");
    check_error("--dump-dir= M", "invalid option --dump-dir=", "value");
}
