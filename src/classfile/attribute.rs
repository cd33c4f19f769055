//! Decoders for the attributes that the VM keeps as bytes. Numbers are pool indices unless named otherwise.
//!
//! None can fail on bytes that `parse` has checked; on others, iterators end early.

use super::bytecode::Bci;
use super::reader::Reader;
use super::{Access, Attribute};

/// The bytes of the first attribute of this name.
pub fn find<'a>(attributes: &[Attribute<'a>], name: &str) -> Option<&'a [u8]> {
    attributes.iter().find(|attribute| attribute.name == name.as_bytes()).map(|attribute| attribute.bytes)
}

/// `SourceFile`, `Signature`, `NestHost` and `ConstantValue`.
pub fn index(bytes: &[u8]) -> Option<u16> {
    bytes.try_into().ok().map(u16::from_be_bytes)
}

/// `Exceptions`, `NestMembers` and `PermittedSubclasses`.
pub fn indices(bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    rows(bytes).map(|[index]| index)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass {
    pub inner: u16,
    /// 0 for a local or anonymous class.
    pub outer: u16,
    /// The simple name, or 0 for an anonymous class.
    pub name: u16,
    pub access: Access,
}

pub fn inner_classes(bytes: &[u8]) -> impl Iterator<Item = InnerClass> + Clone {
    rows(bytes).map(|[inner, outer, name, flags]| InnerClass {
        inner,
        outer,
        name,
        access: Access::from_bits_retain(flags),
    })
}

/// The class, and the method's name and type or 0.
pub fn enclosing_method(bytes: &[u8]) -> Option<(u16, u16)> {
    Reader(bytes).row().filter(|_| bytes.len() == 4).map(|[class, method]| (class, method))
}

/// Each parameter's name or 0, and its flags.
pub fn method_parameters(bytes: &[u8]) -> impl Iterator<Item = (u16, u16)> + Clone {
    let mut reader = Reader(bytes);
    let count = reader.u8().unwrap_or(0);
    (0..count).map_while(move |_| reader.u16().zip(reader.u16()))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordComponent<'a> {
    pub name: u16,
    pub descriptor: u16,
    /// Each attribute's name and bytes.
    pub attributes: Vec<(u16, &'a [u8])>,
}

pub fn record_components(bytes: &[u8]) -> Option<Vec<RecordComponent<'_>>> {
    let mut reader = Reader(bytes);
    let components = reader.list(|reader| {
        let [name, descriptor] = reader.row()?;
        let attributes =
            reader.list(|reader| Some((reader.u16()?, reader.u32().and_then(|n| reader.take(n as usize))?)))?;
        Some(RecordComponent { name, descriptor, attributes })
    });
    components.filter(|_| reader.0.is_empty())
}

/// The source line of `bci` in a method's `LineNumberTable`s, whose rows may be in any order.
pub fn line_number<'a>(tables: impl IntoIterator<Item = &'a [u8]>, bci: Bci) -> Option<u16> {
    let earlier = tables.into_iter().flat_map(rows).filter(|&[start, _]| start <= bci);
    earlier.min_by_key(|&[start, _]| bci - start).map(|[_, line]| line)
}

/// The name that a `LocalVariableTable` gives to `slot` at `bci`.
pub fn local_variable_name(table: &[u8], slot: u16, bci: Bci) -> Option<u16> {
    rows(table).find_map(|[start, length, name, _, row_slot]| {
        (row_slot == slot && bci.checked_sub(start)? <= length).then_some(name)
    })
}

/// The descriptor of each annotation in `RuntimeVisibleAnnotations`.
pub fn annotation_types(bytes: &[u8]) -> impl Iterator<Item = u16> {
    let mut reader = Reader(bytes);
    let count = reader.u16().unwrap_or(0);
    (0..count).map_while(move |_| {
        let [descriptor, elements] = reader.row()?;
        skip_elements(&mut reader, elements).map(|()| descriptor)
    })
}

/// Skips named values. They nest to any depth, so this keeps its own stack.
fn skip_elements(reader: &mut Reader, count: u16) -> Option<()> {
    let mut open = smallvec::SmallVec::<(u16, bool), 4>::from([(count, true)]);
    while let Some((remaining, named)) = open.pop() {
        let Some(remaining) = remaining.checked_sub(1) else { continue };
        open.push((remaining, named));
        reader.take(if named { 2 } else { 0 })?;
        let (tag, first) = (reader.u8()?, reader.u16()?);
        match tag {
            b'[' => open.push((first, false)),
            b'@' => open.push((reader.u16()?, true)),
            b'e' => _ = reader.u16()?,
            _ => {}
        }
    }
    Some(())
}

/// The rows of a table that starts with its length.
pub(super) fn rows<const N: usize>(bytes: &[u8]) -> impl Iterator<Item = [u16; N]> + Clone {
    let mut reader = Reader(bytes);
    let count = reader.u16().unwrap_or(0);
    (0..count).map_while(move |_| reader.row())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(words: &[u16]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_be_bytes()).collect()
    }

    #[test]
    fn line_numbers_need_no_order() {
        let tables = [table(&[2, 8, 30, 2, 10]), table(&[1, 4, 20])];
        let lines = [0, 2, 7, 9].map(|bci| line_number(tables.iter().map(Vec::as_slice), bci));
        assert_eq!(lines, [None, Some(10), Some(20), Some(30)]);
    }

    #[test]
    fn a_slot_has_one_name_in_each_scope() {
        let variables = table(&[2, 2, 4, 11, 0, 1, 10, 4, 12, 0, 1]);
        assert_eq!([1, 3, 8, 11].map(|bci| local_variable_name(&variables, 1, bci)), [None, Some(11), None, Some(12)]);
        assert_eq!(local_variable_name(&variables, 0, 3), None);
    }

    #[test]
    fn annotation_values_are_skipped_however_they_nest() {
        // @7(1 = {@8(2 = 3.4), 5}) @9
        let bytes = b"\0\x02\0\x07\0\x01\0\x01[\0\x02@\0\x08\0\x01\0\x02e\0\x03\0\x04I\0\x05\0\x09\0\0";
        assert_eq!(annotation_types(bytes).collect::<Vec<_>>(), [7, 9]);
        assert_eq!(annotation_types(&bytes[..bytes.len() - 1]).collect::<Vec<_>>(), [7]);
    }
}
