//! Loops. The header assumes that the virtual objects stay virtual, with a phi for each field, and each back edge must
//! bring objects that match. One that only a phi or a field refers to may be a new object on each round.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use super::objects::{Heap, ObjectId, State, Value};
use crate::compiler::ir::{BlockId, LoopId, NodeId, Op, Stamp};

/// What a loop's header assumes.
struct Header {
    block: BlockId,
    heap: Heap,
    /// The objects that must be the same on each round.
    invariant: Vec<ObjectId>,
    /// Each phi, with the virtual object that it is.
    phis: Vec<(NodeId, Option<ObjectId>)>,
}

impl Analysis<'_, '_> {
    pub(super) fn visit_loop(&mut self, id: LoopId) {
        let (block, limit) = (self.cfg[id].header, self.cfg[id].limit);
        let (first_new, first_edit) = (self.graph.id_limit(), self.edits.len());
        loop {
            let (known_escapes, header) = (self.escapes_in_loop.len(), self.enter_loop(block));
            self.visit_block(block, header.heap.clone());
            self.visit_blocks(BlockId(block.0 + 1), limit);
            let failed: Vec<ObjectId> =
                (1..self.cfg[block].predecessors.len()).flat_map(|way| self.close_loop(&header, way)).collect();
            if failed.is_empty() {
                return;
            }
            self.escapes_in_loop
                .extend(failed.iter().map(|object| (self.cfg[block].begin, self.objects[object.index()].origin)));
            assert!(self.escapes_in_loop.len() > known_escapes, "each visit of a loop learns something");
            self.edits.truncate(first_edit);
            self.discard_nodes(first_new);
        }
    }

    fn enter_loop(&mut self, block: BlockId) -> Header {
        let begin = self.cfg[block].begin;
        let (end, mut entry) =
            (self.graph.input(begin, 0), self.heaps[self.cfg[block].predecessors[0].index()].clone());
        let (live, phis) = (self.live_objects(&entry, block), self.liveness.phis(block));
        let entering = phis.iter().filter_map(|&phi| self.tracked(self.graph.input(phi, 1)));
        let roots: Vec<ObjectId> = live.iter().copied().chain(entering).collect();
        for object in reachable(&entry, &roots) {
            if self.escapes_in_loop.contains(&(begin, self.objects[object.index()].origin)) {
                self.materialize(&mut entry, Value::Object(object), end);
            }
        }

        self.graph.origin = self.graph.position(begin);
        let mut heap = Heap(live.iter().map(|object| (*object, entry.0[object].clone())).collect());
        for object in reachable(&entry, &roots) {
            let (shape, values) = (self.objects[object.index()].shape.clone(), entry.fields(object));
            let fields = shape.fields.iter().zip(values.iter()).map(|(field, &value)| match entry.resolve(value) {
                Value::Node(node) => {
                    Value::Node(self.graph.add(Op::Phi, &[begin, node], Stamp::of(field.kind.on_stack())))
                }
                inner => inner,
            });
            heap.0.insert(object, State::Virtual { fields: fields.collect(), locks: entry.locks(object) });
        }
        let mut assume = |phi: NodeId| {
            let object = self.value(&entry, self.graph.input(phi, 1)).object();
            self.values[phi] = None;
            match object {
                Some(object) => self.remove(phi, Some(Value::Object(object))),
                None => self.give_real_input(&mut entry, phi, 1, end),
            }
            (phi, object)
        };
        let phis = phis.iter().map(|&phi| assume(phi)).collect();
        let invariant =
            live.into_iter().filter(|&object| heap.resolve(Value::Object(object)).object().is_some()).collect();
        Header { block, heap, invariant, phis }
    }

    /// Completes the header's phis for one back edge. Answers with the objects for which its assumption fails.
    fn close_loop(&mut self, header: &Header, way: usize) -> Vec<ObjectId> {
        let end = self.graph.input(self.cfg[header.block].begin, way);
        let mut heap = self.heaps[self.cfg[header.block].predecessors[way].index()].clone();
        let mut pending: Vec<(ObjectId, Value)> = Vec::new();
        for &(phi, object) in &header.phis {
            match object {
                Some(object) => pending.push((object, self.value(&heap, self.graph.input(phi, way + 1)))),
                None => self.give_real_input(&mut heap, phi, way + 1, end),
            }
        }
        pending.extend(header.invariant.iter().map(|&object| (object, Value::Object(object))));

        let (mut matches, mut taken, mut failed) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
        while let Some((assumed, arriving)) = pending.pop() {
            let fits = |&object: &ObjectId| {
                self.have_same_shape(assumed, object) && heap.locks(object) == header.heap.locks(assumed)
            };
            match (heap.resolve(arriving).object().filter(fits), matches.get(&assumed)) {
                (Some(object), Some(&matched)) if object == matched => {}
                (Some(object), None) if taken.insert(object) => {
                    matches.insert(assumed, object);
                    for (&field, &value) in header.heap.fields(assumed).iter().zip(heap.fields(object).iter()) {
                        match field {
                            Value::Object(inner) => pending.push((inner, value)),
                            Value::Node(phi) => {
                                let value = self.materialize(&mut heap, value, end);
                                self.graph.push_input(phi, value);
                            }
                        }
                    }
                }
                _ => failed.push(assumed),
            }
        }
        // Giving a field its value may have materialized an object that had already matched.
        let has_escaped = |object| heap.resolve(Value::Object(object)).node().is_some();
        failed.extend(matches.into_iter().filter(|&(_, object)| has_escaped(object)).map(|(assumed, _)| assumed));
        failed
    }
}

/// The virtual objects among the roots and all that they refer to.
fn reachable(heap: &Heap, roots: &[ObjectId]) -> Vec<ObjectId> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<Value> = roots.iter().map(|&object| Value::Object(object)).collect();
    while let Some(value) = pending.pop() {
        if let Some(object) = heap.resolve(value).object().filter(|&object| seen.insert(object)) {
            found.push(object);
            pending.extend(heap.fields(object).iter());
        }
    }
    found
}
