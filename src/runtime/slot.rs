//! Untyped Java values, as frames hold them and calls pass them.

use super::MethodRef;
use crate::classfile::Kind;
use crate::heap::Ref;

/// One value of any kind. What is narrower than 64 bits is first widened to an int, then zero-extended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Slot(pub u64);

macro_rules! conversions {
    ($($type:ty: |$value:ident| $into:expr, |$bits:ident| $from:expr;)*) => {$(
        impl From<$type> for Slot {
            #[inline(always)]
            fn from($value: $type) -> Slot {
                Slot($into)
            }
        }

        impl From<Slot> for $type {
            #[inline(always)]
            fn from(Slot($bits): Slot) -> $type {
                $from
            }
        }
    )*};
}

conversions! {
    bool: |value| value.into(), |bits| bits as u8 != 0;
    u8: |value| value.into(), |bits| bits as u8;
    i8: |value| (value as u32).into(), |bits| bits as i8;
    u16: |value| value.into(), |bits| bits as u16;
    i16: |value| (value as u32).into(), |bits| bits as i16;
    u32: |value| value.into(), |bits| bits as u32;
    i32: |value| (value as u32).into(), |bits| bits as i32;
    u64: |value| value, |bits| bits;
    i64: |value| value as u64, |bits| bits as i64;
    f32: |value| value.to_bits().into(), |bits| f32::from_bits(bits as u32);
    f64: |value| value.to_bits(), |bits| f64::from_bits(bits);
    Ref: |value| value.0.into(), |bits| Ref(bits as u32);
    (): |_value| 0, |_bits| ();
}

impl Slot {
    #[inline(always)]
    pub fn to<T: From<Slot>>(self) -> T {
        self.into()
    }

    /// The value of this kind in the low bits, whatever the others are.
    pub fn narrowed(self, kind: Kind) -> Slot {
        match kind {
            Kind::Boolean => self.to::<bool>().into(),
            Kind::Byte => self.to::<i8>().into(),
            Kind::Char => self.to::<u16>().into(),
            Kind::Short => self.to::<i16>().into(),
            Kind::Int | Kind::Float | Kind::Reference => self.to::<u32>().into(),
            Kind::Long | Kind::Double => self,
            Kind::Void => Slot(0),
        }
    }

    /// What is left of a value that bytecode stores or returns as this kind: of a boolean, only one bit.
    #[inline(always)]
    pub fn truncated(self, kind: Kind) -> Slot {
        if kind == Kind::Boolean { Slot(self.0 & 1) } else { self.narrowed(kind) }
    }

    /// Reads a field or an element. With a null object, the offset is an address.
    pub fn load(object: Ref, offset: usize, kind: Kind) -> Slot {
        let bits = match kind.size_shift() {
            0 => object.get::<u8>(offset).into(),
            1 => object.get::<u16>(offset).into(),
            2 => object.get::<u32>(offset).into(),
            _ => object.get(offset),
        };
        Slot(bits).narrowed(kind)
    }

    /// Writes a field or an element. With a null object, the offset is an address.
    pub fn store(self, object: Ref, offset: usize, kind: Kind) {
        match kind.size_shift() {
            _ if kind == Kind::Reference => object.set_ref(offset, self.to()),
            0 => object.set::<u8>(offset, self.to()),
            1 => object.set::<u16>(offset, self.to()),
            2 => object.set::<u32>(offset, self.to()),
            _ => object.set(offset, self.0),
        }
    }
}

/// A native method's arguments, in its frame. The collector keeps the references among them up to date.
/// They are indexed like local variables: the receiver is 0, and a long or double takes two.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub method: MethodRef,
    slots: *mut Slot,
}

impl Arguments {
    /// # Safety
    /// `slots` must hold the method's arguments for as long as the result is used.
    pub unsafe fn new(method: MethodRef, slots: *mut Slot) -> Arguments {
        Arguments { method, slots }
    }

    pub fn start(self) -> *mut Slot {
        self.slots
    }

    /// The address of an argument. That of a reference serves as a JNI handle.
    #[inline(always)]
    pub fn address(self, index: usize) -> *mut Slot {
        debug_assert!(index < self.method.argument_slots.into());
        self.slots.wrapping_add(index)
    }

    #[inline(always)]
    pub fn get<T: From<Slot>>(self, index: usize) -> T {
        // SAFETY: `new`'s promise; a native reads only the arguments that its descriptor has.
        unsafe { self.address(index).read() }.to()
    }
}
