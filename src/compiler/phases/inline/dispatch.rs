//! Calls with several possible targets, which get tests for the receiver classes that the profile saw.

use smallvec::SmallVec;

use super::Inliner;
use crate::compiler::Bailout;
use crate::compiler::code::DeoptReason;
use crate::compiler::host::ClassId;
use crate::compiler::ir::{CallSite, Inputs, NodeId, ObjectStamp, TypeTest, decide_by_type};
use crate::compiler::parser::{Caller, Step, Stop, survivor};

const MOST_TARGETS: usize = 3;
/// The least share of a call's receivers for which a class gets a test of its own.
const LEAST_SHARE: f32 = 0.1;

impl Inliner<'_, '_> {
    /// Tests for the classes that the profile saw most, and calls their methods directly.
    pub(super) fn consider_dispatched(&mut self, invoke: NodeId) -> Result<(), Bailout> {
        let Some(call) = self.call_at(invoke) else { return Ok(()) };
        if self.has_spent_all() {
            self.graph.record_call(call.method, "the budget is spent");
            return Ok(());
        }
        let (graph, host) = (&*self.graph, self.graph.host);
        let method = self.methods.get(graph.method_at(graph.origin));
        let Some(types) = method.types_at(graph.origin.bci).filter(|_| call.is_as_written) else {
            self.graph.record_call(call.method, "no receiver is known");
            return Ok(());
        };
        let stamp = graph.object_stamp(graph.input(invoke, 0));
        let is_possible = |class| decide_by_type(TypeTest::exact(class), stamp, host) != Some(false);
        let possible: SmallVec<(ClassId, u32), 4> =
            types.classes.iter().copied().filter(|&(class, _)| is_possible(class)).collect();
        let total = possible.iter().map(|&(_, count)| count as f32).sum::<f32>() + types.others as f32;
        let are_few = types.others == 0 && possible.len() <= MOST_TARGETS;
        let is_worth_a_test = |&(class, share): &(ClassId, f32)| {
            let target = host.select_method(class, call.method).filter(|_| host.is_subtype(class, call.named_class));
            let pays = |target| self.weigh(&self.methods.get(target), call.frequency * share, &[]).is_ok();
            target.is_some_and(|target| are_few || (share >= LEAST_SHARE && pays(target)))
        };
        let shares = possible.iter().map(|&(class, count)| (class, (count as f32 / total).max(0.001)));
        let chosen: SmallVec<(ClassId, f32), 4> = shares.filter(is_worth_a_test).take(MOST_TARGETS).collect();
        if chosen.is_empty() {
            self.graph.record_call(call.method, "too many receiver classes");
            return Ok(());
        }
        let is_complete = are_few && chosen.len() == possible.len();
        self.replace(invoke, call, |caller, arguments, settled| {
            switch_on_class(caller, call, arguments, &chosen, is_complete, settled)
        })
    }
}

fn switch_on_class(
    caller: &mut Caller,
    call: CallSite,
    arguments: &[NodeId],
    classes: &[(ClassId, f32)],
    is_complete: bool,
    settled: &mut usize,
) -> Step<NodeId> {
    let (before, mut refined) = (caller.site.before, Inputs::from(arguments));
    let guards_last = is_complete && caller.may_guard(DeoptReason::TypeProfile);
    let (mut paths, mut rest, mut remaining) = (Vec::new(), Some(caller.build.control), 1.0f32);
    for (index, &(class, share)) in classes.iter().enumerate() {
        let Some(control) = rest else { break };
        (caller.build.control, caller.site.before) = (control, before);
        let test = caller.build.instance_of(arguments[0], TypeTest::exact(class));
        let matched;
        [matched, rest] = if guards_last && index == classes.len() - 1 {
            [caller.guard(test, DeoptReason::TypeProfile).ok().map(|_| caller.build.control), None]
        } else {
            caller.build.branch(test, (share / remaining).min(0.999))
        };
        remaining = (remaining - share).max(0.001);
        if let Some(control) = matched {
            caller.build.control = control;
            refined[0] = caller.build.pi(arguments[0], ObjectStamp::exactly(class), control);
            let value = survivor(caller.call(CallSite { frequency: call.frequency * share, ..call }, &refined));
            paths.extend(value.map_err(Stop::Bailout)?.map(|value| caller.build.path(value)));
        }
    }
    if let Some(control) = rest {
        (caller.build.control, *settled) = (control, caller.build.calls.len());
        caller.build.record_call(call.method, "other receiver classes keep the call");
        let value = caller.invoke(CallSite { frequency: call.frequency * remaining, ..call }, arguments);
        paths.push(caller.build.path(value));
    }
    caller.build.join(&paths).ok_or(Stop::Unreachable)
}
