//! Method handles: a call through a constant one is a call of its target.

use smallvec::SmallVec;

use super::Expansion;
use crate::classfile::{Kind, descriptor};
use crate::compiler::code::DeoptReason;
use crate::compiler::host::Dispatch;
use crate::compiler::ir::{CallSite, NodeId, ObjectStamp, Op, Stamp, TypeTest};
use crate::compiler::parser::{Caller, Method, Step};

/// `invokeBasic`, whose receiver says what to call, and the `linkTo…` methods, whose last argument does.
pub fn link(caller: &mut Caller, call: CallSite, method: &Method, arguments: &[NodeId]) -> Option<Step<NodeId>> {
    let (&selector, arguments) = match &*method.info.name {
        "invokeBasic" => (arguments.first()?, arguments),
        _ => arguments.split_last()?,
    };
    let host = caller.build.host;
    let target = host.handle_target(caller.build.as_object(selector)?)?;
    let callee = caller.methods.get(target.method);
    let has_receiver = !callee.info.is_static;
    if (has_receiver && !caller.may_guard(DeoptReason::Intrinsic))
        || !(has_receiver || host.class(callee.info.holder).is_initialized)
    {
        return None;
    }
    // The lambda forms have cast the arguments, so the callee's declared types hold from here on.
    let anchor = caller.build.effect(Op::Anchor, &[]);
    let receiver = has_receiver.then(|| Stamp::declared(host, Kind::Reference, Some(callee.info.holder)));
    let stamps = receiver
        .into_iter()
        .chain(descriptor::parameters(callee.info.descriptor).map(|declared| callee.declared_stamp(declared)));
    let typed = |(&argument, stamp)| {
        if let Stamp::Object(stamp) = stamp { caller.build.pi(argument, stamp, anchor) } else { argument }
    };
    let mut arguments: SmallVec<NodeId, 8> = arguments.iter().zip(stamps).map(typed).collect();

    let call = CallSite {
        method: target.method,
        dispatch: target.dispatch,
        named_class: target.named_class,
        is_as_written: false,
        ..call
    };
    caller.build.record_call(method.id, "constant method handle");
    let mut check_and_call = || {
        if has_receiver {
            let class = matches!(target.dispatch, Dispatch::Interface(_)).then_some(target.named_class);
            let test = match class {
                Some(class) => caller.build.instance_of(arguments[0], TypeTest::subtype(class)),
                None => !caller.build.is_null(arguments[0]),
            };
            let anchor = caller.guard(test, DeoptReason::Intrinsic)?;
            arguments[0] = caller.build.pi(arguments[0], ObjectStamp { class, ..ObjectStamp::NON_NULL }, anchor);
        }
        caller.call(call, &arguments)
    };
    // A handle whose type says void may lead to a method with a result, which is dropped.
    let is_void = descriptor::result(method.info.descriptor) == b"V";
    Some(check_and_call().map(|value| if is_void { NodeId::NONE } else { value }))
}

pub fn is_compile_constant(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let is_constant = at.as_constant(arguments[0]).is_some();
    Ok(Some(at.int(is_constant.into())))
}
