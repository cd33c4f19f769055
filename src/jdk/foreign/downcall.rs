//! Calls of C functions.

use smallvec::SmallVec;

use super::Place;
use crate::classfile::Kind;
use crate::heap::Ref;
use crate::jdk::invoke::member_name::RESULT_TYPE;
use crate::jdk::natives::binding::Table;
use crate::jdk::natives::system::nothing;
use crate::runtime::foreign::{Call, Linkage, PLAIN_DOWNCALL};
use crate::runtime::known::{self, KnownField};
use crate::runtime::{Arguments, MethodRef, Result, Slot, Thread, mirror};

pub static NATIVES: Table = crate::natives! {
    "jdk/internal/vm/ForeignLinkerSupport" { "isSupported0" => |_: &Thread| true }
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "registerNatives" => nothing,
        "makeDowncallStub" => describe,
        "freeDowncallStub0" => free,
    }
};

/// The method is signature-polymorphic, so its function takes the arguments as they are.
pub static LINKER: Table = &[("java/lang/invoke/MethodHandle", &[("linkToNative", call)])];

crate::known_classes! {
    ENTRY_POINT = "jdk/internal/foreign/abi/NativeEntryPoint";
}

/// The address of a [`Downcall`], and perhaps [`PLAIN_DOWNCALL`].
static DESCRIPTION: KnownField<u64> = KnownField::new(&ENTRY_POINT, "downcallStubAddress");

struct Downcall {
    arguments: Vec<Place>,
    results: Vec<Place>,
    /// That of the linker's method is widened to an int, but C leaves anything in the bits beyond this one.
    result: Kind,
    /// If not, the function is *critical*: the collector waits for it, so it may be given the address of an array.
    lets_collector_run: bool,
}

/// Two registers, in which C returns a struct of such fields.
#[repr(C)]
struct Pair<First, Second>(First, Second);

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn describe(
    _: &Thread,
    signature: Ref,
    _: Ref,
    arguments: Ref,
    results: Ref,
    _: bool,
    _: i32,
    lets_collector_run: bool,
) -> u64 {
    let (arguments, results) = (Place::all(arguments, Place::of_argument), Place::all(results, Place::of_result));
    let result = mirror::class_of(RESULT_TYPE.get(signature)).kind;
    let in_register = |place: &Place| matches!(place, Place::General | Place::Vector);
    let is_plain = matches!(&arguments[..], [Place::Target, rest @ ..] if rest.iter().all(in_register));
    let flags = if is_plain && result == result.on_stack() { PLAIN_DOWNCALL } else { 0 };
    Box::into_raw(Box::new(Downcall { arguments, results, result, lets_collector_run })) as u64 | flags
}

fn downcall_at(description: u64) -> *mut Downcall {
    (description & !PLAIN_DOWNCALL) as *mut Downcall
}

/// A call that passes an array has none.
pub fn linkage(method: MethodRef) -> Option<Linkage> {
    let [Kind::Long, passed @ .., Kind::Reference] = method.argument_kinds else { return None };
    let is_linker = method.name == b"linkToNative" && Some(method.holder()) == known::METHOD_HANDLE.loaded();
    (is_linker && !passed.contains(&Kind::Reference)).then(|| Linkage::Downcall { flags: DESCRIPTION.offset() as i32 })
}

fn free(_: &Thread, description: u64) -> bool {
    // SAFETY: `describe` made it, and the JDK frees it once, when its entry point is unreachable.
    drop(unsafe { Box::from_raw(downcall_at(description)) });
    true
}

/// The last argument is the entry point.
fn call(thread: &Thread, arguments: Arguments) -> Result<Slot> {
    let method = arguments.method;
    let entry_point = arguments.get(usize::from(method.argument_slots) - 1);
    // SAFETY: the frame keeps the entry point reachable, and so its description is not freed.
    let downcall = unsafe { &*downcall_at(DESCRIPTION.get(entry_point)) };

    let [mut general, mut vector, mut stack] = [(); _].map(|()| SmallVec::<Slot, 8>::new());
    let (mut vector_count, mut target, mut return_buffer, mut captured_state) = (0, 0, None, None);
    for (place, value) in downcall.arguments.iter().zip(values(arguments)) {
        match place {
            Place::General => general.push(value),
            Place::Vector => vector.push(value),
            Place::Stack => stack.push(value),
            Place::VectorCount => vector_count = value.to(),
            Place::Target => target = value.0 as usize,
            Place::ReturnBuffer => return_buffer = Some(value.0 as *mut Slot),
            Place::CapturedState => captured_state = Some(value.0 as *mut i32),
        }
    }
    let call = Call::placed(&general, &vector, &stack);
    // SAFETY: the program answers for the function's signature. The JDK has checked the size of both buffers.
    let run = || unsafe {
        let [first, second] = downcall.make(thread, &call, target, vector_count);
        captured_state.inspect(|state| state.write_unaligned(*libc::__errno_location()));
        if let Some(buffer) = return_buffer {
            buffer.write(first);
            buffer.add(downcall.results[0].words()).write(second);
        }
        first
    };
    Ok(if downcall.lets_collector_run { thread.blocking(run) } else { run() }.narrowed(downcall.result))
}

/// The arguments, with an address in place of each array and its offset.
fn values(arguments: Arguments) -> impl Iterator<Item = Slot> {
    let mut typed =
        arguments.method.argument_kinds.iter().scan(0, move |next, &kind| {
            Some((kind, arguments.get::<Slot>(std::mem::replace(next, *next + kind.slots()))))
        });
    std::iter::from_fn(move || match typed.next()? {
        (Kind::Reference, base) => Some(Slot(base.to::<Ref>().address() as u64 + typed.next()?.1.0)),
        (_, value) => Some(value),
    })
}

impl Downcall {
    /// # Safety
    /// As for [`Call::make_returning`].
    unsafe fn make(&self, thread: &Thread, call: &Call, target: usize, vector_count: u32) -> [Slot; 2] {
        unsafe fn returning<First: Into<Slot>, Second: Into<Slot>>(
            thread: &Thread,
            call: &Call,
            target: usize,
            vector_count: u32,
        ) -> [Slot; 2] {
            // SAFETY: the caller's promise. Any bits in a register are a valid number.
            let Pair::<First, Second>(first, second) = unsafe { call.make_returning(thread, target, vector_count) };
            [first.into(), second.into()]
        }
        let make = match self.results[..] {
            [Place::Vector, Place::Vector] => returning::<f64, f64>,
            [Place::Vector, ..] => returning::<f64, u64>,
            [_, Place::Vector] => returning::<u64, f64>,
            _ => returning::<u64, u64>,
        };
        // SAFETY: the caller's promise.
        unsafe { make(thread, call, target, vector_count) }
    }
}
