//! Graphs as DOT and SVG.

use std::fs;
use std::path::Path;
use std::process::Command;

use jitvm::jdk::Jdk;

use super::{demo, dump, entries, files, output, shop};
use crate::support::{Program, jitvm, run};

/// The first line of each node's label, sorted.
fn labels(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let nodes = text.lines().filter_map(|line| line.split_once(" [label=<"));
    let mut labels: Vec<_> = nodes.map(|(_, rest)| rest.split(['<', '>']).next().unwrap().to_owned()).collect();
    labels.sort();
    labels
}

#[test]
fn the_first_graph_of_an_addition_is_no_more_than_that() {
    let folder = dump(&demo(), "Demo::workload", &[]);
    let first = folder.path().join("1-Demo.workload/00-parse.dot");
    assert_eq!(labels(&first), ["+", "P(1)", "P(2)", "Return", "Start"]);
}

#[test]
fn frame_states_are_drawn_only_on_request() {
    let has_states = |options| {
        let folder = dump(&shop().class_file(), "shop.Shop::total", options);
        labels(&files(&folder)[0]).iter().any(|label| label.starts_with("FrameState"))
    };
    assert_eq!([has_states(&[]), has_states(&["--dump-states"])], [false, true]);
}

#[test]
fn graphviz_reads_every_phase_and_draws_the_schedule_in_clusters() {
    let folder = dump(&shop().class_file(), "shop.Shop::total", &["--dump-states"]);
    output(Command::new("nop").arg("-p").args(files(&folder)));

    let folder = dump(&shop().class_file(), "shop.Shop::total", &["--dump-format=svg", "--dump-phases=parse,schedule"]);
    let pictures: Vec<_> = files(&folder).iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let [parsed, scheduled] = &pictures[..] else { panic!("{:?}", files(&folder)) };
    assert!(parsed.contains("shop.Shop::total after parse") && !parsed.contains("cluster"));
    for part in ["cluster_B0", "cluster_loop", "int ≥ 0", "%</text>", ">memory</text>"] {
        assert!(scheduled.contains(part), "{part} in {scheduled}");
    }
}

#[test]
fn what_cannot_be_written_is_said_once() {
    let folder = tempfile::tempdir().unwrap();
    let complaint = |options: &[&str]| {
        let mut command = jitvm();
        command.env("JAVA_HOME", Jdk::locate().unwrap().home).env("PATH", folder.path());
        command.current_dir(folder.path()).args(["--compile=Demo::*", "--dump-graphs=Demo::*"]);
        let message = run(command.args(options).arg(demo())).stderr;
        assert_eq!(message.lines().count(), 1, "{message}");
        message
    };
    assert!(complaint(&["--dump-format=svg"]).contains("Install Graphviz"));
    fs::write(folder.path().join("file"), "").unwrap();
    assert!(complaint(&["--dump-dir=file"]).contains("--dump-dir=DIR"));
}

#[test]
fn a_graph_that_graphviz_would_take_minutes_for_stays_dot() {
    let source = format!("class Wide {{ static void fill(int[] a) {{ {} }} }}", "a[a[0]] = a[1];".repeat(200));
    let (class, folder) = (Program::from_source("Wide", &source).class_file(), tempfile::tempdir().unwrap());
    let options = ["--compile=Wide::fill", "--dump-graphs=Wide::fill", "--dump-format=svg", "--dump-phases=parse"];
    let message = run(jitvm().current_dir(&folder).args(options).arg(class)).stderr;
    assert!(message.contains("Wide::fill is too large for Graphviz"), "{message}");
    let compilation = folder.path().join("graphs/1-Wide.fill");
    assert_eq!(entries(&compilation), [compilation.join("00-parse.dot")]);
}

/// The JVM allows names that Java does not, so placeholders in a class file are overwritten.
#[test]
fn names_and_strings_stay_text() {
    let source = r#"
        public class Odd {
            static Object fieldfieldfieldfield;
            static Object methodmethodmethod(boolean which) {
                fieldfieldfieldfield = "\"><script>\n../\\N é𝄞\0\uffff";
                return which ? methodmethodmethod(false) : "LONG";
            }
        }
    "#;
    let mut bytes =
        fs::read(Program::from_source("Odd", &source.replace("LONG", &"x".repeat(60_000))).class_file()).unwrap();
    for (old, new) in
        [("fieldfieldfieldfield", "<script>&amp\"\n\\Gé"), ("methodmethodmethod", "a\"}\n\x1b$(x) -é\\N&*")]
    {
        let start = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        bytes[start..][..old.len()].fill(b'_');
        bytes[start..][..new.len()].copy_from_slice(new.as_bytes());
    }
    let classes = tempfile::tempdir().unwrap();
    let class = classes.path().join("Odd.class");
    fs::write(&class, bytes).unwrap();

    let folder = dump(&class, "Odd::a*", &["--dump-format=svg,dot,bgv,elf", "--dump-phases=parse"]);
    assert_eq!(entries(folder.path()), [folder.path().join("1-Odd.a____$_x__-é_N___")]);
    let names: Vec<_> = files(&folder).iter().map(|file| file.file_name().unwrap().to_owned()).collect();
    assert_eq!(names, ["00-parse.dot", "00-parse.svg", "code.o", "graphs.bgv"]);

    let picture = fs::read_to_string(&files(&folder)[1]).unwrap();
    let shown =
        [r"&gt;&lt;script&gt;\n../\\N é𝄞\0\u{ffff}", r"StoreField Odd.&lt;script&gt;&amp;amp&quot;\n\Gé", "xxx…"];
    shown.iter().for_each(|text| assert!(picture.contains(text), "{text} in {picture}"));
    assert!(!picture.contains("<script"));
    let graphs = super::bgv::read(&fs::read(&files(&folder)[3]).unwrap());
    assert!(graphs[0].nodes.values().any(|node| node.properties["label"].contains("Odd.<script>&amp\"")));

    let logs = ["--compile=Odd::a*", "--print-ir=Odd::*", "-XX:+PrintAssembly", "-XX:+PrintInlining"];
    let text = output(jitvm().args(logs).arg(&class));
    assert!(text.contains(r#"Odd::a"}\n\u{1b}$(x)"#) && !text.contains(['\x1b', '\0']), "{text}");
}
