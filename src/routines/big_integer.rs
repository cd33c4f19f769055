//! `BigInteger`'s inner loops. The JDK keeps a magnitude as ints, the most significant first.

use std::cell::Cell;

use super::elements::{cells, part, part_mut};
use super::limbs::{self, join, split};
use crate::classfile::Kind;
use crate::heap::Ref;
use crate::runtime::known::KnownField;
use crate::runtime::{Thread, arrays};

crate::known_classes! {
    MUTABLE = "java/math/MutableBigInteger";
}

static VALUE: KnownField<Ref> = KnownField::new(&MUTABLE, "value");
static OFFSET: KnownField<u32> = KnownField::new(&MUTABLE, "offset");
static LENGTH: KnownField<u32> = KnownField::new(&MUTABLE, "intLen");

/// Larger results are left to the JDK, whose allocation can fail cleanly.
const MOST_INTS: u32 = 1 << 16;

#[inline]
fn ints<'a>(magnitude: Ref, length: u32) -> Option<&'a [u32]> {
    part(magnitude, 0, length).filter(|_| (1..=MOST_INTS).contains(&length))
}

#[inline]
fn with_room(ints: Ref, length: u32) -> Option<Ref> {
    if ints.non_null().is_some_and(|ints| ints.length() >= length as usize) {
        return Some(ints);
    }
    let thread = Thread::current().filter(|_| length <= MOST_INTS)?;
    Some(thread.allocate_without_collecting(arrays::class_of(Kind::Int), Some(length as usize)))
}

#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn multiply(x: Ref, x_length: u32, y: Ref, y_length: u32, target: Ref) -> Option<Ref> {
    let (x_ints, y_ints, length) = (ints(x, x_length)?, ints(y, y_length)?, x_length + y_length);
    let target = with_room(target, length).filter(|target| ![x, y].contains(target))?;
    limbs::multiply(x_ints, y_ints, part_mut(target, 0, length)?);
    Some(target)
}

/// The JDK passes twice the length for the target's.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn square(x: Ref, length: u32, target: Ref, _: u32) -> Option<Ref> {
    multiply(x, length, x, length, target)
}

/// The JDK makes sure that the length is even.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn multiply_modulo(x: Ref, y: Ref, modulus: Ref, length: u32, inverse: u64, target: Ref) -> Option<Ref> {
    let (x_ints, y_ints, modulus_ints) = (ints(x, length)?, ints(y, length)?, ints(modulus, length)?);
    let target = with_room(target, length).filter(|target| ![x, y, modulus].contains(target))?;
    limbs::multiply_modulo(x_ints, y_ints, modulus_ints, inverse, part_mut(target, 0, length)?);
    Some(target)
}

#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn square_modulo(x: Ref, modulus: Ref, length: u32, inverse: u64, target: Ref) -> Option<Ref> {
    multiply_modulo(x, x, modulus, length, inverse, target)
}

/// Each int of the result is cut from two neighbours. The order is the one that lets the target be the source.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn shift<const LEFT: bool>(target: Ref, source: Ref, to: u32, bits: u32, count: u32) -> Option<()> {
    const LANES: usize = 8;
    let (target, source) = (cells::<u32>(target, to, count)?, cells::<u32>(source, 0, count.checked_add(1)?)?);
    let left =
        Some(if LEFT { bits } else { u32::BITS.wrapping_sub(bits) }).filter(|left| (1..u32::BITS).contains(left))?;
    let cut = |high: &Cell<u32>, low: &Cell<u32>| high.get() << left | low.get() >> (u32::BITS - left);
    let vector = |index: usize| {
        let (source, target) = (&source[index..=index + LANES], &target[index..index + LANES]);
        let ints: [u32; LANES] = std::array::from_fn(|lane| cut(&source[lane], &source[lane + 1]));
        target.iter().zip(ints).for_each(|(cell, int)| cell.set(int));
    };
    let single = |index: usize| target[index].set(cut(&source[index], &source[index + 1]));
    let (vectors, rest) =
        ((0..target.len() / LANES).map(|index| index * LANES), target.len() / LANES * LANES..target.len());
    if LEFT {
        vectors.for_each(vector);
        rest.for_each(single);
    } else {
        rest.rev().for_each(single);
        vectors.rev().for_each(vector);
    }
    Some(())
}

/// The step of long division: takes `factor` times `x` from the ints after `before`, and answers with the borrow.
#[inline]
#[target_feature(enable = "bmi2")]
pub fn subtract_multiple(_: Ref, target: Ref, x: Ref, factor: u32, length: u32, before: u32) -> Option<u32> {
    let (top, pairs) =
        part_mut::<u32>(Some(target).filter(|&target| target != x)?, before.wrapping_add(1), length)?.as_rchunks_mut();
    let (x_top, x_pairs) = part::<u32>(x, 0, length)?.as_rchunks();
    let mut borrow = 0;
    for (pair, &x) in pairs.iter_mut().zip(x_pairs).rev() {
        let (low, high) = join(x).carrying_mul(factor.into(), borrow);
        let (difference, is_short) = join(*pair).overflowing_sub(low);
        (*pair, borrow) = (split(difference), high + u64::from(is_short));
    }
    if let ([int], &[x]) = (top, x_top) {
        let (low, high) = x.carrying_mul(factor, borrow as u32);
        let (difference, is_short) = int.overflowing_sub(low);
        (*int, borrow) = (difference, u64::from(high) + u64::from(is_short));
    }
    Some(borrow as u32)
}

/// Answers with the remainder.
pub fn divide_by_word(dividend: Ref, divisor: u32, quotient: Ref) -> Option<u32> {
    let (ints, length) = (VALUE.get(dividend), LENGTH.get(dividend));
    let (top, pairs) = part::<u32>(ints, OFFSET.get(dividend), length).filter(|_| divisor != 0)?.as_rchunks();
    let result = with_room(VALUE.get(quotient.non_null()?), length).filter(|&result| result != ints)?;
    let (result_top, result_pairs) = part_mut::<u32>(result, 0, length)?.as_rchunks_mut();
    let mut remainder = 0;
    if let ([digit], &[int]) = (result_top, top) {
        (*digit, remainder) = (int / divisor, u64::from(int % divisor));
    }
    for (digits, &pair) in result_pairs.iter_mut().zip(pairs) {
        let limb = ((u128::from(remainder) << 64 | u128::from(join(pair))) / u128::from(divisor)) as u64;
        (*digits, remainder) = (split(limb), join(pair).wrapping_sub(limb.wrapping_mul(divisor.into())));
    }
    let zeros = part::<u32>(result, 0, length)?.iter().take_while(|&&int| int == 0).count() as u32;
    VALUE.set(quotient, result);
    OFFSET.set(quotient, zeros % length.max(1));
    LENGTH.set(quotient, length - zeros);
    Some(remainder as u32)
}
