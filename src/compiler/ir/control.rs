//! Control edges, and the edits that keep them whole.

use super::{Graph, Inputs, NodeId, Op, Probability, Stamp, Test};

impl Graph<'_> {
    pub fn successors(&self, node: NodeId) -> &[NodeId] {
        &self.nodes[node.index()].successors
    }

    /// The only or first successor.
    pub fn next(&self, node: NodeId) -> NodeId {
        self.successors(node)[0]
    }

    /// [`NodeId::NONE`] for the start and for a merge, whose ends are its inputs.
    pub fn predecessor(&self, node: NodeId) -> NodeId {
        self.nodes[node.index()].predecessor
    }

    pub fn ends_block(&self, node: NodeId) -> bool {
        self.successors(node).len() != 1 || matches!(self.op(node), Op::End | Op::Switch(_))
    }

    /// The node that begins the block of a fixed node.
    pub fn block_begin(&self, mut node: NodeId) -> NodeId {
        while !self.op(node).begins_block() {
            node = self.predecessor(node);
        }
        node
    }

    /// The fixed nodes after this one in its block.
    pub fn rest_of_block(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| (!self.ends_block(node)).then(|| self.next(node))).skip(1)
    }

    /// Empty for a node that is no merge.
    pub fn phis(&self, merge: NodeId) -> impl Iterator<Item = NodeId> {
        let users = if self.op(merge).is_merge() { self.uses(merge) } else { &[] };
        users.iter().copied().filter(|&user| matches!(self.op(user), Op::Phi))
    }

    pub fn is_phi_of(&self, node: NodeId, merge: NodeId) -> bool {
        self.op(node) == Op::Phi && self.input(node, 0) == merge
    }

    /// Whether a node has no place in the control flow, not even a phi's.
    pub fn floats(&self, node: NodeId) -> bool {
        !self.op(node).is_fixed() && self.op(node) != Op::Phi
    }

    /// The place of an `End` among its merge's inputs. A phi's value for it is at one more.
    pub fn end_index(&self, end: NodeId) -> usize {
        self.inputs(self.next(end)).iter().position(|&other| other == end).expect("an end is an input of its merge")
    }

    /// How likely the split before a `Begin` or `Catch` is to go there.
    pub fn probability(&self, begin: NodeId) -> f32 {
        const EXCEPTION: f32 = 0.001;
        if let Op::Begin(probability) = self.op(begin) { probability.get() } else { EXCEPTION }
    }

    /// Adds a successor.
    pub fn link(&mut self, node: NodeId, successor: NodeId) {
        self.nodes[node.index()].successors.push(successor);
        self.nodes[successor.index()].predecessor = node;
    }

    /// Takes a node and all that follows from its predecessor, which is the answer.
    pub fn cut_before(&mut self, node: NodeId) -> NodeId {
        let predecessor = std::mem::replace(&mut self.nodes[node.index()].predecessor, NodeId::NONE);
        self.nodes[predecessor.index()].successors.retain(|successor| *successor != node);
        predecessor
    }

    /// A new fixed node after one that has no successor yet.
    pub fn append(&mut self, after: NodeId, op: Op, inputs: &[NodeId], stamp: Stamp) -> NodeId {
        let node = self.add(op, inputs, stamp);
        self.link(after, node);
        node
    }

    /// Puts a fixed node that is not in the control flow before one that does not begin a block.
    pub fn insert_before(&mut self, before: NodeId, node: NodeId) {
        let predecessor = self.cut_before(before);
        self.link(predecessor, node);
        self.link(node, before);
    }

    /// Takes a node with one successor out of the control flow. It keeps its inputs and uses.
    pub fn unlink(&mut self, node: NodeId) {
        let next = self.next(node);
        self.cut_before(next);
        let predecessor = self.cut_before(node);
        self.link(predecessor, next);
        self.touch(next);
    }

    /// Deletes a node with one successor, and gives its uses to `replacement`. What is anchored to a value stays there.
    pub fn remove_fixed(&mut self, node: NodeId, replacement: NodeId) {
        let is_anchored =
            |&user: &NodeId| self.op(user).anchor_index().is_some_and(|at| self.inputs(user).get(at) == Some(&node));
        if self.stamp(node) != Stamp::Void && self.uses(node).iter().any(is_anchored) {
            Inputs::from(self.uses(node)).into_iter().for_each(|user| self.replace_operand(user, node, replacement));
            return self.retire(node);
        }
        self.unlink(node);
        self.replace(node, replacement);
    }

    pub fn append_begin(&mut self, split: NodeId, probability: f32) -> NodeId {
        self.append(split, Op::Begin(Probability::new(probability)), &[], Stamp::Void)
    }

    /// Appends an `If` whose condition holds with this probability, and answers with its true and false successors.
    pub fn append_if(&mut self, after: NodeId, condition: NodeId, probability: f32) -> [NodeId; 2] {
        let split = self.append(after, Op::If, &[condition], Stamp::Void);
        [probability, 1.0 - probability].map(|probability| self.append_begin(split, probability))
    }

    /// Gives an `If`, a `Guard` or a `Select` a test that is equivalent to its condition.
    pub fn set_condition(&mut self, user: NodeId, test: Test) {
        self.set_input(user, 0, test.node);
        match self.op(user) {
            _ if !test.is_negated => {}
            Op::If => self.nodes[user.index()].successors.swap(0, 1),
            Op::Guard { expected, trap } => self.set_op(user, Op::Guard { expected: !expected, trap }),
            _ => self.nodes[user.index()].inputs.swap(1, 2),
        }
    }

    /// Appends an `End` that leads to a merge. The caller gives each phi its value.
    pub fn append_end(&mut self, after: NodeId, merge: NodeId) -> NodeId {
        let end = self.append(after, Op::End, &[], Stamp::Void);
        self.attach_end(end, merge);
        end
    }

    /// Makes an `End` that leads nowhere the last of a merge. The caller gives each phi its value.
    pub fn attach_end(&mut self, end: NodeId, merge: NodeId) {
        self.nodes[end.index()].successors.push(merge);
        self.push_input(merge, end);
    }

    /// Takes an `End` from its merge, and its values from the phis.
    pub fn detach_end(&mut self, end: NodeId) {
        let (merge, index) = (self.next(end), self.end_index(end));
        for phi in self.phis(merge).collect::<Inputs>() {
            self.remove_input(phi, index + 1);
        }
        self.remove_input(merge, index);
        self.nodes[end.index()].successors.clear();
    }

    /// Deletes a node that control no longer reaches, all that only it leads to, and all that uses those.
    pub fn delete_unreachable(&mut self, first: NodeId) {
        let mut dead = vec![first];
        let mut visited = 0;
        while let Some(&node) = dead.get(visited) {
            visited += 1;
            match (self.op(node), self.successors(node)) {
                (Op::End, &[merge]) => {
                    let was_entry = self.op(merge) == Op::LoopBegin && self.input(merge, 0) == node;
                    self.detach_end(node);
                    if was_entry {
                        // The back edges will be found dead from within, and must not take the loop for alive.
                        for back_edge in Inputs::from(self.inputs(merge)) {
                            self.detach_end(back_edge);
                        }
                    }
                    if self.inputs(merge).is_empty() {
                        dead.push(merge);
                    }
                }
                (_, successors) => dead.extend_from_slice(successors),
            }
        }
        while let Some(node) = dead.pop() {
            dead.extend_from_slice(self.uses(node));
            self.delete(node);
        }
    }

    /// Replaces a control split by the one successor that it goes to.
    pub fn fold_split(&mut self, split: NodeId, survivor: NodeId) {
        let others: Inputs = self.successors(split).iter().copied().filter(|&other| other != survivor).collect();
        let predecessor = self.cut_before(split);
        self.delete(split);
        self.link(predecessor, survivor);
        self.retire(survivor);
        others.into_iter().for_each(|other| self.delete_unreachable(other));
    }

    /// Removes a node with one successor and no value. If anything is anchored to it, an `Anchor` takes its place.
    pub fn retire(&mut self, node: NodeId) {
        if self.uses(node).is_empty() {
            self.remove_fixed(node, NodeId::NONE);
        } else {
            while let Some(last) = self.inputs(node).len().checked_sub(1) {
                self.remove_input(node, last);
            }
            self.set_op(node, Op::Anchor);
            self.set_stamp(node, Stamp::Void);
        }
    }

    /// Puts a merge directly after a `Begin` or a `Guard`, so that other paths can join there. What was anchored moves to it.
    pub fn merge_after(&mut self, begin: NodeId) -> NodeId {
        let next = self.next(begin);
        self.cut_before(next);
        let merge = self.add(Op::Merge, &[], Stamp::Void);
        self.replace_uses(begin, merge);
        self.append_end(begin, merge);
        self.link(merge, next);
        merge
    }
}
