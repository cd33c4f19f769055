//! BGV files, through a reader that follows the format's grammar.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use super::{demo, dump, files, shop};

pub struct Graph {
    phase: String,
    pub nodes: BTreeMap<i32, Node>,
    /// The nodes and the successors of each.
    blocks: Vec<[Vec<i32>; 2]>,
}

pub struct Node {
    class: String,
    /// As text.
    pub properties: HashMap<String, String>,
    edges: HashMap<String, Vec<i32>>,
}

#[derive(Clone, Default)]
struct Pooled {
    tag: u8,
    text: String,
    /// Of a node class: each name, and whether it is a list.
    edges: Vec<(String, bool)>,
}

struct Reader<'a> {
    rest: &'a [u8],
    pool: HashMap<u16, Pooled>,
}

pub fn read(bytes: &[u8]) -> Vec<Graph> {
    let mut reader = Reader { rest: bytes.strip_prefix(b"BIGV\x07\x00\x00").unwrap(), pool: HashMap::new() };
    assert_eq!([(); 3].map(|()| reader.object().tag), [1, 1, 4], "a group has two names and a method");
    reader.int();
    reader.properties();
    let mut graphs = Vec::new();
    while reader.rest != [2] {
        assert_eq!((reader.byte(), reader.int()), (1, graphs.len() as i32));
        graphs.push(reader.graph());
    }
    graphs
}

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> [u8; N] {
        self.rest.split_off(..N).unwrap().try_into().unwrap()
    }

    fn byte(&mut self) -> u8 {
        self.take::<1>()[0]
    }

    fn short(&mut self) -> u16 {
        u16::from_be_bytes(self.take())
    }

    fn int(&mut self) -> i32 {
        i32::from_be_bytes(self.take())
    }

    fn ints(&mut self) -> Vec<i32> {
        (0..self.int()).map(|_| self.int()).collect()
    }

    fn string(&mut self) -> String {
        let length = self.int() as usize;
        String::from_utf8_lossy(self.rest.split_off(..length).unwrap()).into()
    }

    fn graph(&mut self) -> Graph {
        assert_eq!((self.string().matches("%s").count(), self.int()), (1, 1));
        let phase = self.property();
        self.properties();
        let nodes = (0..self.int()).map(|_| (self.int(), self.node())).collect();
        let mut blocks = Vec::new();
        for id in 0..self.int() {
            assert_eq!(self.int(), id);
            blocks.push([self.ints(), self.ints()]);
        }
        Graph { phase, nodes, blocks }
    }

    fn node(&mut self) -> Node {
        let (class, _has_predecessor, properties) = (self.object(), self.byte(), self.properties());
        let mut ends = |is_list| (0..if is_list { self.short() } else { 1 }).map(|_| self.int()).collect();
        let edges = class.edges.into_iter().map(|(name, is_list)| (name, ends(is_list))).collect();
        Node { class: class.text, properties, edges }
    }

    fn properties(&mut self) -> HashMap<String, String> {
        (0..self.short()).map(|_| (self.object().text, self.property())).collect()
    }

    fn property(&mut self) -> String {
        match self.byte() {
            0 => self.object().text,
            1 => self.int().to_string(),
            3 => f64::from_be_bytes(self.take()).to_string(),
            tag @ (5 | 6) => (tag == 5).to_string(),
            7 if self.byte() == 1 => format!("{:?}", self.ints()),
            tag => panic!("a property of type {tag}"),
        }
    }

    fn object(&mut self) -> Pooled {
        match self.byte() {
            0 => {
                let (id, object) = (self.short(), self.definition());
                self.pool.insert(id, object.clone());
                object
            }
            5 => Pooled::default(),
            tag => {
                let id = self.short();
                assert_eq!(self.pool[&id].tag, tag);
                self.pool[&id].clone()
            }
        }
    }

    fn texts(&mut self, count: i32) -> String {
        (0..count).map(|_| self.object().text).collect::<Vec<_>>().join(" ")
    }

    fn definition(&mut self) -> Pooled {
        let (tag, mut edges) = (self.byte(), Vec::new());
        let text = match tag {
            1 => self.string(),
            2 => self.object().text.split(' ').nth(self.int() as usize).unwrap().into(),
            3 => match (self.string(), self.byte()) {
                (name, 0) => name,
                _ => {
                    let values = self.int();
                    self.texts(values)
                }
            },
            4 => (self.texts(3), self.int(), self.string()).0,
            6 => {
                let (name, _template) = (self.object().text, self.string());
                for has_type in [1, 0] {
                    for _ in 0..self.short() {
                        let (is_list, name, _type) = (self.byte() != 0, self.object().text, self.texts(has_type));
                        edges.push((name, is_list));
                    }
                }
                name
            }
            7 => (self.texts(3), self.int()).0,
            8 => {
                let parameters = self.short();
                self.texts(i32::from(parameters) + 1)
            }
            9 => format!("{} @{}{} {}", self.texts(1), self.int(), self.texts(1), self.texts(1)),
            _ => panic!("a pool entry of type {tag}"),
        };
        Pooled { tag, text, edges }
    }
}

impl Graph {
    fn all(&self, class: &str) -> impl Iterator<Item = &Node> {
        self.nodes.values().filter(move |node| node.class.strip_prefix("org.graalvm.compiler.nodes.") == Some(class))
    }

    fn follow(&self, node: &Node, edge: &str) -> &Node {
        &self.nodes[&node.edges[edge][0]]
    }
}

fn graphs(class: &std::path::Path, method: &str) -> Vec<Graph> {
    let folder = dump(class, method, &["--dump-format=bgv"]);
    read(&fs::read(&files(&folder)[0]).unwrap())
}

#[test]
fn an_addition_has_graals_classes_and_edges() {
    let first = &graphs(&demo(), "Demo::workload")[0];
    let exit = first.follow(first.all("StartNode").next().unwrap(), "next");
    let sum = first.follow(exit, "result");
    assert_eq!((&*first.phase, &*sum.class), ("parse", "org.graalvm.compiler.nodes.calc.AddNode"));
    assert_eq!(["x", "y"].map(|edge| &*first.follow(sum, edge).properties["label"]), ["P(1)", "P(2)"]);
    assert_eq!(sum.properties["nodeSourcePosition"], "Demo workload I I I @2 ");
}

#[test]
fn every_phase_is_a_closed_graph_and_the_last_has_blocks() {
    let graphs = graphs(&shop().class_file(), "shop.Shop::total");
    for graph in &graphs {
        let edges = graph.nodes.values().flat_map(|node| node.edges.values().flatten());
        let mut named = edges.chain(graph.blocks.iter().flat_map(|[nodes, _]| nodes));
        assert!(named.all(|id| *id == -1 || graph.nodes.contains_key(id)), "{}", graph.phase);
        let back_edge = graph.all("LoopEndNode").next().unwrap();
        assert_eq!(graph.follow(back_edge, "loopBegin").edges["ends"].len(), 1);
    }
    assert!(graphs[0].blocks.is_empty() && graphs.last().unwrap().blocks.len() > 3);
}
