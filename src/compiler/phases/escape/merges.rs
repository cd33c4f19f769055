//! Merges. What arrives in a variable is a *column*: one value for each way in. A column of virtual objects of one
//! shape stays virtual as a single object, provided that none of them is also in another column, where it would lose
//! its identity.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::objects::{Heap, ObjectId, State, Value};
use super::{Analysis, Edit};
use crate::compiler::ir::{BlockId, Inputs, NodeId, Op};

type Column = SmallVec<Value, 2>;

struct Merge {
    node: NodeId,
    /// The heap at the end of each way in.
    heaps: Vec<Heap>,
    /// The merged object for each column of virtual ones.
    merged: FxHashMap<Column, ObjectId>,
    result: Heap,
}

impl Merge {
    fn field_column(&self, objects: &Column, field: usize) -> Column {
        let objects = objects.iter().filter_map(|value| value.object());
        objects.zip(&self.heaps).map(|(object, heap)| heap.resolve(heap.fields(object)[field])).collect()
    }

    fn resolve(&self, column: &Column) -> Column {
        column.iter().zip(&self.heaps).map(|(&value, heap)| heap.resolve(value)).collect()
    }
}

impl Analysis<'_, '_> {
    /// The objects of a heap that are needed from this block on, in a stable order.
    pub(super) fn live_objects(&self, heap: &Heap, block: BlockId) -> Vec<ObjectId> {
        let mut live: Vec<ObjectId> =
            heap.0.keys().copied().filter(|&object| self.liveness.is_live_in(object, block)).collect();
        live.sort_unstable();
        live
    }

    pub(super) fn have_same_shape(&self, a: ObjectId, b: ObjectId) -> bool {
        Rc::ptr_eq(&self.objects[a.index()].shape, &self.objects[b.index()].shape)
    }

    pub(super) fn merge(&mut self, block: BlockId) -> Heap {
        let heaps: Vec<Heap> = self.cfg[block].predecessors.iter().map(|way| self.heaps[way.index()].clone()).collect();
        let phis = self.liveness.phis(block);
        phis.iter().for_each(|&phi| self.values[phi] = None);
        if heaps.iter().all(Heap::is_empty) {
            return Heap::default();
        }
        let mut merge =
            Merge { node: self.cfg[block].begin, heaps, merged: FxHashMap::default(), result: Heap::default() };
        let mut live = self.live_objects(&merge.heaps[0], block);
        live.retain(|object| merge.heaps.iter().all(|heap| heap.0.contains_key(object)));
        let is_tracked = |&phi: &NodeId| self.graph.inputs(phi)[1..].iter().any(|&value| self.tracked(value).is_some());
        let phis: Inputs = phis.into_iter().filter(is_tracked).collect();
        let itself = |&object: &ObjectId| std::iter::repeat_n(Value::Object(object), merge.heaps.len()).collect();
        let arriving = |&phi: &NodeId| {
            self.graph.inputs(phi)[1..].iter().zip(&merge.heaps).map(|(&value, heap)| self.value(heap, value)).collect()
        };
        let roots: Vec<Column> = live.iter().map(itself).chain(phis.iter().map(arriving)).collect();

        while let Some(column) = self.find_conflict(&merge, &roots) {
            let ends = Inputs::from(self.graph.inputs(merge.node));
            for ((value, heap), end) in column.into_iter().zip(&mut merge.heaps).zip(ends) {
                self.materialize(heap, value, end);
            }
        }

        self.graph.origin = self.graph.position(merge.node);
        for (&object, column) in live.iter().zip(&roots) {
            let column = merge.resolve(column);
            if let Value::Node(node) = self.merge_column(&mut merge, column) {
                merge.result.0.insert(object, State::Materialized(node));
            }
        }
        for (&phi, column) in phis.iter().zip(&roots[live.len()..]) {
            let column = merge.resolve(column);
            match column.iter().map(|value| value.node()).collect::<Option<Inputs>>() {
                Some(nodes) => self.edits.extend(nodes.into_iter().zip(1..).map(|(value, index)| Edit::SetInput {
                    user: phi,
                    index,
                    value,
                })),
                None => {
                    let object = self.merge_column(&mut merge, column);
                    self.remove(phi, Some(object));
                }
            }
        }
        merge.result
    }

    /// A column that is reachable from the roots and whose virtual objects must be materialized.
    fn find_conflict(&self, merge: &Merge, roots: &[Column]) -> Option<Column> {
        let mut owners: FxHashMap<(usize, ObjectId), Column> = FxHashMap::default();
        let mut pending: Vec<Column> = roots.iter().rev().map(|column| merge.resolve(column)).collect();
        while let Some(column) = pending.pop() {
            let objects: SmallVec<ObjectId, 2> = column.iter().filter_map(|value| value.object()).collect();
            let Some(&first) = objects.first() else { continue };
            if owners.get(&(0, first)) == Some(&column) {
                continue;
            }
            let is_one = objects.iter().all(|&object| object == first);
            let fits = |(way, &object): (usize, &ObjectId)| {
                let locks = merge.heaps[way].locks(object);
                let locks_agree = locks == if is_one { merge.heaps[0].locks(first) } else { 0 };
                self.have_same_shape(object, first)
                    && locks_agree
                    && owners.insert((way, object), column.clone()).is_none()
            };
            if objects.len() < column.len() || !objects.iter().enumerate().all(fits) {
                return Some(column);
            }
            let fields = 0..self.objects[first.index()].shape.fields.len();
            pending.extend(fields.map(|field| merge.field_column(&column, field)));
        }
        None
    }

    fn merge_column(&mut self, merge: &mut Merge, column: Column) -> Value {
        let is_one = column.iter().all(|&value| value == column[0]);
        let first = match column[0] {
            Value::Node(_) if is_one => return column[0],
            Value::Node(_) => {
                let inputs: Inputs =
                    std::iter::once(merge.node).chain(column.iter().filter_map(|value| value.node())).collect();
                return Value::Node(self.graph.add(Op::Phi, &inputs, self.graph.infer(Op::Phi, &inputs)));
            }
            Value::Object(first) => first,
        };
        if let Some(&object) = merge.merged.get(&column) {
            return Value::Object(object);
        }
        let (shape, origin) = (self.objects[first.index()].shape.clone(), self.objects[first.index()].origin);
        let object = if is_one { first } else { self.new_object(shape.clone(), origin) };
        merge.merged.insert(column.clone(), object);
        let fields =
            (0..shape.fields.len()).map(|field| self.merge_column(merge, merge.field_column(&column, field))).collect();
        merge.result.0.insert(object, State::Virtual { fields, locks: merge.heaps[0].locks(first) });
        Value::Object(object)
    }
}
