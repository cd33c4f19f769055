//! `--report` and `--log-json`.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, Program, jitvm, limit_time, run};

/// `tests/page/browse.js` knows this text, and the name that `odd_name___` is given.
const SOURCE: &str = r#"public class Shop {
    static String label = "";
    static int odd_name___(int[] prices, int rate) {
        int sum = 0;
        for (int price : prices) {
            sum += taxed(price, rate); // </script><img src="http://localhost/x">
        }
        label = "\"<script>alert(1)</script>\n../\u00e9";
        return sum;
    }
    static int taxed(int price, int rate) {
        if (price < 0) return 0;
        return price * rate / 100;
    }
    static int large(int[] a, int x) {
        STATEMENTS
        return x;
    }
    public static void main(String[] args) {
        int[] prices = new int[8];
        for (int i = 0; i < 3000; i++) large(prices, odd_name___(prices, i) + i);
        prices[3] = -1;
        odd_name___(prices, 1);
        System.gc();
    }
}"#;
const ODD_NAME: &str = "a\"b'\n&lt\u{e9}\\";

/// A folder with the class file and its source. Each of `changes` replaces bytes of the class file with as many others.
fn shop(changes: &[(&str, &str)]) -> TempDir {
    let statement =
        |n| format!("if ((x >> {} & 1) == 0) x = x * {} + a[x & 7]; else a[x & 3] = x >>> 9 ^ {n};", n % 5, 2 * n + 7);
    let source = SOURCE.replace("STATEMENTS", &(0..100).map(statement).collect::<String>());
    let mut class = fs::read(Program::from_source("Shop", &source).class_file()).unwrap();
    for (old, new) in [("odd_name___", ODD_NAME)].iter().chain(changes) {
        let start = class.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        class[start..][..old.len()].copy_from_slice(new.as_bytes());
    }
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sources")).unwrap();
    fs::write(folder.path().join("sources/Shop.java"), source).unwrap();
    fs::write(folder.path().join("Shop.class"), class).unwrap();
    folder
}

fn run_shop(folder: &TempDir, options: &[&str]) -> Outcome {
    let usual = ["-Xbatch", "-XX:CompileOnly=Shop::*", "-XX:CompileCommand=quiet"];
    run(jitvm().current_dir(folder).args(usual).args(options).arg("Shop"))
}

#[track_caller]
fn report_of(folder: &TempDir, options: &[&str]) -> PathBuf {
    let outcome = run_shop(folder, &[options, &["--report=shop.html"]].concat());
    assert_eq!((outcome.status.code(), &*outcome.stderr), (Some(0), "jitvm: wrote shop.html\n"));
    folder.path().join("shop.html")
}

fn chunk(page: &Path, name: &str) -> Option<Value> {
    let page = fs::read_to_string(page).unwrap();
    let table = page.split_once(r#"id="chunks">"#).unwrap().1.split_once("</script>").unwrap().0;
    let table: Value = serde_json::from_str(table).unwrap();
    let packed = base64::prelude::BASE64_STANDARD.decode(table.get(name)?.as_str().unwrap()).unwrap();
    let mut text = String::new();
    flate2::read::ZlibDecoder::new(&packed[..]).read_to_string(&mut text).unwrap();
    Some(serde_json::from_str(&text).unwrap())
}

#[test]
fn the_page_works_in_a_browser() {
    let folder = shop(&[]);
    let page = report_of(&folder, &["--source-path=sources"]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/page/browse.js");
    let outcome = run(Command::new("node").arg(script).arg(page));
    assert!(outcome.status.success(), "`make test` installs what this needs.\n{}{}", outcome.stdout, outcome.stderr);
}

#[test]
fn a_class_cannot_name_a_source_outside_the_source_path() {
    let folder = shop(&[("Shop.java", "../secret")]);
    fs::write(folder.path().join("secret"), "text").unwrap();
    let page = report_of(&folder, &["--source-path=sources"]);
    assert_eq!(chunk(&page, "source/../secret"), None);
    let run = chunk(&page, "run").unwrap();
    let taxed = run["methods"].as_array().unwrap().iter().find(|method| method["name"] == "taxed").unwrap();
    assert_eq!(taxed["file"], Value::Null);
}

#[test]
fn sources_are_found_in_archives() {
    let folder = shop(&[]);
    let arguments = ["--create", "--file=sources.jar", "-C", "sources", "Shop.java"];
    assert!(run(crate::support::jdk_tool("jar").current_dir(&folder).args(arguments)).status.success());
    let lines = chunk(&report_of(&folder, &["--source-path=sources.jar"]), "source/Shop.java").unwrap();
    assert_eq!(lines[0], "public class Shop {");
}

#[test]
fn the_page_is_written_on_every_way_out() {
    let source = r#"
        public class Leave {
            static long spin(long x) { return x * 31 + 7; }
            public static void main(String[] args) throws Exception {
                long x = 0;
                for (int i = 0; i < 100_000_000; i++) x = spin(x);
                System.out.println(x);
                switch (args[0]) {
                    case "exit" -> System.exit(3);
                    case "halt" -> Runtime.getRuntime().halt(4);
                    case "throw" -> throw new IllegalStateException();
                    default -> Thread.sleep(Long.MAX_VALUE);
                }
            }
        }"#;
    let folder = tempfile::tempdir().unwrap();
    for (way, status) in [("exit", 3), ("halt", 4), ("throw", 1), ("interrupt", 130)] {
        let (page, mut command) = (folder.path().join(way), jitvm());
        command.args(["-Xbatch", "--report"]).arg(&page).args(Program::from_source("Leave", source).command_line());
        let mut child = limit_time(command.arg(way)).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        if way == "interrupt" {
            // SAFETY: the child has not been waited for, so the id is still its own.
            unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGINT) };
        }
        assert_eq!(child.wait().unwrap().code(), Some(status));

        let run = chunk(&page, "run").unwrap();
        let samples =
            |summary: &&Value| summary["samples"].as_object().unwrap().values().filter_map(Value::as_u64).sum::<u64>();
        let slices = run["timeline"]["slices"].as_array().unwrap();
        let in_compiled_code: u64 = slices.iter().filter_map(|slice| slice["samples"][0].as_u64()).sum();
        let placed: u64 = run["compilations"].as_array().unwrap().iter().map(|summary| samples(&summary)).sum();
        assert!(placed >= in_compiled_code, "{way}: only {placed} of {in_compiled_code} samples have a compilation");
        let hottest = run["compilations"].as_array().unwrap().iter().max_by_key(samples).unwrap();
        let method =
            run["methods"].as_array().unwrap().iter().find(|method| method["id"] == hottest["method"]).unwrap();
        assert_eq!((&method["name"], &method["is_own"]), (&json!("main"), &json!(true)), "{way}");
    }
}

#[test]
fn of_much_economy_code_only_the_first_is_recorded() {
    let methods: String = (0..80).map(|n| format!("static int m{n}(int x) {{ return x > {n} ? x : 0; }}")).collect();
    let calls: String = (0..80).map(|n| format!("m{n}(i);")).collect();
    let main = format!("public static void main(String[] a) {{ for (int i = 0; i < 300; i++) {{ {calls} }} }}");
    let (program, folder) =
        (Program::from_source("Many", &format!("class Many {{ {methods} {main} }}")), tempfile::tempdir().unwrap());
    let (page, options) = (folder.path().join("page"), ["-Xbatch", "-XX:Tier3InvocationThreshold=100", "--report"]);
    assert!(run(jitvm().args(options).arg(&page).args(program.command_line())).status.success());
    let run = chunk(&page, "run").unwrap();
    let methods = run["methods"].as_array().unwrap();
    let is_own = |id: &Value| methods.iter().any(|method| method["id"] == *id && method["is_own"] == true);
    let own = run["compilations"].as_array().unwrap().iter().filter(|one| is_own(&one["method"]));
    let economy = own.filter(|one| one["tier"] == "economy");
    let has_code: Vec<_> = economy.map(|one| chunk(&page, &format!("code/{}", one["id"])).is_some()).collect();
    assert!(has_code.len() >= 80 && has_code[..50] == [true; 50] && !has_code[50..].contains(&true), "{has_code:?}");
}

#[test]
fn the_log_has_one_event_a_line() {
    let folder = shop(&[]);
    assert!(run_shop(&folder, &["--log-json=log"]).status.success());
    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.is_sorted_by_key(|event| event["time"].as_f64().unwrap()));
    let find = |name: &str, key: &str, value: Value| {
        let found = events.iter().find(|event| event["event"] == name && event[key] == value);
        found.unwrap_or_else(|| panic!("no {name} whose {key} is {value} in\n{log}"))
    };
    let method = json!(format!("Shop::{ODD_NAME}([II)I"));
    let compilation = &find("compilation_started", "method", method.clone())["compilation"];
    find("compilation_installed", "compilation", compilation.clone());
    find("made_not_entrant", "compilation", compilation.clone());
    find("class_loaded", "class", json!("Shop"));
    find("collected", "is_full", json!(true));
    let deoptimized = find("deoptimized", "compilation", compilation.clone());
    assert_eq!(deoptimized["reason"], "Unreached");
    assert_eq!(deoptimized["at"], json!({"method": "Shop::taxed(II)I", "bci": 1, "line": 12}));
    assert_eq!(deoptimized["frames"].as_array().unwrap().last().unwrap()["method"], method);
}

#[test]
fn a_remark_stays_on_one_line() {
    let remarks = run_shop(&shop(&[("Shop.java", "S\x1b\np.java")]), &["--explain=Shop::*"]).stderr;
    assert!(
        remarks.lines().count() > 1 && remarks.lines().all(|line| line.starts_with(r"S\u{1b}\np.java:")),
        "{remarks}"
    );
}

#[test]
fn a_bad_path_stops_the_run_before_it_starts() {
    let folder = shop(&[]);
    for option in ["--report=absent/file", "--log-json=absent/file", "--source-path=absent/file"] {
        let outcome = run_shop(&folder, &[option]);
        assert!(outcome.status.code() == Some(1) && outcome.stderr.contains("absent/file"), "{outcome:?}");
    }
}
