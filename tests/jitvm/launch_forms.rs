//! Each way to name a program and its options, which must have the outcome that it has on `java`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::{Outcome, Program, jdk_tool, jitvm, run};

const MAIN: &str = "Main-Class: Launched\n";

/// A working directory with the class `Launched` in its folder `classes`.
struct Folder {
    scratch: TempDir,
    class: Vec<u8>,
}

impl Folder {
    fn new() -> Folder {
        let class = fs::read(Program::named("tests/programs/launcher", "Launched").class_file()).unwrap();
        let folder = Folder { scratch: tempfile::tempdir().unwrap(), class };
        folder.write("classes/Launched.class", &folder.class);
        folder
    }

    fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.scratch.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// The class is in it unless the manifest says where else it is.
    fn jar(&self, file: &str, manifest: &str, resources: &[(&str, &str)]) -> PathBuf {
        let path = self.write(file, "");
        let mut jar = ZipWriter::new(File::create(&path).unwrap());
        let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        let class = (!manifest.contains("Class-Path")).then_some(("Launched.class", &self.class[..]));
        let texts = [("META-INF/MANIFEST.MF", manifest)].into_iter().chain(resources.iter().copied());
        for (name, contents) in texts.map(|(name, text)| (name, text.as_bytes())).chain(class) {
            jar.start_file(name, options).unwrap();
            jar.write_all(contents).unwrap();
        }
        jar.finish().unwrap();
        path
    }

    #[track_caller]
    fn compare(&self, arguments: &[&str], prepare: impl Fn(&mut Command) -> &mut Command) -> Outcome {
        let [ours, theirs] = [jitvm(), jdk_tool("java")]
            .map(|mut vm| run(prepare(vm.current_dir(&self.scratch).env("LC_ALL", "C.UTF-8").args(arguments))));
        assert_eq!(ours.difference(&theirs), None, "{arguments:?}: {}", ours.stderr);
        ours
    }

    /// Runs a shell's command, in which `$0` is the VM, and answers whether it succeeds.
    #[track_caller]
    fn compare_in_shell(&self, command: &str) -> bool {
        let [ours, theirs] = [jitvm(), jdk_tool("java")].map(|vm| {
            let mut shell = Command::new("sh");
            shell.envs(vm.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("LC_ALL", "C.UTF-8");
            run(shell.current_dir(&self.scratch).args(["-c", command]).arg(vm.get_program()))
        });
        assert_eq!(ours.difference(&theirs), None, "{command}: {}", ours.stderr);
        ours.status.success()
    }

    #[track_caller]
    fn check_with(&self, variable: (&str, &str), arguments: &[&str]) {
        assert!(self.compare(arguments, |vm| vm.envs([variable])).status.success(), "{arguments:?}");
    }

    #[track_caller]
    fn check(&self, arguments: &[&str]) {
        assert!(self.compare(arguments, |vm| vm).status.success(), "{arguments:?}");
    }
}

#[test]
fn a_manifest_gives_the_class_path_and_opens_packages() {
    let folder = Folder::new();
    folder.jar("lib/library.jar", "", &[]);
    let jar =
        folder.jar("app.jar", &format!("{MAIN}Class-Path: lib/library.jar\nAdd-Opens: java.base/java.lang\n"), &[]);
    std::os::unix::fs::symlink(jar, folder.scratch.path().join("classes/link.jar")).unwrap();
    folder.check(&["-jar", "app.jar"]);
    folder.check(&["-jar", "classes/link.jar"]);
}

#[test]
fn a_jar_may_be_multi_release_zip64_or_behind_a_script() {
    let folder = Folder::new();
    let editions =
        [("edition.txt", "8"), ("META-INF/versions/11/edition.txt", "11"), ("META-INF/versions/99/edition.txt", "99")];
    let jar = folder.jar("editions.jar", &format!("{MAIN}Multi-Release: true\n"), &editions);
    folder.write("script", [&b"#!/bin/sh\nexec java -jar $0\n"[..], &fs::read(jar).unwrap()].concat());
    let names = Vec::from_iter((0..=u16::MAX).map(|number| number.to_string()));
    folder.jar("large.jar", MAIN, &Vec::from_iter(names.iter().map(|name| (name.as_str(), ""))));
    ["editions.jar", "script", "large.jar"].iter().for_each(|jar| folder.check(&["-jar", jar]));
}

#[test]
fn paths_and_arguments_may_have_any_letters() {
    let folder = Folder::new();
    folder.jar("é d/a b.jar", MAIN, &[]);
    folder.check(&["-Dgreeting=é", "-jar", "é d/a b.jar", "ü 😀", "", "*", "@none"]);
    folder.check(&["-cp", "é d/*", "Launched"]);
    folder.jar("100%20#1/a.jar", MAIN, &[]);
    folder.check(&["-jar", "100%20#1/a.jar"]);
    folder.check_with(("LC_ALL", "POSIX"), &["-cp", "classes", "Launched", "é"]);
}

#[test]
fn bytes_need_not_be_text() {
    let command = r#"odd=$(printf '\351'); TZ=$odd JITVM_CACHE_DIR=$PWD/$odd "$0" -cp classes Launched "a$odd""#;
    assert!(Folder::new().compare_in_shell(command));
}

#[test]
fn a_manifest_may_be_as_an_editor_saves_it() {
    let folder = Folder::new();
    for manifest in [
        "Main-Class: Launched\r\n",
        "main-class: Laun\n ched  \n",
        "Main-Class: Launched",
        "\u{feff}Main-Class: Launched\n",
    ] {
        folder.jar("app.jar", manifest, &[]);
        folder.compare(&["-jar", "app.jar"], |vm| vm);
    }
}

#[test]
fn the_standard_streams_may_be_closed_or_full() {
    let folder = Folder::new();
    for redirection in ["<&-", ">&- 2>&-", ">/dev/full"] {
        assert!(folder.compare_in_shell(&format!(r#""$0" -cp classes Launched {redirection}"#)));
    }
    for mistake in ["Absent", "-Xunknown"] {
        assert!(!folder.compare_in_shell(&format!(r#"exec "$0" {mistake} 2>/dev/full"#)));
    }
}

#[test]
fn options_come_from_files_and_variables() {
    let folder = Folder::new();
    folder.write("options", "-cp\r\nclasses # the folder\r\n\"-Dgreeting=a b\"\r\nLaunched\r\nfirst\r\n");
    folder.check(&["@options", "second"]);
    folder.check_with(("CLASSPATH", "classes"), &["Launched"]);
    for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        let options = "-Dgreeting='from outside' --add-opens=java.base/java.lang=ALL-UNNAMED";
        folder.check_with((variable, options), &["-Dgreeting=inside", "-cp", "classes", "Launched"]);
    }
}

#[test]
fn a_source_file_and_a_module_run() {
    let folder = Folder::new();
    folder.write("src/module-info.java", "module app {}");
    let source = "package app; public class Main { public static void main(String[] args) {
        System.out.println(Main.class.getModule().getName() + args[0]); } }";
    folder.write("src/app/Main.java", source);
    folder.write("app/Main.java", source);
    folder.check(&["app/Main.java", "source"]);

    let javac = [
        "-m",
        "jdk.compiler/com.sun.tools.javac.Main",
        "-d",
        "modules/app",
        "src/module-info.java",
        "src/app/Main.java",
    ];
    assert!(run(jitvm().current_dir(&folder.scratch).args(javac)).status.success());
    folder.check(&["-p", "modules", "-m", "app/app.Main", "module"]);
    folder.check(&["-p", "modules", "--validate-modules"]);
    folder.write("modules/broken.jar", "no archive");
    assert!(!run(jitvm().current_dir(&folder.scratch).args(["-p", "modules", "--validate-modules"])).status.success());
}

#[test]
fn the_limit_on_open_files_is_raised() {
    use std::os::unix::process::CommandExt;
    let lower = || {
        // SAFETY: the pointer is valid.
        unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 256, rlim_max: 1000 }) };
        Ok(())
    };
    // SAFETY: `setrlimit` is a plain system call.
    let outcome = Folder::new().compare(&["-cp", "classes", "Launched"], |vm| unsafe { vm.pre_exec(lower) });
    assert!(outcome.stdout.contains("open files") && !outcome.stdout.contains(" 256 "), "{outcome:?}");
}

#[test]
fn jshell_evaluates_in_the_same_vm() {
    let folder = Folder::new();
    folder.write("script.jsh", "record Point(int x) {}\nSystem.out.println(new Point(6 * 7))\n/exit 3\n");
    let tool = ["-Duser.home=.", "-m", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider"];
    let outcome = run(jitvm().current_dir(&folder.scratch).args(tool).args(["--execution", "local", "script.jsh"]));
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(3), "Point[x=42]\n"), "{}", outcome.stderr);
}
