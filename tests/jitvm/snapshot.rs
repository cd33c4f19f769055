//! A run from a snapshot must be like one that boots the JDK.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::launcher::assert_refused;
use crate::support::{Outcome, Program, check, jitvm, run};

fn save(folder: &Path) -> PathBuf {
    let file = folder.join("saved");
    let outcome = run(jitvm().current_dir(folder).args(["-Dleft.behind=1", "--save-snapshot"]).arg(&file));
    assert!(outcome.status.success(), "{}", outcome.stderr);
    file
}

fn hello() -> Program {
    Program::named("tests/programs/startup", "Hello")
}

fn snapshots_in(cache: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(cache).into_iter().flatten().map(|file| file.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "snapshot")).collect()
}

#[test]
fn a_new_process_runs_programs_from_a_saved_vm() {
    let scratch = tempfile::tempdir().unwrap();
    let option = format!("--snapshot={}", save(scratch.path()).display());
    let log = run(jitvm().args([&option, "-verbose:class"]).args(hello().command_line())).stdout;
    assert!(log.contains("Hello, world!") && log.contains("] Hello ") && !log.contains("java.lang.System"), "{log}");
    for program in Program::all_in("tests/programs/startup") {
        check(&program, &[&option]);
        check(&program, &[&option, "--stress=gc"]);
    }
}

#[test]
fn a_wrong_or_damaged_snapshot_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let file = save(scratch.path());
    let attempt =
        |options: &[&str]| run(jitvm().arg("--snapshot").arg(&file).args(options).args(hello().command_line()));
    assert_refused(&attempt(&["-Dfile.encoding=ISO-8859-1"]), "another set of -D", "--save-snapshot");
    assert_refused(&attempt(&["-Djava.security.manager"]), "-Djava.security.manager", "Leave out");
    assert_refused(&attempt(&["-Xmx4m"]), "too small", "-Xmx");

    let good = fs::read(&file).unwrap();
    let flipped = |index: usize| [&good[..index], &[!good[index]], &good[index + 1..]].concat();
    for (bytes, cause) in [
        (Vec::new(), "not a snapshot"),
        (flipped(0), "not a snapshot"),
        (flipped(39), "damaged"),
        (flipped(115), "another build of jitvm"),
        (flipped(good.len() / 2), "damaged"),
        (good[..good.len() / 2].into(), "damaged"),
    ] {
        fs::write(&file, bytes).unwrap();
        assert_refused(&attempt(&[]), cause, "--save-snapshot");
    }
}

/// What the program `Surroundings` sees. Its last line tells whether the process has a snapshot mapped.
fn surroundings(cache: &Path, adjust: impl Fn(&mut Command) -> &mut Command) -> (String, bool) {
    let program = Program::named("tests/programs/launcher", "Surroundings");
    let mut command = jitvm();
    let Outcome { status, stdout, stderr, .. } =
        run(adjust(command.env("JITVM_CACHE_DIR", cache).env("LC_ALL", "C.UTF-8"))
            .args(program.command_line())
            .arg("é"));
    assert!(status.success(), "{stderr}");
    let (seen, is_mapped) = stdout.trim_end().rsplit_once('\n').unwrap();
    (seen.into(), is_mapped.parse().unwrap())
}

#[test]
fn the_cache_changes_nothing_that_a_program_sees() {
    let (cache, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (cache, other) = (cache.path(), elsewhere.path().display());
    let compare = |options: &str, (variable, value): (&str, &str), needs_own_snapshot, uses_snapshot| {
        let with = |sharing| {
            surroundings(cache, |command| {
                command.current_dir(&elsewhere).env(variable, value).arg(sharing).args(options.split_whitespace())
            })
        };
        let (booted, is_mapped) = with("-Xshare:off");
        assert!(!is_mapped);
        if needs_own_snapshot {
            assert_eq!(with("-Xshare:auto"), (booted.clone(), false), "{options} {variable}");
            await_savers(cache);
        }
        assert_eq!(with("-Xshare:auto"), (booted, uses_snapshot), "{options} {variable}");
    };
    let plain = ("SAMPLE", "one");
    compare("-Dapp.first=1", plain, true, true);
    compare("-ea -Xmx40m -Dapp.second=2 -Duser.timezone=Asia/Tokyo", ("SAMPLE", "two"), false, true);
    compare(
        &format!("-Duser.home=/h -Djava.io.tmpdir={other} -XX:MaxDirectMemorySize=64k"),
        ("TZ", "EST"),
        false,
        true,
    );
    compare("", ("LC_ALL", "C"), true, true);
    compare(
        "-Dfile.encoding=ISO-8859-1 -Duser.language=de --add-opens=java.base/java.lang=ALL-UNNAMED",
        plain,
        true,
        true,
    );
    compare("-Duser.dir=/usr", plain, false, false);
    compare("-esa", plain, false, false);
    assert_eq!(snapshots_in(cache).len(), 3);
}

fn await_savers(cache: &Path) {
    let files = fs::read_dir(cache).unwrap().map(|file| file.unwrap().path());
    for lock in files.filter(|path| path.extension().is_some_and(|extension| extension == "lock")) {
        fs::File::open(lock).unwrap().lock_shared().unwrap();
    }
}

#[test]
fn the_cache_is_disposable() {
    let scratch = tempfile::tempdir().unwrap();
    let cache = scratch.path().join("cache");
    let uses_snapshot = |cache: &Path| surroundings(cache, |command| command).1;
    fs::write(&cache, "a file is in the way").unwrap();
    assert!(!uses_snapshot(&cache));

    fs::remove_file(&cache).unwrap();
    fs::create_dir(&cache).unwrap();
    (0..20).for_each(|number| fs::write(cache.join(format!("{number:016x}.snapshot")), "old").unwrap());
    fs::write(cache.join("notes.lock"), "not ours").unwrap();
    assert!(!uses_snapshot(&cache));
    await_savers(&cache);
    assert!(uses_snapshot(&cache) && cache.join("notes.lock").exists());
    assert_eq!(snapshots_in(&cache).len(), 8);

    snapshots_in(&cache)
        .iter()
        .for_each(|file| fs::File::options().write(true).open(file).unwrap().set_len(9000).unwrap());
    assert!(!uses_snapshot(&cache));
}
