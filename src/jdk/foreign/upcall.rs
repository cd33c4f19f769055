//! C functions that call a method handle.
//!
//! Such a function is told apart only by its address. So there is a fixed row of *doors*, each one `call` instruction,
//! and the return address that it pushes says which door it was.

use std::mem::offset_of;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Place;
use crate::heap::Ref;
use crate::jdk::natives::binding::Table;
use crate::jdk::natives::system::nothing;
use crate::jdk::{boot, jni};
use crate::runtime::exceptions::fatal;
use crate::runtime::known::KnownField;
use crate::runtime::polymorphic::handle_method;
use crate::runtime::{Root, Slot, Thread};

pub static NATIVES: Table = crate::natives! {
    "jdk/internal/foreign/abi/UpcallLinker" {
        "registerNatives" => nothing,
        "makeUpcallStub" => open,
    }
    "jdk/internal/foreign/abi/UpcallStubs" {
        "registerNatives" => nothing,
        "freeUpcallStub0" => close,
    }
};

crate::known_classes! {
    CONVENTION = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
}

static ARGUMENTS: KnownField<Ref> = KnownField::new(&CONVENTION, "argRegs");
static RESULTS: KnownField<Ref> = KnownField::new(&CONVENTION, "retRegs");

const DOORS: usize = 16_384;
const DOOR_SIZE: usize = 5;

/// By door.
static UPCALLS: Mutex<Vec<Option<Arc<Upcall>>>> = Mutex::new(Vec::new());

struct Upcall {
    handle: Root,
    arguments: Vec<Place>,
    results: Vec<Place>,
}

/// The stack of a function that has just been called, below its arguments there.
#[repr(C)]
struct Entry {
    /// The arguments' registers. The first two of each kind are loaded as the results.
    general: [Slot; 6],
    vector: [Slot; 8],
    end_of_door: usize,
    return_address: usize,
}

#[unsafe(naked)]
extern "C" fn doors() {
    std::arch::naked_asm!(
        ".rept {doors}", "call 2f", ".endr",
        "2: sub rsp, {saved}",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq [rsp + {vector} + 8 * \\n], xmm\\n",
        ".endr",
        "mov rdi, rsp; lea rsi, [rsp + {size}]",
        "call {serve}",
        "mov rax, [rsp]; mov rdx, [rsp + 8]; movq xmm0, [rsp + {vector}]; movq xmm1, [rsp + {vector} + 8]",
        "add rsp, {saved} + 8",
        "ret",
        doors = const DOORS,
        saved = const offset_of!(Entry, end_of_door),
        vector = const offset_of!(Entry, vector),
        size = const size_of::<Entry>(),
        serve = sym serve,
    )
}

fn first_door() -> usize {
    doors as *const () as usize
}

/// Answers with the function's address, or with 0 if all doors are taken.
fn open(_: &Thread, handle: Ref, _abi: Ref, convention: Ref) -> u64 {
    let mut upcalls = UPCALLS.lock();
    let door = upcalls.iter().position(Option::is_none).unwrap_or(upcalls.len());
    if door == DOORS {
        return 0;
    }
    let arguments = Place::all(ARGUMENTS.get(convention), Place::of_argument);
    let results = Place::all(RESULTS.get(convention), Place::of_result);
    let count = upcalls.len().max(door + 1);
    upcalls.resize(count, None);
    upcalls[door] = Some(Arc::new(Upcall { handle: Root::new(handle), arguments, results }));
    (first_door() + door * DOOR_SIZE) as u64
}

fn close(_: &Thread, address: u64) -> bool {
    let door = (address as usize).wrapping_sub(first_door()) / DOOR_SIZE;
    UPCALLS.lock().get_mut(door).and_then(Option::take).map(|upcall| upcall.handle.free()).is_some()
}

extern "C" fn serve(entry: &mut Entry, stack: *const Slot) {
    let door = (entry.end_of_door - first_door()) / DOOR_SIZE - 1;
    let upcall = UPCALLS.lock().get(door).cloned().flatten();
    let upcall = upcall.unwrap_or_else(|| fatal(format_args!("native code has called an upcall stub that was freed")));

    let mut return_buffer = [Slot(0); 4];
    let (mut general, mut vector) = (entry.general.into_iter(), entry.vector.into_iter());
    // SAFETY: the program answers for the function's signature, and so for the arguments on the stack.
    let mut stack = (0..).map(|index| unsafe { stack.add(index).read() });
    let values = upcall.arguments.iter().filter_map(|place| match place {
        Place::General => general.next(),
        Place::Vector => vector.next(),
        Place::ReturnBuffer => Some(Slot(return_buffer.as_mut_ptr() as u64)),
        _ => stack.next(),
    });
    let result = jni::enter_from_any_thread(|thread| upcall.call(thread, values));

    let results = match upcall.results[..] {
        [first, _] => [return_buffer[0], return_buffer[first.words()]],
        _ => [result; 2],
    };
    let (mut general, mut vector) = (entry.general.iter_mut(), entry.vector.iter_mut());
    for (&place, value) in upcall.results.iter().zip(results) {
        let registers = if place == Place::Vector { &mut vector } else { &mut general };
        registers.take(1).for_each(|register| *register = value);
    }
}

impl Upcall {
    /// No exception can pass through C. The JDK ends the process on those that the target throws.
    fn call(&self, thread: &Thread, values: impl Iterator<Item = Slot>) -> Slot {
        let method = handle_method(self.handle.get()).expect("a handle's form is prepared when the handle is made");
        let values = values.zip(&method.argument_kinds[1..]).map(|(value, &kind)| value.narrowed(kind));
        let arguments = Vec::from_iter([self.handle.get().into()].into_iter().chain(values));
        thread.call(method, &arguments).unwrap_or_else(|_| {
            fatal(format_args!("an exception has left an upcall: {}", boot::describe_exception(thread)))
        })
    }
}
