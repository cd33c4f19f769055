//! Makes short copies between arrays in registers, which saves the call and its tests of the length.
//!
//! It runs after escape analysis, since a length that comes from a `StringBuilder` is constant only from then on.

use std::iter::successors;

use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::LeafCall;
use crate::compiler::ir::{Access, Builder, Graph, Inputs, NodeId, Op, Stamp};

/// For a copy whose length is constant.
const MOST_BYTES: i64 = 32;
/// The odds that a new array of bytes is a word or so.
const SHORT_PROBABILITY: f32 = 0.8;

/// An array and an index.
type Place = [NodeId; 2];

pub fn run(graph: &mut Graph) {
    for node in graph.ids_since(0) {
        if let Op::Leaf(LeafCall::MoveBytes(kind)) = graph.op(node)
            && kind != Kind::Reference
        {
            replace(graph, node, kind);
        }
    }
}

fn replace(graph: &mut Graph, call: NodeId, kind: Kind) -> Option<()> {
    let (addresses, bytes) = ([0, 1].map(|index| graph.input(call, index)), graph.input(call, 2));
    let place =
        |address| matches!(graph.op(address), Op::Address(_)).then(|| [0, 1].map(|at| graph.input(address, at)));
    let (to, from) = (place(addresses[0])?, place(addresses[1])?);
    let known = graph.as_integer(bytes).filter(|&bytes| (0..=MOST_BYTES).contains(&bytes));
    if known.is_none() && !(kind == Kind::Byte && is_start_of_new_array(graph, to, call)) {
        return None;
    }
    let mut build = Builder::before(graph, call);
    match known {
        Some(0) => {}
        Some(bytes) => move_pieces(&mut build, kind, from, to, bytes as i32),
        None => fill_new_array(&mut build, from, to, bytes),
    }
    build.continue_with(call);
    [call, addresses[0], addresses[1]].into_iter().for_each(|node| graph.retire(node));
    Some(())
}

/// The last piece may overlap the one before. All are loaded before any is stored, since the ranges may overlap too.
fn move_pieces(build: &mut Builder, kind: Kind, from: Place, to: Place, bytes: i32) {
    let shift = bytes.ilog2().min(Kind::Long.size_shift());
    let (first, size) =
        (Access::piece([Kind::Byte, Kind::Short, Kind::Int, Kind::Long][shift as usize], kind), 1 << shift);
    let pieces = (0..bytes)
        .step_by(size as usize)
        .map(|start| Access { offset: first.offset + start.min(bytes - size), ..first });
    let anchor = build.effect(Op::Anchor, &[]);
    let values: Inputs = pieces.clone().map(|piece| build.load_piece(piece, [from[0], from[1], anchor])).collect();
    for (piece, value) in pieces.zip(values) {
        build.store(piece, [to[0], to[1], anchor], value);
    }
}

/// Whether nothing can have been stored in the array yet, and no other thread can see it.
fn is_start_of_new_array(graph: &Graph, [array, index]: Place, call: NodeId) -> bool {
    let array = graph.unrefined(array);
    let mut earlier = successors(Some(call), |&node| graph.predecessor(node).some()).skip(1);
    let stores_nothing = |node| matches!(graph.op(node), Op::Address(_) | Op::Guard { .. } | Op::Anchor | Op::Load(_));
    graph.as_integer(index) == Some(0)
        && graph.is_allocation(array)
        && earlier.find(|&node| !stores_nothing(node)) == Some(array)
}

/// An array takes whole longs, and a new one is zero, so the last long may be stored with zeros after the copy's end.
fn fill_new_array(build: &mut Builder, from: Place, to: Place, bytes: NodeId) {
    let length = build.convert(bytes, Kind::Int);
    let words = build.two_words(length);
    let [short, long] = build.branch(words.is_enough, SHORT_PROBABILITY);
    let short = short.map(|control| {
        build.control = control;
        let (word, anchor) = (Access::piece(Kind::Long, Kind::Byte), build.effect(Op::Anchor, &[]));
        let (last, ones) = (build.binary(BinaryOp::Add, from[1], words.last), build.integer(Kind::Long, -1));
        let [head, tail] = [from[1], last].map(|index| build.load_piece(word, [from[0], index, anchor]));
        let mask = build.binary(BinaryOp::UShr, ones, words.excess);
        let tail = build.binary(BinaryOp::And, tail, mask);
        build.store(word, [to[0], to[1], anchor], head);
        build.store(word, [to[0], words.last, anchor], tail);
        build.path(NodeId::NONE)
    });
    let long = long.map(|control| {
        build.control = control;
        let address = Op::Address(Access::element(Kind::Byte));
        let [to, from] = [to, from].map(|place| build.emit(address, &place, Stamp::of(Kind::Long)));
        build.effect(Op::Leaf(LeafCall::MoveBytes(Kind::Byte)), &[to, from, bytes]);
        build.path(NodeId::NONE)
    });
    build.join(&Vec::from_iter(short.into_iter().chain(long)));
}
