//! Methods of the JDK's strings, written for vector instructions: see [`Routine`].
//!
//! Each answers `None` where the method would throw, before it has written anything.

use crate::compiler::abi::Routine;
use crate::heap::{Plain, Ref};

/// What compiled code calls for a routine.
pub fn address(routine: Routine) -> *const () {
    macro_rules! leaf {
        ($function:ident($($argument:ident: $type:ty),*)) => {{
            extern "sysv64" fn leaf($($argument: $type),*) -> i32 {
                $function($($argument),*).unwrap_or(Routine::DECLINED)
            }
            leaf as *const ()
        }};
    }
    match routine {
        Routine::Equals => leaf!(equals(x: Ref, y: Ref)),
        Routine::CompareLatin1 => leaf!(compare_latin1(x: Ref, y: Ref)),
        Routine::IndexOfByte => leaf!(index_of_byte(text: Ref, wanted: i32, from: i32, end: i32)),
        Routine::IndexOfBytes => leaf!(index_of_bytes(text: Ref, end: i32, wanted: Ref, count: i32, from: i32)),
        Routine::HasNegatives => leaf!(has_negatives(bytes: Ref, from: i32, count: i32)),
        Routine::Inflate => leaf!(inflate(source: Ref, from: i32, target: Ref, to: i32, count: i32)),
        Routine::Compress => leaf!(compress(source: Ref, from: i32, target: Ref, to: i32, count: i32)),
    }
}

fn all<'a, T: Plain>(array: Ref) -> Option<&'a mut [T]> {
    array.non_null().map(Ref::elements)
}

fn part<'a, T: Plain>(array: Ref, from: i32, count: i32) -> Option<&'a mut [T]> {
    all(array)?.get_mut(usize::try_from(from).ok()?..)?.get_mut(..usize::try_from(count).ok()?)
}

/// The index of the first byte that differs, among those that both have.
#[inline]
pub fn mismatch(x: &[u8], y: &[u8]) -> Option<usize> {
    let blocks = x.as_chunks::<32>().0.iter().zip(y.as_chunks::<32>().0);
    let equal = 32 * blocks.take_while(|(x, y)| x == y).count();
    x[equal..].iter().zip(&y[equal..]).position(|(x, y)| x != y).map(|index| equal + index)
}

fn equals(x: Ref, y: Ref) -> Option<i32> {
    Some((all::<u8>(x)? == all::<u8>(y)?).into())
}

fn compare_latin1(x: Ref, y: Ref) -> Option<i32> {
    let (x, y) = (all::<u8>(x)?, all::<u8>(y)?);
    Some(mismatch(x, y).map_or(x.len() as i32 - y.len() as i32, |index| i32::from(x[index]) - i32::from(y[index])))
}

fn position(from: i32, found: Option<usize>) -> i32 {
    found.map_or(-1, |index| from + index as i32)
}

fn index_of_byte(text: Ref, wanted: i32, from: i32, end: i32) -> Option<i32> {
    Some(position(from, memchr::memchr(wanted as u8, part(text, from, end.checked_sub(from)?)?)))
}

fn index_of_bytes(text: Ref, end: i32, wanted: Ref, count: i32, from: i32) -> Option<i32> {
    let wanted = part(wanted, 0, count).filter(|wanted| !wanted.is_empty())?;
    Some(position(from, memchr::memmem::find(part(text, from, end.checked_sub(from)?)?, wanted)))
}

fn has_negatives(bytes: Ref, from: i32, count: i32) -> Option<i32> {
    Some((!part::<u8>(bytes, from, count)?.is_ascii()).into())
}

fn inflate(source: Ref, from: i32, target: Ref, to: i32, count: i32) -> Option<i32> {
    let (bytes, chars) = (part::<u8>(source, from, count)?, part::<u16>(target, to, count)?);
    chars.iter_mut().zip(bytes).for_each(|(char, byte)| *char = (*byte).into());
    Some(0)
}

/// Answers 0 if a char does not fit, and then the callers drop what was written.
fn compress(source: Ref, from: i32, target: Ref, to: i32, count: i32) -> Option<i32> {
    let (chars, bytes) = (part::<u16>(source, from, count)?, part::<u8>(target, to, count)?);
    let mut seen = 0;
    for (byte, &char) in bytes.iter_mut().zip(chars.iter()) {
        (*byte, seen) = (char as u8, seen | char);
    }
    Some(if seen <= u8::MAX.into() { count } else { 0 })
}
