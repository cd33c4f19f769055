//! `BigInteger`'s inner loops, on 64-bit limbs. The JDK keeps a magnitude as ints, the most significant first.

use std::cell::Cell;

use super::scan::{elements, part};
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

/// Enough for the product of two numbers of 512 bits. Zeroing more would be most of the time for small ones.
const FEW_LIMBS: usize = 32;

/// Gives `work` zeroed numbers with room for these counts of ints. The least significant limb is the first.
#[inline(always)]
fn with_limbs<const N: usize>(ints: [usize; N], work: impl FnOnce([&mut [u64]; N]) -> Option<Ref>) -> Option<Ref> {
    let total = ints.iter().map(|ints| ints.div_ceil(2)).sum();
    let (mut few, mut many);
    let mut free: &mut [u64] = if total <= FEW_LIMBS {
        few = [0; FEW_LIMBS];
        &mut few
    } else {
        many = vec![0; total];
        &mut many
    };
    work(ints.map(|ints| free.split_off_mut(..ints.div_ceil(2)).expect("the total is their sum")))
}

#[inline]
fn ints<'a>(magnitude: Ref, length: u32) -> Option<&'a [u32]> {
    part(magnitude, 0, length).filter(|_| (1..=MOST_INTS).contains(&length)).map(|ints| &*ints)
}

#[inline(always)]
fn load<'a>(ints: &[u32], limbs: &'a mut [u64]) -> &'a [u64] {
    let (top, pairs) = ints.as_rchunks();
    limbs.iter_mut().zip(pairs.iter().rev()).for_each(|(limb, &pair)| *limb = join(pair));
    if let &[int] = top {
        limbs[pairs.len()] = int.into();
    }
    limbs
}

/// Fills the first `length` ints of `magnitude`, or of a new array if it is too short.
#[inline]
#[target_feature(enable = "avx2")]
fn store(limbs: &[u64], magnitude: Ref, length: u32) -> Option<Ref> {
    let magnitude = with_room(magnitude, length)?;
    let (top, pairs) = part::<u32>(magnitude, 0, length)?.as_rchunks_mut();
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = split(limb));
    if let [int] = top {
        *int = *limbs.get(pairs.len())? as u32;
    }
    Some(magnitude)
}

#[inline]
fn with_room(ints: Ref, length: u32) -> Option<Ref> {
    if ints.non_null().is_some_and(|ints| ints.length() >= length as usize) {
        return Some(ints);
    }
    let thread = Thread::current().filter(|_| length <= MOST_INTS)?;
    Some(thread.allocate_without_collecting(arrays::class_of(Kind::Int), Some(length as usize)))
}

/// The sum of one column of a long multiplication, with what the columns before have carried.
#[derive(Default)]
struct Column {
    low: u128,
    high: u64,
}

impl Column {
    #[inline(always)]
    fn add(&mut self, term: u128) {
        let (sum, carry) = self.low.overflowing_add(term);
        (self.low, self.high) = (sum, self.high + u64::from(carry));
    }

    /// Adds the products of the first of `x` and the last of `y`, the second and the one before the last, and so on.
    #[inline(always)]
    fn add_products(&mut self, x: &[u64], y: &[u64]) {
        x.iter().zip(y.iter().rev()).for_each(|(&x, &y)| self.add(u128::from(x) * u128::from(y)));
    }

    /// Answers with the column's limb, and keeps the carry.
    #[inline(always)]
    fn finish(&mut self) -> u64 {
        let limb = self.low as u64;
        *self = Column { low: self.low >> 64 | u128::from(self.high) << 64, high: 0 };
        limb
    }
}

#[inline]
#[target_feature(enable = "bmi2")]
fn product_of<'a>(x: &[u64], y: &[u64], product: &'a mut [u64]) -> &'a mut [u64] {
    let mut column = Column::default();
    for (index, limb) in product.iter_mut().enumerate() {
        let first = (index + 1).saturating_sub(y.len());
        column.add_products(&x[first..], &y[..index + 1 - first]);
        *limb = column.finish();
    }
    product
}

/// Each product of two different limbs occurs twice, and is computed once.
#[inline]
#[target_feature(enable = "bmi2")]
fn square_of<'a>(x: &[u64], square: &'a mut [u64]) -> &'a mut [u64] {
    let mut column = Column::default();
    for (index, limb) in square.iter_mut().enumerate() {
        let (first, mut half) = ((index + 1).saturating_sub(x.len()), Column::default());
        half.add_products(&x[first..index.div_ceil(2)], &x[..index + 1 - first]);
        column.add(half.low << 1);
        column.high += half.high << 1 | (half.low >> 127) as u64;
        if index % 2 == 0 {
            column.add(u128::from(x[index / 2]).pow(2));
        }
        *limb = column.finish();
    }
    square
}

/// Montgomery's reduction. `inverse` is the negated inverse of the modulus's lowest limb. The lower half of `value`
/// becomes the multiple of the modulus that is added, and the upper half the result.
#[inline]
#[target_feature(enable = "bmi2")]
fn reduce<'a>(value: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    let ((factor, result), mut column) = (value.split_at_mut(modulus.len()), Column::default());
    for index in 0..modulus.len() {
        column.add(factor[index].into());
        column.add_products(&factor[..index], &modulus[..=index]);
        factor[index] = (column.low as u64).wrapping_mul(inverse);
        column.add_products(&factor[index..=index], &modulus[..1]);
        column.finish();
    }
    for (index, limb) in result.iter_mut().enumerate() {
        column.add((*limb).into());
        column.add_products(&factor[index + 1..], modulus);
        *limb = column.finish();
    }
    // With a mask and not a branch, since the operands may be secret.
    let mut borrow = false;
    for ((difference, &limb), &subtrahend) in factor.iter_mut().zip(&*result).zip(modulus) {
        (*difference, borrow) = limb.borrowing_sub(subtrahend, borrow);
    }
    let keeps = u64::from(borrow & (column.low == 0)).wrapping_neg();
    result.iter_mut().zip(factor).for_each(|(limb, difference)| *limb = *limb & keeps | *difference & !keeps);
    result
}

#[target_feature(enable = "avx2,bmi2")]
pub fn multiply(x: Ref, x_length: u32, y: Ref, y_length: u32, target: Ref) -> Option<Ref> {
    let (x, y) = (ints(x, x_length)?, ints(y, y_length)?);
    with_limbs([x.len(), y.len(), x.len() + y.len()], |[x_limbs, y_limbs, product]| {
        store(product_of(load(x, x_limbs), load(y, y_limbs), product), target, x_length + y_length)
    })
}

#[target_feature(enable = "avx2,bmi2")]
pub fn square(x: Ref, length: u32, target: Ref, target_length: u32) -> Option<Ref> {
    let x = ints(x, length)?;
    with_limbs([x.len(), 2 * x.len()], |[limbs, square]| {
        store(square_of(load(x, limbs), square), target, target_length)
    })
}

/// The JDK makes sure that the length is even.
#[target_feature(enable = "avx2,bmi2")]
pub fn multiply_modulo(x: Ref, y: Ref, modulus: Ref, length: u32, inverse: u64, target: Ref) -> Option<Ref> {
    let (x, y, modulus) = (ints(x, length)?, ints(y, length)?, ints(modulus, length)?);
    with_limbs([x.len(), x.len(), 2 * x.len()], |[limbs, y_limbs, product]| {
        let product = product_of(load(x, limbs), load(y, y_limbs), product);
        store(reduce(product, load(modulus, limbs), inverse), target, length)
    })
}

#[target_feature(enable = "avx2,bmi2")]
pub fn square_modulo(x: Ref, modulus: Ref, length: u32, inverse: u64, target: Ref) -> Option<Ref> {
    let (x, modulus) = (ints(x, length)?, ints(modulus, length)?);
    with_limbs([x.len(), 2 * x.len()], |[limbs, square]| {
        let square = square_of(load(x, limbs), square);
        store(reduce(square, load(modulus, limbs), inverse), target, length)
    })
}

/// Each int of the result is cut from two neighbours. The order is the one that lets the target be the source.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn shift<const LEFT: bool>(target: Ref, source: Ref, to: u32, bits: u32, count: u32) -> Option<()> {
    const LANES: usize = 8;
    let cells = |ints, from, count| Some(Cell::from_mut(part::<u32>(ints, from, count)?).as_slice_of_cells());
    let (target, source) = (cells(target, to, count)?, cells(source, 0, count.checked_add(1)?)?);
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

#[inline]
fn join([high, low]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline]
fn split(limb: u64) -> [u32; 2] {
    [(limb >> 32) as u32, limb as u32]
}

/// The step of long division: takes `factor` times `x` from the ints after `before`, and answers with the borrow.
#[inline]
#[target_feature(enable = "bmi2")]
pub fn subtract_multiple(_: Ref, target: Ref, x: Ref, factor: u32, length: u32, before: u32) -> Option<u32> {
    let (top, pairs) = part::<u32>(target, before.wrapping_add(1), length).filter(|_| target != x)?.as_rchunks_mut();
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
    let (result_top, result_pairs) = part::<u32>(result, 0, length)?.as_rchunks_mut();
    let mut remainder = 0;
    if let ([digit], &[int]) = (result_top, top) {
        (*digit, remainder) = (int / divisor, u64::from(int % divisor));
    }
    for (digits, &pair) in result_pairs.iter_mut().zip(pairs) {
        let limb = ((u128::from(remainder) << 64 | u128::from(join(pair))) / u128::from(divisor)) as u64;
        (*digits, remainder) = (split(limb), join(pair).wrapping_sub(limb.wrapping_mul(divisor.into())));
    }
    let zeros = elements::<u32>(result)?[..length as usize].iter().take_while(|&&int| int == 0).count() as u32;
    VALUE.set(quotient, result);
    OFFSET.set(quotient, zeros % length.max(1));
    LENGTH.set(quotient, length - zeros);
    Some(remainder as u32)
}
