//! Jump threading: where paths merge only for a branch to tell them apart again, each path whose way is known goes
//! straight on. This turns an inlined method that answers with a boolean, an index or null back into branches, and so
//! keeps a new object apart from the null that it would be merged with.
//!
//! The merge then no longer dominates the users of its phis. They get new phis on demand, as in Braun et al., "Simple
//! and Efficient Construction of Static Single Assignment Form" (2013).

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::canonicalize;
use crate::compiler::ir::{Builder, Graph, Inputs, NodeId, Op, Test};

/// How many nodes may depend on the phis of a merge. This bounds the work, and the depth of recursion.
const MOST_DEPENDENTS: usize = 300;
/// Threading one merge may put another before a branch.
const ROUNDS: usize = 3;

pub fn run(graph: &mut Graph) {
    let mut seen = 0;
    for _ in 0..ROUNDS {
        for node in graph.ids_since(std::mem::replace(&mut seen, graph.id_limit())) {
            if graph.op(node) == Op::Merge && tests_a_phi(graph, node) {
                absorb_earlier_merges(graph, node);
                thread(graph, node, MOST_DEPENDENTS);
                canonicalize::run(graph);
            }
        }
    }
}

/// Threads the paths through a merge if nothing but its branch uses its phi, which costs next to nothing.
pub fn thread_if_trivial(graph: &mut Graph, merge: NodeId) {
    if tests_a_phi(graph, merge) {
        thread(graph, merge, 1);
    }
}

/// Has the paths into an empty merge that leads to this one come here directly, so that their values show.
fn absorb_earlier_merges(graph: &mut Graph, merge: NodeId) {
    let (phis, mut pending): (Inputs, _) = (graph.phis(merge).collect(), graph.inputs(merge).to_vec());
    while let Some(link) = pending.pop() {
        let earlier = graph.predecessor(link);
        let only_passes_on =
            |&user: &NodeId| graph.op(user) == Op::Phi && graph.uses(user).iter().all(|user| phis.contains(user));
        if graph.op(earlier) != Op::Merge || !graph.uses(earlier).iter().all(only_passes_on) {
            continue;
        }
        let place = graph.end_index(link) + 1;
        while let Some(&end) = graph.inputs(earlier).last() {
            for &phi in &phis {
                let value = graph.input(phi, place);
                let is_merged_there = graph.is_phi_of(value, earlier);
                graph.push_input(
                    phi,
                    if is_merged_there { graph.input(value, graph.end_index(end) + 1) } else { value },
                );
            }
            graph.detach_end(end);
            graph.attach_end(end, merge);
            pending.push(end);
        }
        graph.delete_unreachable(earlier);
    }
}

fn thread(graph: &mut Graph, merge: NodeId, most_dependents: usize) {
    let split = graph.next(merge);
    let phis: Inputs = graph.phis(merge).collect();
    let is_an_anchor = phis.len() != graph.uses(merge).len();
    let Some((dependents, users)) = dependents(graph, &phis, split, most_dependents).filter(|_| !is_an_anchor) else {
        return;
    };
    graph.origin = graph.position(split);
    let ends = Inputs::from(graph.inputs(merge));
    let known: Vec<_> = ends.iter().flat_map(|&end| ways_from(graph, split, end)).collect();

    let mut repair = Repair { graph, merge, dependents, versions: FxHashMap::default(), incomplete: Vec::new() };
    let mut targets = FxHashMap::default();
    for &(end, begin) in &known {
        let target = *targets.entry(begin).or_insert_with(|| repair.open_target(begin, &phis));
        repair.redirect(end, target, &phis);
    }
    if !known.is_empty() {
        users.into_iter().for_each(|user| repair.reconnect(user));
    }
    if graph.inputs(merge).is_empty() {
        graph.delete_unreachable(merge);
    }
}

fn tests_a_phi(graph: &Graph, merge: NodeId) -> bool {
    let split = graph.next(merge);
    let tested = match graph.op(split) {
        Op::If => graph.inputs(graph.input(split, 0)),
        Op::Switch(_) => graph.inputs(split),
        _ => &[],
    };
    tested.iter().any(|&operand| graph.is_phi_of(graph.unrefined(operand), merge))
}

/// The successor that a split takes when control has come through this end of the merge before it. If the path
/// brings the outcome of a test of its own, it branches on that, and each of its two ends has a way.
fn ways_from(graph: &mut Graph, split: NodeId, end: NodeId) -> SmallVec<(NodeId, NodeId), 2> {
    let (merge, place, tested) = (graph.next(end), graph.end_index(end) + 1, graph.input(split, 0));
    let on_this_path = |&value: &NodeId| match graph.unrefined(value) {
        phi if graph.is_phi_of(phi, merge) => graph.input(phi, place),
        _ => value,
    };
    let successors = Inputs::from(graph.successors(split));
    if let Op::Switch(table) = graph.op(split) {
        let key = graph.as_integer(on_this_path(&tested));
        return key.map(|key| (end, successors[graph.switches[table as usize].successor(key)])).into_iter().collect();
    }
    let operands: Inputs = graph.inputs(tested).iter().map(on_this_path).collect();
    let is_outcome = matches!(operands[..], [x, y] if [(x, y), (y, x)].into_iter().any(|(outcome, other)| {
        matches!(graph.op(outcome), Op::Select | Op::ThreeWay { .. }) && graph.as_constant(other).is_some()
    }));
    match graph.fold_condition(graph.op(tested), &operands) {
        Some(test) if let Some(holds) = graph.known(test) => [(end, successors[usize::from(!holds)])].into(),
        Some(test) if is_outcome => {
            fork(graph, end, test, graph.probability(successors[0])).into_iter().zip(successors).collect()
        }
        _ => SmallVec::new(),
    }
}

/// Makes two ends of one, for where a test holds and where it fails.
fn fork(graph: &mut Graph, end: NodeId, test: Test, probability: f32) -> [NodeId; 2] {
    let (merge, place) = (graph.next(end), graph.end_index(end) + 1);
    let mut build = Builder { control: graph.cut_before(end), graph };
    let [holds, fails] = build.branch(test, probability).map(|way| way.expect("the outcome is not known"));
    graph.link(holds, end);
    for phi in graph.phis(merge).collect::<Inputs>() {
        graph.push_input(phi, graph.input(phi, place));
    }
    [end, graph.append_end(fails, merge)]
}

/// The phis with the floating nodes that are computed from them, and the fixed nodes and other phis that use any of
/// those, the split aside. `None` if there are too many.
fn dependents(graph: &Graph, phis: &[NodeId], split: NodeId, most: usize) -> Option<(FxHashSet<NodeId>, Vec<NodeId>)> {
    let (mut floating, mut users) = (FxHashSet::from_iter(phis.iter().copied()), Vec::new());
    let (mut pending, mut budget) = (phis.to_vec(), most + 1);
    while let Some(node) = pending.pop() {
        budget = budget.checked_sub(graph.uses(node).len())?;
        for &user in graph.uses(node).iter().filter(|&&user| user != split) {
            if graph.op(user).is_fixed() || graph.op(user) == Op::Phi {
                users.push(user);
            } else if floating.insert(user) {
                pending.push(user);
            }
        }
    }
    users.sort_unstable();
    users.dedup();
    Some((floating, users))
}

struct Repair<'g, 'h> {
    graph: &'g mut Graph<'h>,
    /// The merge that paths go around.
    merge: NodeId,
    dependents: FxHashSet<NodeId>,
    /// What stands for a dependent node after a later merge.
    versions: FxHashMap<(NodeId, NodeId), NodeId>,
    /// New phis whose inputs are still the old phi.
    incomplete: Vec<NodeId>,
}

impl Repair<'_, '_> {
    /// A merge after a successor of the split, for paths to join.
    fn open_target(&mut self, begin: NodeId, phis: &[NodeId]) -> NodeId {
        let target = self.graph.merge_after(begin);
        for &phi in phis {
            let version = self.graph.add(Op::Phi, &[target, phi], self.graph.stamp(phi));
            self.versions.insert((phi, target), version);
        }
        target
    }

    fn redirect(&mut self, end: NodeId, target: NodeId, phis: &[NodeId]) {
        let place = self.graph.end_index(end) + 1;
        for &phi in phis {
            self.graph.push_input(self.versions[&(phi, target)], self.graph.input(phi, place));
        }
        self.graph.detach_end(end);
        self.graph.attach_end(end, target);
        self.graph.touch(self.merge);
    }

    /// Gives a fixed node or a phi the versions of its inputs that hold where it needs them.
    fn reconnect(&mut self, user: NodeId) {
        self.incomplete.push(user);
        while let Some(user) = self.incomplete.pop() {
            for index in 0..self.graph.inputs(user).len() {
                let input = self.graph.input(user, index);
                if self.dependents.contains(&input) {
                    let is_phi = self.graph.op(user) == Op::Phi;
                    let place = if is_phi { self.graph.input(self.graph.input(user, 0), index - 1) } else { user };
                    let version = self.version(input, self.last_merge(place));
                    self.graph.set_input(user, index, version);
                }
            }
        }
    }

    /// No phi changes its version between a merge and the next.
    fn last_merge(&self, fixed: NodeId) -> NodeId {
        let mut upwards = std::iter::successors(Some(fixed), |&node| self.graph.predecessor(node).some());
        upwards.find(|&node| self.graph.op(node).is_merge()).expect("a phi's merge dominates its users")
    }

    fn version(&mut self, node: NodeId, merge: NodeId) -> NodeId {
        if merge == self.merge || !self.dependents.contains(&node) {
            return node;
        }
        if let Some(&version) = self.versions.get(&(node, merge)) {
            return version;
        }
        let (op, stamp) = (self.graph.op(node), self.graph.stamp(node));
        let inputs: Inputs = match op {
            Op::Phi => std::iter::once(merge).chain(self.graph.inputs(merge).iter().map(|_| node)).collect(),
            _ => Inputs::from(self.graph.inputs(node)).into_iter().map(|input| self.version(input, merge)).collect(),
        };
        self.graph.origin = self.graph.position(node);
        let version = match op.is_value_numbered() {
            true => self.graph.unique(op, &inputs, |_| stamp),
            false => self.graph.add(op, &inputs, stamp),
        };
        self.incomplete.extend((op == Op::Phi).then_some(version));
        self.versions.insert((node, merge), version);
        version
    }
}
