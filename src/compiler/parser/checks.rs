//! Checks and exceptions. A check is a guard until it has failed, and from then on a branch to code that throws.

use super::{Parser, Step, Stop};
use crate::classfile::Kind;
use crate::compiler::abi::RuntimeCall;
use crate::compiler::code::{DeoptReason, Resume, Trap};
use crate::compiler::host::ClassId;
use crate::compiler::ir::{Access, Alias, Comparison, NodeId, ObjectStamp, Op, Path, Stamp, Test, TypeTest};

/// The probability that a check passes, once it is known to fail at times.
pub(super) const LIKELY: f32 = 0.999;

impl Parser<'_, '_> {
    fn trap(&self, reason: DeoptReason) -> Trap {
        Trap { reason, method: self.method.id, bci: self.bci() }
    }

    pub(super) fn deoptimize<T>(&mut self, reason: DeoptReason) -> Step<T> {
        let (trap, state) = (self.trap(reason), self.replay_state());
        self.build.effect(Op::Deoptimize(trap), &[state]);
        Err(Stop::Unreachable)
    }

    /// What a symbol stands for. One that is unresolved is left to the interpreter.
    pub(super) fn resolved<T>(&mut self, symbol: Option<T>) -> Step<T> {
        symbol.map_or_else(|| self.deoptimize(DeoptReason::Unresolved), Ok)
    }

    /// Deoptimizes unless the test holds, and answers with the anchor.
    pub(super) fn guard(&mut self, test: Test, reason: DeoptReason) -> Step<NodeId> {
        if self.build.known(test) == Some(true) {
            return Ok(NodeId::NONE);
        }
        let (trap, state) = (self.trap(reason), self.replay_state());
        let anchor = self.build.guard(test, trap, state).ok_or(Stop::Unreachable)?;
        self.learn(test, anchor);
        Ok(anchor)
    }

    /// Improves the stamps in the frame by a test that holds from the anchor on.
    pub(super) fn learn(&mut self, test: Test, anchor: NodeId) {
        let Some((object, stamp)) = self.build.object_fact(test) else { return };
        let object = self.build.unrefined(object);
        for slot in 0..self.frame.top {
            let value = self.frame.slots[slot];
            if self.build.unrefined(value) == object {
                self.frame.slots[slot] = self.build.pi(value, stamp, anchor);
            }
        }
    }

    /// Whether the failure of a check may be left to the interpreter.
    fn expects_success(&self, reason: DeoptReason) -> bool {
        let has_run =
            self.method.profile().is_mature || self.methods.get(self.build.request.method).profile().is_mature;
        has_run && !self.method.profile().has_failed(self.bci(), reason)
    }

    /// Throws the exception that the call makes unless the test holds, and answers with the anchor.
    pub(super) fn check(
        &mut self,
        test: Test,
        reason: DeoptReason,
        make: RuntimeCall,
        arguments: &[NodeId],
    ) -> Step<NodeId> {
        if self.build.known(test) == Some(true) || self.expects_success(reason) {
            return self.guard(test, reason);
        }
        let [passed, failed] = self.build.branch(test, LIKELY);
        self.detour(failed.expect("the test is not known to hold"), |parser| {
            let state = parser.state(Resume::Throwing, parser.bci(), parser.locals());
            let inputs = [arguments, &[state]].concat();
            // With its class known, the handler is too. If that does not look at the exception, none is made.
            let class = make.exception_made().and_then(|name| parser.build.host.boot_class(name));
            let stamp = Stamp::Object(class.map_or(ObjectStamp::NON_NULL, ObjectStamp::exactly));
            let exception = parser.build.emit(Op::Runtime(make), &inputs, stamp);
            parser.throw(exception)
        })?;
        self.build.control = passed.ok_or(Stop::Unreachable)?;
        self.learn(test, self.build.control);
        Ok(self.build.control)
    }

    pub(super) fn non_null(&mut self, object: NodeId) -> Step<NodeId> {
        if self.build.object_stamp(object).is_non_null {
            return Ok(object);
        }
        let test = !self.build.is_null(object);
        let anchor = self.check(test, DeoptReason::NullCheck, RuntimeCall::NewNullPointerException, &[])?;
        Ok(self.build.pi(object, ObjectStamp::NON_NULL, anchor))
    }

    pub(super) fn check_length(&mut self, length: NodeId) -> Step {
        let test = !self.build.compare_with(Comparison::Less, length, 0);
        self.check(test, DeoptReason::NegativeArraySize, RuntimeCall::NewNegativeSizeException, &[length]).map(drop)
    }

    /// Makes sure that a class is initialized, or is being initialized by this thread.
    pub(super) fn initialize(&mut self, class: ClassId) -> Step {
        let (host, info) = (self.build.host, &self.method.info);
        if (info.is_static && info.holder == class) || host.class(class).is_initialized {
            return Ok(());
        }
        if self.method.trusts_profile(self.bci(), DeoptReason::Uninitialized) {
            return self.deoptimize(DeoptReason::Uninitialized);
        }
        let class = self.build.class_constant(class);
        let access = Access { is_ordered: true, ..Access::at(Kind::Byte, host.layout().class.initialized, Alias::Any) };
        let flag = self.build.load(access, [class, NodeId::NONE, NodeId::NONE], Stamp::of(Kind::Byte));
        let is_done = self.build.compare_with(Comparison::Equal, flag, 1);
        let [done, pending] = self.build.branch(is_done, LIKELY).map(|way| way.expect("a load is not constant"));

        // An initializer has side effects, and a stack trace must show this very instruction.
        self.side_effect();
        let state = self.replay_state();
        self.build.control = pending;
        self.build.effect(Op::Runtime(RuntimeCall::InitializeClass), &[class, state]);
        if self.build.view_state(state).frame.is_covered {
            let caught = self.build.catch(self.build.control);
            self.throw_from(&[caught])?;
        }
        self.build.merge([done, self.build.control]);
        Ok(())
    }

    /// Whether a call at the current instruction needs a path for its exception.
    pub(super) fn catches(&self) -> bool {
        let profile = self.method.profile();
        (self.context.caller_catches || self.has_cleanup(self.bci()))
            && (!profile.is_mature || profile.exceptions.contains(&self.bci()))
    }

    /// Throws what these paths yield at the current instruction, and goes on where control is now.
    pub(super) fn throw_from(&mut self, paths: &[Path]) -> Step {
        if paths.is_empty() {
            return Ok(());
        }
        self.detour(self.build.control, |parser| {
            let exception = parser.build.join(paths).ok_or(Stop::Unreachable)?;
            parser.side_effect();
            parser.throw(exception)
        })
    }

    /// Ends the chain of fixed nodes with a jump to the handler of an exception, or out of the method.
    pub(super) fn throw(&mut self, exception: NodeId) -> Step {
        let (bci, locals) = (self.bci(), self.locals());
        self.frame.top = locals;
        self.frame.push(Kind::Reference, exception);
        for handler in self.method.info.handlers.iter().filter(|handler| handler.covers(bci)) {
            if handler.catch_type == 0 {
                return self.go_to(handler.handler);
            }
            let Some(class) = self.build.host.resolve_class(self.method.id, handler.catch_type) else {
                // The state is covered, so the interpreter does the search.
                let state = self.state(Resume::Throwing, bci, locals);
                self.build.effect(Op::Throw, &[exception, state]);
                return Ok(());
            };
            let test = self.build.instance_of(exception, TypeTest::subtype(class));
            let [caught, missed] = self.build.branch(test, 0.5);
            if let Some(caught) = caught {
                self.detour(caught, |parser| {
                    parser.learn(test, caught);
                    parser.go_to(handler.handler)
                })?;
            }
            self.build.control = missed.ok_or(Stop::Unreachable)?;
        }
        self.unlock_method()?;
        if self.is_inlined() {
            self.throws.push(self.build.path(exception));
        } else {
            self.frame.slots.fill(NodeId::NONE);
            let state = self.state_with(self.describe(Resume::Throwing, bci, locals));
            self.build.effect(Op::Throw, &[exception, state]);
        }
        Ok(())
    }
}
