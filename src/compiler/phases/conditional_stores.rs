//! Removes a branch that the processor is likely to mispredict, where it skips a store or two, as in a filter, a
//! partition or a conditional count.
//!
//! Storing the old value back could undo another thread's store, so a store that is not to happen goes to a spare
//! place on the stack. An element that is not to be touched gets the index -1, which passes its range check, and
//! from which a load reads the array's own header.
//!
//! Runs last before lowering, since no phase may move these accesses or reason about them.

use smallvec::SmallVec;

use super::arms::is_plain;
use super::canonicalize::{self, select_instead};
use super::conditional_moves::{cost_of_choices, goes_both_ways, own_cost};
use crate::classfile::Kind;
use crate::compiler::ir::{Access, Alias, Builder, Comparison, Graph, Inputs, NodeId, Op, Stamp, Test};

const LEAST_PROBABILITY: f32 = 0.22;
/// In instructions that are added or run in vain.
const MOST_COST: u32 = 16;
const DEEPEST_VALUE: u32 = 5;
const LONGEST_ARM: usize = 12;

pub fn run(graph: &mut Graph) {
    for split in graph.ids_since(0).rev() {
        if goes_both_ways(graph, split, LEAST_PROBABILITY)
            && let Some((way, arm)) = (0..2).find_map(|way| Some((way, storing_arm(graph, split, way)?)))
        {
            let is_taken = Test::that(graph.input(split, 0), way == 0);
            let anchors = [&graph.successors(split)[way..=way], &arm[..]].concat();
            arm.iter().for_each(|&node| move_before(graph, node, split));
            arm.iter().rev().for_each(|&node| restrict(graph, node, is_taken, &anchors));
            assert!(select_instead(graph, split, |_, _| true), "both arms are empty");
            canonicalize::run(graph);
        }
    }
}

/// The fixed nodes of this way, if they can all run either way, and the other way has none.
fn storing_arm(graph: &Graph, split: NodeId, way: usize) -> Option<SmallVec<NodeId, 8>> {
    let [begin, other] = [way, 1 - way].map(|way| graph.successors(split)[way]);
    let other_end = Some(graph.next(other)).filter(|&end| graph.op(end) == Op::End && graph.uses(other).is_empty())?;
    let mut arm: SmallVec<NodeId, 8> = graph.rest_of_block(begin).take(LONGEST_ARM).collect();
    let end = arm.pop().filter(|&end| graph.op(end) == Op::End && graph.next(end) == graph.next(other_end))?;
    arm.iter().any(|&node| matches!(graph.op(node), Op::Store(_))).then_some(())?;

    let can_do_without = |user: &NodeId| match graph.op(*user) {
        Op::Load(access) => arm.contains(user) && is_element(graph, *user, access),
        op => arm.contains(user) && matches!(op, Op::Store(_)),
    };
    let is_dispensable =
        |&anchor: &NodeId| matches!(graph.op(anchor), Op::Load(_)) || graph.uses(anchor).iter().all(can_do_without);
    (is_dispensable(&begin) && arm.iter().all(is_dispensable)).then_some(())?;

    let places = [end, other_end].map(|end| graph.end_index(end) + 1);
    let choices = graph.phis(graph.next(end)).map(|phi| places.map(|place| graph.input(phi, place)));
    let choices: SmallVec<_, 4> = choices.filter(|[x, y]| x != y).collect();
    let cost =
        arm.iter().try_fold(cost_of_choices(graph, split, &choices)?, |sum, &node| Some(sum + cost(graph, node)?))?;
    (cost <= MOST_COST).then_some(arm)
}

fn cost(graph: &Graph, node: NodeId) -> Option<u32> {
    let own = match graph.op(node) {
        Op::Anchor => return Some(0),
        Op::Guard { .. } => return range_check(graph, node).map(|_| 3),
        Op::Load(access) if is_plain(access) => 1,
        Op::Store(access) if is_plain(access) && access.kind != Kind::Reference => 4,
        _ => return None,
    };
    let values = graph.inputs(node).iter().filter_map(|input| input.some());
    Some(own + values.map(|value| own_cost(graph, value, DEEPEST_VALUE)).sum::<u32>())
}

/// Whether a load is of a number in an array that is sure to exist, which its anchor then only bounds.
fn is_element(graph: &Graph, load: NodeId, access: Access) -> bool {
    access == Access::element(access.kind)
        && access.kind != Kind::Reference
        && graph.input(load, 1).some().is_some_and(|index| graph.kind(index) == Kind::Int)
        && graph.object_stamp(graph.input(load, 0)).is_non_null
}

/// The index and the length.
fn range_check(graph: &Graph, guard: NodeId) -> Option<[NodeId; 2]> {
    let condition = graph.input(guard, 0);
    match (graph.op(guard), graph.op(condition), graph.inputs(condition)) {
        (Op::Guard { expected: true, .. }, Op::Compare(Comparison::Below), &[index, length]) => {
            (graph.kind(index) == Kind::Int).then_some([index, length])
        }
        _ => None,
    }
}

fn move_before(graph: &mut Graph, node: NodeId, split: NodeId) {
    graph.unlink(node);
    graph.insert_before(split, node);
}

/// Lets a node of the arm be harmless unless the arm `is_taken`. `anchors` are those of the arm.
fn restrict(graph: &mut Graph, node: NodeId, is_taken: Test, anchors: &[NodeId]) {
    graph.origin = graph.position(node);
    let index_if_taken = |graph: &mut Graph, index| {
        let (index, none) = (graph.value(Op::ZeroExtend, &[index]), graph.integer(Kind::Long, -1));
        graph.select(is_taken, index, none)
    };
    match (graph.op(node), &Inputs::from(graph.inputs(node))[..]) {
        (Op::Guard { trap, .. }, _) if let Some([index, length]) = range_check(graph, node) => {
            let (index, length) = (index_if_taken(graph, index), graph.value(Op::ZeroExtend, &[length]));
            let passes = graph.compare(Comparison::Less, index, length);
            graph.set_op(node, Op::Guard { expected: true, trap });
            graph.set_condition(node, passes);
        }
        (Op::Load(_), &[_, index, anchor]) if anchors.contains(&anchor) => {
            let index = index_if_taken(graph, index);
            graph.set_input(node, 1, index);
            graph.set_input(node, 2, NodeId::NONE);
        }
        (Op::Store(access), &[base, index, _, value]) => {
            let mut builder = Builder::before(graph, node);
            let own = builder.emit(Op::Address(access), &[base, index], Stamp::of(Kind::Long));
            let spare = builder.emit(Op::SpareAddress, &[], Stamp::of(Kind::Long));
            let address = builder.select(is_taken, own, spare);
            builder.store(Access::at(access.kind, 0, Alias::Any), [address, NodeId::NONE, NodeId::NONE], value);
            builder.continue_with(node);
            graph.remove_fixed(node, NodeId::NONE);
        }
        _ => {}
    }
}
