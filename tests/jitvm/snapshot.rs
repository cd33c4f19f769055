//! A run from a snapshot must be like one that boots the JDK.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use crate::launcher::assert_refused;
use crate::support::{Outcome, Program, check, jitvm, limit_time, run};

fn save(folder: &Path) -> PathBuf {
    save_with(folder, &[])
}

fn save_with(folder: &Path, options: &[&str]) -> PathBuf {
    let file = folder.join("saved");
    let outcome =
        run(jitvm().current_dir(folder).args(options).args(["-Dleft.behind=1", "--save-snapshot"]).arg(&file));
    assert!(outcome.status.success(), "{}", outcome.stderr);
    file
}

fn hello() -> Program {
    Program::named("tests/programs/startup", "Hello")
}

fn files_in(cache: &Path, extension: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(cache).into_iter().flatten().map(|file| file.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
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
fn what_a_program_sets_reaches_the_jdk() {
    let scratch = tempfile::tempdir().unwrap();
    let option = format!("--snapshot={}", save(scratch.path()).display());
    check(&Program::named("tests/programs/runtime", "LateProperties"), &[&option]);
    // A source file runs with these modules.
    let option = format!("--snapshot={}", save_with(scratch.path(), &["--add-modules=ALL-DEFAULT"]).display());
    let from_source = |option: &str| run(jitvm().args([option, "tests/programs/runtime/LateProperties.java"])).stdout;
    let seen = from_source(&option);
    assert!(seen.contains("XTS"), "{seen}");
    assert_eq!(seen, from_source("-Xshare:off"));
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
    compare("-Djava.util.concurrent.ForkJoinPool.common.parallelism=7", ("LD_LIBRARY_PATH", "/l"), false, true);
    compare(&format!("-Djava.library.path={other} -Duser.name=other"), plain, false, true);
    compare("", ("LC_ALL", "C"), true, true);
    compare(
        "-Dfile.encoding=ISO-8859-1 -Duser.language=de --add-opens=java.base/java.lang=ALL-UNNAMED",
        plain,
        true,
        true,
    );
    compare("-Duser.dir=/usr", plain, false, false);
    compare("-esa", plain, false, false);
    assert_eq!(files_in(cache, "snapshot").len(), 3);
}

fn await_savers(cache: &Path) {
    files_in(cache, "lock").iter().for_each(|lock| File::open(lock).unwrap().lock_shared().unwrap());
}

/// Whether a run, which must succeed, had a snapshot. Its saver has ended too.
fn uses_snapshot(cache: &Path) -> bool {
    let is_mapped = surroundings(cache, |command| command).1;
    await_savers(cache);
    is_mapped
}

fn only_snapshot(cache: &Path) -> PathBuf {
    let [file] = files_in(cache, "snapshot").try_into().unwrap();
    file
}

#[test]
fn a_bad_file_in_the_cache_is_rebuilt() {
    let cache = tempfile::tempdir().unwrap();
    let cache = cache.path();
    assert_eq!([uses_snapshot(cache), uses_snapshot(cache)], [false, true]);
    let path = only_snapshot(cache);
    let open = || File::options().read(true).write(true).open(&path).unwrap();
    let flip_a_bit_unnoticed = || {
        let (file, mut byte) = (open(), [0]);
        let before = file.metadata().unwrap();
        file.read_exact_at(&mut byte, before.len() / 2).unwrap();
        file.write_all_at(&[byte[0] ^ 1], before.len() / 2).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
    };
    let truncate = || open().set_len(9000).unwrap();
    let let_others_write = || fs::set_permissions(&path, Permissions::from_mode(0o666)).unwrap();
    let replace_by_pipe = || {
        fs::remove_file(&path).unwrap();
        assert!(run(Command::new("mkfifo").arg(&path)).status.success());
    };
    for spoil in [&flip_a_bit_unnoticed as &dyn Fn(), &truncate, &let_others_write, &replace_by_pipe] {
        spoil();
        assert_eq!([uses_snapshot(cache), uses_snapshot(cache)], [false, true]);
    }
}

#[test]
fn the_cache_is_bounded_and_leaves_other_files_alone() {
    let cache = tempfile::tempdir().unwrap();
    let cache = cache.path();
    (0..20).for_each(|number| fs::write(cache.join(format!("{number:016x}.snapshot")), "old").unwrap());
    fs::write(cache.join("own.snapshot"), "not ours").unwrap();
    assert_eq!([uses_snapshot(cache), uses_snapshot(cache)], [false, true]);
    assert!(cache.join("own.snapshot").exists());
    assert_eq!(files_in(cache, "snapshot").len(), 8 + 1);
}

#[test]
fn programs_run_when_the_cache_is_unwritable_or_full() {
    let scratch = tempfile::tempdir().unwrap();
    let cache = scratch.path().join("cache");
    fs::write(&cache, "a file is in the way").unwrap();
    assert_eq!([uses_snapshot(&cache), uses_snapshot(&cache)], [false, false]);

    fs::remove_file(&cache).unwrap();
    let limit_files = || {
        // SAFETY: the limit is a valid value.
        unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 1 << 20, rlim_max: 1 << 20 }) };
        Ok(())
    };
    // SAFETY: `setrlimit` is a plain system call.
    surroundings(&cache, |command| unsafe { command.pre_exec(limit_files) });
    await_savers(&cache);
    let [lock] = files_in(&cache, "lock").try_into().unwrap();
    assert!(fs::read_to_string(lock).unwrap().contains("cannot save the snapshot"));
    assert!(!uses_snapshot(&cache));
    assert_eq!(fs::read_dir(&cache).unwrap().count(), 1, "nothing is left over, and no attempt follows at once");
}

#[test]
fn twenty_first_runs_at_once_leave_one_snapshot() {
    let (cache, program) = (tempfile::tempdir().unwrap(), hello());
    let first_run = || {
        let outcome =
            run(jitvm().env("JITVM_CACHE_DIR", cache.path()).env("LC_ALL", "C.UTF-8").args(program.command_line()));
        assert_eq!((outcome.status.code(), &*outcome.stdout, &*outcome.stderr), (Some(0), "Hello, world!\n", ""));
    };
    thread::scope(|scope| (0..20).for_each(|_| _ = scope.spawn(first_run)));
    await_savers(cache.path());
    assert!(uses_snapshot(cache.path()));
    assert_eq!(fs::read_dir(&cache).unwrap().count(), 3, "the snapshot, its lock and its receipt");
}

#[test]
fn a_saver_that_is_killed_as_it_writes_does_no_harm() {
    let cache = tempfile::tempdir().unwrap();
    let cache = cache.path();
    uses_snapshot(cache);
    let path = only_snapshot(cache);
    // On a busy machine, the saver may finish between two looks.
    while files_in(cache, "partial").is_empty() {
        let mut saver = limit_time(jitvm().env("TMPDIR", cache).arg("--save-snapshot").arg(&path)).spawn().unwrap();
        while files_in(cache, "partial").is_empty() && saver.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        saver.kill().unwrap();
        assert!(saver.wait().unwrap().code().is_none_or(|status| status == 0));
    }
    fs::remove_file(path).unwrap();
    assert_eq!([uses_snapshot(cache), uses_snapshot(cache)], [false, true]);
    assert!(files_in(cache, "partial").is_empty());
}

#[test]
fn the_cache_is_private_and_keeps_nothing_of_the_first_run() {
    const SECRET: &str = "hunter2hunter2";
    let scratch = tempfile::tempdir().unwrap();
    let (cache, folder) = (scratch.path().join("cache"), scratch.path().join(SECRET));
    fs::create_dir(&folder).unwrap();
    let held = scratch.path().join("held");
    // The program inherits a locked file from `flock`.
    let mut command = Command::new("flock");
    command.arg(&held).arg(jitvm().get_program()).env("JITVM_CACHE_DIR", &cache).current_dir(&folder);
    command.envs(["TOKEN", "HOME", "TMPDIR", "LD_LIBRARY_PATH"].map(|variable| (variable, &folder)));
    command.env("JAVA_TOOL_OPTIONS", format!("-Djavax.net.ssl.keyStorePassword={SECRET}"));
    assert!(run(command.arg(format!("-Dpassword={SECRET}")).args(hello().command_line()).arg(SECRET)).status.success());
    File::open(held).unwrap().try_lock().expect("the saver has not inherited the file");
    await_savers(&cache);

    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&cache), 0o700);
    for file in [only_snapshot(&cache)].into_iter().chain(files_in(&cache, "lock")) {
        assert_eq!(mode(&file), 0o600);
        assert!(!String::from_utf8_lossy(&fs::read(file).unwrap()).contains(SECRET));
    }
}
