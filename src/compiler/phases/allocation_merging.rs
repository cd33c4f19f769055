//! Lets the allocations of constant size in a block share one bump of the buffer's top and one check of its limit.
//!
//! They all move up to the first, so that each object has its header before the collector or the interpreter can look.
//! Only guards may be passed on the way: after any other site the objects could be old, and would need card marks.

use smallvec::SmallVec;

use crate::classfile::Kind;
use crate::compiler::abi::{ARRAY_BASE_OFFSET, REFERENCE_SHIFT};
use crate::compiler::ir::{Graph, Inputs, NodeId, Op, Stamp};

/// The most bytes that are allocated at once.
const MOST_BYTES: u32 = 512;

struct Allocation {
    node: NodeId,
    bytes: u32,
    class: NodeId,
    /// Only an array has one.
    length: NodeId,
}

pub fn run(graph: &mut Graph) {
    for node in graph.ids_since(0) {
        if graph.op(node).begins_block() && graph.rest_of_block(node).any(|node| graph.is_allocation(node)) {
            merge_block(graph, node);
        }
    }
}

fn merge_block(graph: &mut Graph, begin: NodeId) {
    let mut group = SmallVec::<Allocation, 4>::new();
    for node in graph.rest_of_block(begin).collect::<Vec<_>>() {
        let allocation = of_constant_size(graph, node);
        let ends_group = match &allocation {
            Some(next) => group.iter().chain([next]).map(|member| member.bytes).sum::<u32>() > MOST_BYTES,
            None => graph.state(node).is_some() && !matches!(graph.op(node), Op::Guard { .. }),
        };
        if ends_group {
            merge(graph, &std::mem::take(&mut group));
        }
        group.extend(allocation);
    }
    merge(graph, &group);
}

fn of_constant_size(graph: &mut Graph, node: NodeId) -> Option<Allocation> {
    match graph.op(node) {
        Op::NewInstance { class, size } if !graph.host.class(class).has_finalizer => {
            Some(Allocation { node, bytes: size, class: graph.class_constant(class), length: NodeId::NONE })
        }
        Op::NewArray(element) => {
            let (class, length) = (graph.input(node, 0), graph.input(node, 1));
            let count = graph.as_constant(class).and(graph.as_integer(length));
            let count = count.filter(|count| (0..MOST_BYTES.into()).contains(count))? as u32;
            let bytes = ARRAY_BASE_OFFSET as u32 + (count << element.size_shift());
            Some(Allocation { node, bytes: bytes.next_multiple_of(1 << REFERENCE_SHIFT), class, length })
        }
        _ => None,
    }
}

fn merge(graph: &mut Graph, group: &[Allocation]) {
    let [first, _, ..] = group else { return };
    let Some(object) = graph.host.boot_class(b"java/lang/Object") else { return };
    let size = group.iter().map(|member| member.bytes).sum();
    let (op, state) = (Op::Reserve { size, filler: graph.host.array_class(object) }, graph.state(first.node));
    graph.origin = graph.position(first.node);
    let room = graph.add(op, &[state.unwrap_or(NodeId::NONE)], Stamp::of(Kind::Int));
    graph.insert_before(first.node, room);
    let mut offset = 0;
    for member in group {
        // The first object comes last, since it can take the room's register.
        if offset > 0 {
            move_before(graph, member.node, first.node);
        }
        (0..graph.inputs(member.node).len()).rev().for_each(|index| graph.remove_input(member.node, index));
        [room, member.class, member.length].into_iter().for_each(|input| graph.push_input(member.node, input));
        graph.set_op(member.node, Op::Place { offset });
        offset += member.bytes;
    }
}

/// What is anchored to the node stays behind, below any guards.
fn move_before(graph: &mut Graph, node: NodeId, place: NodeId) {
    for user in Inputs::from(graph.uses(node)) {
        if let Some(index) = graph.op(user).anchor_index().filter(|&at| graph.inputs(user).get(at) == Some(&node)) {
            graph.set_input(user, index, graph.predecessor(node));
        }
    }
    graph.unlink(node);
    graph.insert_before(place, node);
}
