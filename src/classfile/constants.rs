//! The constant pool. It is read here because `classfile-parser` rejects dynamic constants and
//! loses lone surrogates.

use super::FormatError;
use super::reader::Reader;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PoolEntry<'a> {
    /// Index 0, and the index after a long or a double.
    Unused,
    Utf8(&'a [u8]),
    Int(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(u16),
    String(u16),
    Field {
        class: u16,
        name_and_type: u16,
    },
    Method {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethod {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: u8,
        member: u16,
    },
    MethodType(u16),
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    Module(u16),
    Package(u16),
}

#[derive(Clone, Debug)]
pub struct ConstantPool<'a> {
    pub entries: Vec<PoolEntry<'a>>,
    /// The file from the first entry on, and where in that each entry starts.
    pub bytes: &'a [u8],
    pub offsets: Vec<u32>,
}

/// The offset of an unused entry.
const NOWHERE: u32 = u32::MAX;

impl<'a> ConstantPool<'a> {
    pub fn view(&self) -> Constants<'_> {
        Constants::Decoded(&self.entries)
    }

    /// As on the view, but the text lives as long as the file.
    pub(super) fn utf8(&self, index: u16) -> Option<&'a [u8]> {
        let PoolEntry::Utf8(text) = entry(&self.entries, index) else { return None };
        Some(text)
    }

    pub(super) fn class_name(&self, index: u16) -> Option<&'a [u8]> {
        let PoolEntry::Class(name) = entry(&self.entries, index) else { return None };
        self.utf8(name)
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self, FormatError> {
        let count = usize::from(reader.u16().ok_or(FormatError::Truncated)?);
        let mut entries = Vec::with_capacity(count);
        let (bytes, mut offsets) = (reader.0, vec![NOWHERE; count.max(1)]);
        entries.push(PoolEntry::Unused);
        while entries.len() < count {
            offsets[entries.len()] = (bytes.len() - reader.0.len()) as u32;
            let tag = reader.u8().ok_or(FormatError::Truncated)?;
            let entry = read_entry(tag, reader).ok_or(FormatError::Truncated)?;
            entries.push(entry);
            match entry {
                PoolEntry::Unused => return Err(FormatError::Malformed(format!("unknown constant tag {tag}"))),
                PoolEntry::Long(_) | PoolEntry::Double(_) => entries.push(PoolEntry::Unused),
                _ => {}
            }
        }
        if entries.len() > count {
            return Err(FormatError::Malformed(format!("illegal constant pool size {count}")));
        }
        Ok(ConstantPool { entries, bytes, offsets })
    }
}

/// The entry, or `Unused` for an unknown tag.
#[inline(always)]
fn read_entry<'a>(tag: u8, reader: &mut Reader<'a>) -> Option<PoolEntry<'a>> {
    Some(match tag {
        1 => PoolEntry::Utf8(reader.u16().and_then(|length| reader.take(length.into()))?),
        3 => PoolEntry::Int(i32::from_be_bytes(reader.array()?)),
        4 => PoolEntry::Float(f32::from_be_bytes(reader.array()?)),
        5 => PoolEntry::Long(i64::from_be_bytes(reader.array()?)),
        6 => PoolEntry::Double(f64::from_be_bytes(reader.array()?)),
        7 => PoolEntry::Class(reader.u16()?),
        8 => PoolEntry::String(reader.u16()?),
        9 => PoolEntry::Field { class: reader.u16()?, name_and_type: reader.u16()? },
        10 => PoolEntry::Method { class: reader.u16()?, name_and_type: reader.u16()? },
        11 => PoolEntry::InterfaceMethod { class: reader.u16()?, name_and_type: reader.u16()? },
        12 => PoolEntry::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
        15 => PoolEntry::MethodHandle { kind: reader.u8()?, member: reader.u16()? },
        16 => PoolEntry::MethodType(reader.u16()?),
        17 => PoolEntry::Dynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
        18 => PoolEntry::InvokeDynamic { bootstrap: reader.u16()?, name_and_type: reader.u16()? },
        19 => PoolEntry::Module(reader.u16()?),
        20 => PoolEntry::Package(reader.u16()?),
        _ => PoolEntry::Unused,
    })
}

/// A field, a method or a dynamic constant or call site, as the pool names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member<'a> {
    /// The pool index of the holder, or 0 for the dynamic entries.
    pub class: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// A view of a pool. Each accessor answers `None` for an entry of another kind.
#[derive(Clone, Copy, Debug)]
pub enum Constants<'a> {
    Decoded(&'a [PoolEntry<'a>]),
    /// As in [`ConstantPool`]. Beside a class file that is kept anyway, this takes a sixth of the memory.
    InFile {
        bytes: &'a [u8],
        offsets: &'a [u32],
    },
}

impl<'a> Constants<'a> {
    /// One more than the last index.
    pub fn count(self) -> usize {
        match self {
            Constants::Decoded(entries) => entries.len(),
            Constants::InFile { offsets, .. } => offsets.len(),
        }
    }

    pub fn get(self, index: u16) -> PoolEntry<'a> {
        self.get_inline(index)
    }

    /// For callers that take one kind of entry. There the jump on the tag becomes a comparison.
    #[inline(always)]
    pub(super) fn get_inline(self, index: u16) -> PoolEntry<'a> {
        match self {
            Constants::Decoded(entries) => entry(entries, index),
            Constants::InFile { bytes, offsets } => {
                let start = offsets.get(usize::from(index)).and_then(|&offset| bytes.get(offset as usize..));
                let Some([tag, rest @ ..]) = start else { return PoolEntry::Unused };
                read_entry(*tag, &mut Reader(rest)).unwrap_or(PoolEntry::Unused)
            }
        }
    }

    #[inline]
    pub fn utf8(self, index: u16) -> Option<&'a [u8]> {
        let PoolEntry::Utf8(text) = self.get_inline(index) else { return None };
        Some(text)
    }

    #[inline]
    pub fn class_name(self, index: u16) -> Option<&'a [u8]> {
        let PoolEntry::Class(name) = self.get_inline(index) else { return None };
        self.utf8(name)
    }

    #[inline]
    pub fn name_and_type(self, index: u16) -> Option<(&'a [u8], &'a [u8])> {
        let PoolEntry::NameAndType { name, descriptor } = self.get_inline(index) else { return None };
        self.utf8(name).zip(self.utf8(descriptor))
    }

    #[inline]
    pub fn member(self, index: u16) -> Option<Member<'a>> {
        let (class, name_and_type) = match self.get_inline(index) {
            PoolEntry::Field { class, name_and_type }
            | PoolEntry::Method { class, name_and_type }
            | PoolEntry::InterfaceMethod { class, name_and_type } => (class, name_and_type),
            PoolEntry::Dynamic { name_and_type, .. } | PoolEntry::InvokeDynamic { name_and_type, .. } => {
                (0, name_and_type)
            }
            _ => return None,
        };
        self.member_of(class, name_and_type)
    }

    #[inline]
    pub(super) fn member_of(self, class: u16, name_and_type: u16) -> Option<Member<'a>> {
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Some(Member { class, name, descriptor })
    }

    /// The descriptor of the value that `ldc` pushes for this entry.
    pub fn loadable_type(self, index: u16) -> Option<&'a [u8]> {
        Some(match self.get(index) {
            PoolEntry::Int(_) => b"I",
            PoolEntry::Float(_) => b"F",
            PoolEntry::Long(_) => b"J",
            PoolEntry::Double(_) => b"D",
            PoolEntry::Class(_) => b"Ljava/lang/Class;",
            PoolEntry::String(_) => b"Ljava/lang/String;",
            PoolEntry::MethodHandle { .. } => b"Ljava/lang/invoke/MethodHandle;",
            PoolEntry::MethodType(_) => b"Ljava/lang/invoke/MethodType;",
            PoolEntry::Dynamic { .. } => self.member(index)?.descriptor,
            _ => return None,
        })
    }
}

#[inline]
fn entry<'a>(entries: &[PoolEntry<'a>], index: u16) -> PoolEntry<'a> {
    entries.get(usize::from(index)).copied().unwrap_or(PoolEntry::Unused)
}
