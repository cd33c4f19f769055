//! `--compile`: compiles methods that have never run.
//!
//! Code that names an unresolved symbol only deoptimizes, so a method's symbols are resolved first, and those of the
//! methods that it may inline. No class is initialized for that.

use std::borrow::Cow;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::{hierarchy, jit};
use crate::classfile::bytecode::{self, Bci, Instruction};
use crate::compiler::code::Tier;
use crate::interpreter::Translation;
use crate::runtime::{ClassRef, MethodRef, Result, Thread, resolve};

/// How many methods are prepared for one compilation, the nearest callees first.
const MOST_PREPARED: usize = 300;

/// Takes the place of `main`. Answers whether every pattern had a method to compile, and all were compiled.
pub fn compile_requested(thread: &Thread, main_class: ClassRef) -> bool {
    let mut is_complete = true;
    for pattern in &jit().options.compile {
        // A class that the main class names is likely to be what a wildcard is for.
        let named = (0..=u16::MAX)
            .filter_map(|index| main_class.constants.class_name(index))
            .filter(|name| pattern.matches_class(name));
        for name in named.map(Cow::Borrowed).chain(pattern.exact_class()) {
            thread.ignoring(main_class.loader.try_load(thread, &name));
        }
        let methods: Vec<_> = pattern.loaded_methods().into_iter().filter(|method| !method.code.is_empty()).collect();
        is_complete &= !methods.is_empty();
        methods.into_iter().for_each(|method| is_complete &= compile(thread, method));
    }
    is_complete
}

fn compile(thread: &Thread, method: MethodRef) -> bool {
    if thread.ignoring(method.holder().link(thread)).is_none() {
        super::observer::refused(method, "its class fails to link; run the program to see the error");
    } else if Translation::try_of(method).is_ok() {
        prepare(thread, method);
        jit().broker.request(thread, method, None, Tier::Optimizing);
    }
    method.has_compiled_code()
}

fn prepare(thread: &Thread, root: MethodRef) {
    let (mut pending, mut seen) = (VecDeque::from([root]), FxHashSet::from_iter([root.id()]));
    for _ in 0..MOST_PREPARED {
        let Some(method) = pending.pop_front() else { return };
        for (bci, instruction) in bytecode::instructions(method.code) {
            // What fails to resolve is compiled as the deoptimization that it would be.
            let callee = thread.ignoring(resolve_symbol(thread, method, bci, instruction)).flatten();
            pending.extend(callee.filter(|callee| seen.insert(callee.id())));
        }
    }
}

/// Answers with the method that the instruction calls, if it is a call.
fn resolve_symbol(thread: &Thread, method: MethodRef, bci: Bci, instruction: Instruction) -> Result<Option<MethodRef>> {
    use Instruction::*;
    let field = |index, is_static, is_store| resolve::field(thread, method, index, is_static, is_store).map(drop);
    match instruction {
        Invoke(kind, index) => {
            let call = resolve::call(thread, method, bci, kind, index)?;
            let only_target = kind.has_receiver().then(|| hierarchy::unique_method(call.named_class, call.method));
            let callee = only_target.flatten().filter(|_| call.method.is_abstract()).unwrap_or(call.method);
            return callee.holder().link(thread).map(|()| Some(callee));
        }
        GetStatic(index) => field(index, true, false)?,
        PutStatic(index) => field(index, true, true)?,
        GetField(index) => field(index, false, false)?,
        PutField(index) => field(index, false, true)?,
        LoadConstant { index, .. } => _ = resolve::constant(thread, method.holder(), index)?,
        New(index) | NewReferenceArray(index) | NewMultiArray { index, .. } | CheckCast(index) | InstanceOf(index) => {
            resolve::class(thread, method.holder(), index)?;
        }
        _ => {}
    }
    Ok(None)
}
