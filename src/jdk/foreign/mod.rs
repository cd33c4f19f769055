//! Calls to and from C through `java.lang.foreign.Linker`.
//!
//! The JDK breaks each call down to primitives, and says where each of them goes. HotSpot generates a stub from that
//! description. Here it is kept, and read at each call. Only the plainest calls from compiled code get a wrapper.

pub mod downcall;
pub mod upcall;

use crate::heap::Ref;
use crate::runtime::known::KnownField;

crate::known_classes! {
    STORAGE = "jdk/internal/foreign/abi/VMStorage";
}

static TYPE: KnownField<u8> = KnownField::new(&STORAGE, "type");
static INDEX: KnownField<u32> = KnownField::new(&STORAGE, "indexOrOffset");

/// Where a primitive goes. The JDK hands out each kind of register, and the stack's words, in C's order.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    General,
    Vector,
    Stack,
    /// `rax`, which tells a variadic function how many vector registers it is given.
    VectorCount,
    Target,
    /// The address of the memory for a struct that is returned in two registers.
    ReturnBuffer,
    /// The address at which to save `errno`.
    CapturedState,
}

impl Place {
    fn of_argument(storage: Ref) -> Place {
        match (TYPE.get(storage), INDEX.get(storage)) {
            (0, 0) => Place::VectorCount,
            (3, _) => Place::Stack,
            (4, 0) => Place::Target,
            (4, 1) => Place::ReturnBuffer,
            (4, _) => Place::CapturedState,
            _ => Place::of_result(storage),
        }
    }

    /// The JDK has no layout for `long double`, so it never names an x87 register.
    fn of_result(storage: Ref) -> Place {
        if TYPE.get(storage) == 0 { Place::General } else { Place::Vector }
    }

    /// The places in a `VMStorage[]`. It has a null for the offset that follows an array.
    fn all(storages: Ref, place: fn(Ref) -> Place) -> Vec<Place> {
        (0..storages.length()).filter_map(|index| storages.element(index).non_null()).map(place).collect()
    }

    /// The words that a register takes in a return buffer.
    fn words(self) -> usize {
        if self == Place::Vector { 2 } else { 1 }
    }
}
