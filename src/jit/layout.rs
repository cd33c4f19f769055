//! Tells the compiler where the VM keeps things, and holds both to the same object format.

use std::mem::offset_of;

use crate::compiler::abi::{self, ClassLayout, Layout, ThreadLayout};
use crate::heap::{self, Tlab, address_space, mark};
use crate::interpreter::profile::{Counter, TypeCells};
use crate::runtime::{Class, Method, Supertypes, Thread, mirror};

const _: () = assert!(
    abi::REFERENCE_SHIFT == heap::REFERENCE_SHIFT
        && abi::MARK_OFFSET as usize == heap::MARK_OFFSET
        && abi::ARRAY_LENGTH_OFFSET as usize == heap::ARRAY_LENGTH_OFFSET
        && abi::ARRAY_BASE_OFFSET as usize == heap::ARRAY_BASE_OFFSET
        && abi::CARD_SHIFT == heap::CARD_SHIFT
        && abi::ZEROING_STEP as usize == Tlab::STEP_WORDS * heap::WORD
        && abi::LOCKED == mark::LOCKED
        && abi::CONTENDED == mark::CONTENDED
        && abi::HASH_SHIFT == mark::HASH_SHIFT
        && abi::COUNTER_LIMIT_OFFSET as usize == offset_of!(Counter, next_check)
        && abi::FIRST_CLASS_OFFSET as usize == offset_of!(TypeCells, rows)
);

macro_rules! at {
    ($type:ty, $($field:ident).+) => {
        offset_of!($type, $($field).+) as i32
    };
}

pub const INTERPRETER_STUB: i32 = at!(Thread, context.stubs.interpreter);

pub fn layout() -> Layout {
    Layout {
        thread: ThreadLayout {
            stack_limit: at!(Thread, context.stack_limit),
            tlab_top: at!(Thread, context.tlab) + at!(Tlab, top),
            tlab_end: at!(Thread, context.tlab) + at!(Tlab, end),
            lock_top: at!(Thread, context.locks.top),
            thread_object: at!(Thread, context.object),
            call_number: at!(Thread, context.call_number),
            call_arguments: at!(Thread, context.call_arguments),
            runtime_stub: at!(Thread, context.stubs.runtime),
            deoptimize_stub: at!(Thread, context.stubs.deoptimize),
            count_class_stub: at!(Thread, context.stubs.count_class),
            leaf_calls: at!(Thread, context.stubs.leaves),
        },
        class: ClassLayout {
            display: at!(Class, supertypes.display),
            supertypes: at!(Class, supertypes.table),
            supertype_multipliers: at!(Class, supertypes.multipliers),
            supertype_group: (Supertypes::GROUP_MULTIPLIER as i32, Supertypes::GROUP_SHIFT as i32),
            supertype_mask: at!(Class, supertypes.mask),
            vtable: at!(Class, vtable_start),
            superclass: at!(Class, superclass),
            access: at!(Class, access),
            kind: at!(Class, kind),
            component: at!(Class, component),
            element_shift: at!(Class, shape.element_shift),
            element_kind: at!(Class, element_kind),
            array_class: at!(Class, array),
            mirror_slot: at!(Class, mirror),
            initialized: at!(Class, state),
        },
        method_entry: at!(Method, entry),
        mirror_class: mirror::VM_CLASS.offset() as i32,
        statics: [address_space::STATICS.start, address_space::STATICS.len()].map(|number| number as i32),
        card_table: address_space::CARDS.start as i32,
    }
}
