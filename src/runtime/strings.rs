//! `java.lang.String`s, and the table of interned ones.

use std::borrow::Cow;

use super::arena::{self, Arena, Table};
use super::known::{self, KnownField};
use super::{ClassRef, Result, Thread, WeakRoot, arrays, globals};
use crate::classfile::Kind;
use crate::heap::Ref;

static VALUE: KnownField<Ref> = KnownField::new(&known::STRING, "value");
static IS_UTF16: KnownField<bool> = KnownField::new(&known::STRING, "coder");

/// A string's bytes as the JDK keeps them: Latin-1 where that can hold them, and otherwise UTF-16.
#[derive(PartialEq, Eq, Hash)]
struct Content<'a> {
    bytes: Cow<'a, [u8]>,
    is_utf16: bool,
}

impl Content<'_> {
    /// Valid until the collector next runs.
    fn of<'a>(string: Ref) -> Content<'a> {
        Content { bytes: Cow::Borrowed(VALUE.get(string).elements()), is_utf16: IS_UTF16.get(string) }
    }

    fn from_units(units: impl Iterator<Item = u16> + Clone) -> Content<'static> {
        let is_utf16 = units.clone().any(|unit| unit > 0xff);
        let bytes =
            if is_utf16 { units.flat_map(u16::to_ne_bytes).collect() } else { units.map(|unit| unit as u8).collect() };
        Content { bytes, is_utf16 }
    }

    fn from_modified_utf8(bytes: &[u8]) -> Content<'_> {
        if bytes.is_ascii() {
            Content { bytes: bytes.into(), is_utf16: false }
        } else {
            Content::from_units(decode(bytes))
        }
    }

    fn allocate(&self, thread: &Thread) -> Result<Ref> {
        let value = thread.handle(arrays::from_slice(thread, Kind::Byte, &self.bytes)?);
        let string = thread.new_instance(string_class())?;
        Ok(self.complete(string, value.get()))
    }

    fn complete(&self, string: Ref, value: Ref) -> Ref {
        VALUE.set(string, value);
        IS_UTF16.set(string, self.is_utf16);
        string
    }
}

/// The UTF-16 units of modified UTF-8. Unlike a Rust string, they can hold a lone surrogate.
/// A byte that starts no sequence stands for itself, since native code does pass Latin-1.
pub fn decode(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    let tail = |unit: u16, &byte: &u8| unit << 6 | u16::from(byte & 0x3f);
    std::iter::from_fn(move || {
        let (length, mask) = match bytes {
            [0xc0..0xe0, 0x80..0xc0, ..] => (2, 0x1f),
            [0xe0..0xf0, 0x80..0xc0, 0x80..0xc0, ..] => (3, 0x0f),
            _ => (1, 0xff),
        };
        let sequence = bytes.split_off(..length)?;
        Some(sequence[1..].iter().fold((sequence[0] & mask).into(), tail))
    })
}

fn string_class() -> ClassRef {
    known::STRING.loaded().expect("String is loaded at boot")
}

pub fn new(thread: &Thread, text: &str) -> Result<Ref> {
    match text.is_ascii() {
        true => from_modified_utf8(thread, text.as_bytes()),
        false => Content::from_units(text.encode_utf16()).allocate(thread),
    }
}

pub fn from_utf16(thread: &Thread, units: &[u16]) -> Result<Ref> {
    Content::from_units(units.iter().copied()).allocate(thread)
}

pub fn from_modified_utf8(thread: &Thread, bytes: &[u8]) -> Result<Ref> {
    Content::from_modified_utf8(bytes).allocate(thread)
}

/// The number of UTF-16 units.
pub fn length(string: Ref) -> usize {
    VALUE.get(string).length() >> u8::from(IS_UTF16.get(string))
}

pub fn utf16_range(string: Ref, range: std::ops::Range<usize>) -> Vec<u16> {
    let Content { bytes, is_utf16 } = Content::of(string);
    match is_utf16 {
        true => bytes.as_chunks().0[range].iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
        false => bytes[range].iter().map(|&byte| byte.into()).collect(),
    }
}

pub fn to_utf16(string: Ref) -> Vec<u16> {
    utf16_range(string, 0..length(string))
}

pub fn to_rust(string: Ref) -> String {
    String::from_utf16_lossy(&to_utf16(string))
}

pub fn to_modified_utf8(string: Ref) -> Vec<u8> {
    match Content::of(string) {
        Content { bytes, is_utf16: false } if bytes.is_ascii() && !bytes.contains(&0) => bytes.into(),
        _ => encode(&to_utf16(string)),
    }
}

/// Modified UTF-8.
pub fn encode(units: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(units.len());
    for &unit in units {
        let tail = |shift: u32| 0x80 | (unit >> shift) as u8 & 0x3f;
        match unit {
            1..0x80 => bytes.push(unit as u8),
            ..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    bytes
}

/// The interned strings, held weakly, each with the hash of its content.
pub(super) struct InternTable(Table<(u64, WeakRoot)>);

impl InternTable {
    pub fn new() -> InternTable {
        InternTable(Arena::PERMANENT.table())
    }

    fn find_or_add(&mut self, content: &Content, make: impl FnOnce() -> Ref) -> Ref {
        let hash = arena::hash(content);
        let matches = |entry: &(u64, WeakRoot)| {
            entry.0 == hash && entry.1.get().non_null().is_some_and(|string| Content::of(string) == *content)
        };
        if let Some(entry) = self.0.find(hash, matches) {
            return entry.1.get();
        }
        if self.0.len() == self.0.capacity() {
            self.0.extract_if(|entry| entry.1.get().is_null()).for_each(|entry| entry.1.free());
            // Room for as many again, so that sweeps stay rare.
            self.0.reserve(self.0.len(), |entry| entry.0);
        }
        let string = make();
        self.0.insert_unique(hash, (hash, WeakRoot::new(string)), |entry| entry.0);
        string
    }
}

/// `String.intern`.
pub fn intern(string: Ref) -> Ref {
    globals().strings.lock().find_or_add(&Content::of(string), || string)
}

/// The interned string for a text from a class file. Does not collect.
pub fn literal(thread: &Thread, modified_utf8: &[u8]) -> Ref {
    let content = Content::from_modified_utf8(modified_utf8);
    globals().strings.lock().find_or_add(&content, || {
        let value = thread.allocate_without_collecting(arrays::class_of(Kind::Byte), Some(content.bytes.len()));
        value.elements().copy_from_slice(&content.bytes);
        content.complete(thread.allocate_without_collecting(string_class(), None), value)
    })
}
