//! Multiplication of magnitudes, which the JDK keeps as ints with the most significant first. The work is done on 64-bit
//! limbs with the least significant first.
//!
//! A short operand is multiplied row by row, by unrolled code for just its length. Long ones are multiplied
//! column by column.

use std::array::from_fn;

/// Calls `$short` with the count of limbs as a constant, or else `$long`.
macro_rules! by_length {
    ($ints:expr, $short:ident, $long:ident, $arguments:tt) => {
        by_length!($ints, $short, $long, $arguments, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
    };
    ($ints:expr, $short:ident, $long:ident, $arguments:tt, $($limbs:literal)*) => {
        match $ints.len().div_ceil(2) {
            $($limbs => $short::<$limbs> $arguments,)*
            _ => $long $arguments,
        }
    };
}

/// The operands are not empty, and the product is as long as both.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn multiply(x: &[u32], y: &[u32], product: &mut [u32]) {
    let (x, y) = if x.len() <= y.len() { (x, y) } else { (y, x) };
    by_length!(x, multiply_short, multiply_long, (x, y, product))
}

/// `x * y / R % modulus`, where all four have one even length, and `R` is the least number that is longer. `inverse` is
/// the negated inverse of the modulus's lowest limb.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
pub fn multiply_modulo(x: &[u32], y: &[u32], modulus: &[u32], inverse: u64, result: &mut [u32]) {
    by_length!(x, multiply_modulo_short, multiply_modulo_long, (x, y, modulus, inverse, result))
}

#[inline]
pub fn join([high, low]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline]
pub fn split(limb: u64) -> [u32; 2] {
    [(limb >> 32) as u32, limb as u32]
}

#[inline(always)]
fn load(ints: &[u32], limbs: &mut [u64]) {
    let (top, pairs) = ints.as_rchunks();
    limbs.iter_mut().zip(pairs.iter().rev()).for_each(|(limb, &pair)| *limb = join(pair));
    if let (&[int], Some(limb)) = (top, limbs.last_mut()) {
        *limb = int.into();
    }
}

#[inline(always)]
fn store(limbs: &[u64], ints: &mut [u32]) {
    let (top, pairs) = ints.as_rchunks_mut();
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = split(limb));
    if let ([int], Some(&limb)) = (top, limbs.get(pairs.len())) {
        *int = limb as u32;
    }
}

/// Takes the modulus from a value that is less than twice as much, unless it is less already. `top` is the value's bit
/// beyond its limbs. With a mask and not a branch, since the operands may be secret.
#[inline(always)]
fn subtract_once(value: &mut [u64], top: bool, modulus: &[u64]) {
    let is_less = value.iter().zip(modulus).fold(false, |borrow, (x, &y)| x.borrowing_sub(y, borrow).1);
    let (mask, mut borrow) = (std::hint::black_box(u64::from(top | !is_less).wrapping_neg()), false);
    for (limb, &subtrahend) in value.iter_mut().zip(modulus) {
        (*limb, borrow) = limb.borrowing_sub(subtrahend & mask, borrow);
    }
}

#[inline(always)]
fn short<const N: usize>(ints: &[u32]) -> [u64; N] {
    let (rest, _) = ints.split_at(ints.len() - 2 * (N - 1));
    let top = rest.iter().take(2).fold(0, |limb, &int| limb << 32 | u64::from(int));
    let pairs = ints[rest.len()..].as_chunks().0;
    from_fn(|index| if index == N - 1 { top } else { join(pairs[N - 2 - index]) })
}

/// Adds `x * factor` to the window, and shifts its lowest limb out.
#[inline(always)]
fn add_row<const N: usize>(window: &mut [u64; N], x: &[u64; N], factor: u64) -> u64 {
    let mut carry = 0;
    let sums: [u64; N] = from_fn(|index| {
        let sum;
        (sum, carry) = x[index].carrying_mul_add(factor, window[index], carry);
        sum
    });
    *window = from_fn(|index| if index == N - 1 { carry } else { sums[index + 1] });
    sums[0]
}

#[inline(never)]
#[target_feature(enable = "bmi2")]
fn multiply_short<const N: usize>(x: &[u32], y: &[u32], product: &mut [u32]) {
    let (x, mut window, (top, pairs)) = (short::<N>(x), [0; N], y.as_rchunks());
    let (mut upper, lower) = product.split_at_mut(product.len() - 2 * pairs.len());
    for (&factor, pair) in pairs.iter().zip(lower.as_chunks_mut().0).rev() {
        *pair = split(add_row(&mut window, &x, join(factor)));
    }
    if let &[factor] = top {
        let pair;
        (upper, pair) = upper.split_last_chunk_mut().expect("each operand has an int here");
        *pair = split(add_row(&mut window, &x, factor.into()));
    }
    store(&window, upper);
}

#[inline(never)]
#[target_feature(enable = "bmi2")]
fn multiply_modulo_short<const N: usize>(x: &[u32], y: &[u32], modulus: &[u32], inverse: u64, result: &mut [u32]) {
    let [x, y, modulus] = [x, y, modulus].map(|ints| short::<N>(&ints[..2 * N]));
    let (mut upper, mut carry) = ([0; N], false);
    let mut lower = y.map(|factor| add_row(&mut upper, &x, factor));
    for _ in 0..N {
        let factor = lower[0].wrapping_mul(inverse);
        add_row(&mut lower, &modulus, factor);
    }
    for (limb, addend) in upper.iter_mut().zip(lower) {
        (*limb, carry) = limb.carrying_add(addend, carry);
    }
    subtract_once(&mut upper, carry, &modulus);
    store(&upper, &mut result[..2 * N]);
}

#[target_feature(enable = "avx2,bmi2")]
fn multiply_long(x: &[u32], y: &[u32], product: &mut [u32]) {
    store(&long_product(x, y), product);
}

/// Montgomery's reduction turns the lower half of the product into the multiple of the modulus that is added, and the
/// upper half into the result.
#[target_feature(enable = "avx2,bmi2")]
fn multiply_modulo_long(x: &[u32], y: &[u32], modulus_ints: &[u32], inverse: u64, ints: &mut [u32]) {
    let (mut limbs, length, mut column) = (long_product(x, y), x.len() / 2, Column::default());
    let (product, free) = limbs.split_at_mut(2 * length);
    let ((factor, result), modulus) = (product.split_at_mut(length), &mut free[..length]);
    load(modulus_ints, modulus);
    for index in 0..length {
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
    subtract_once(result, column.low != 0, modulus);
    store(result, ints);
}

/// The limbs of the product, and after them as many that are free.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
fn long_product(x: &[u32], y: &[u32]) -> Vec<u64> {
    let [x_length, y_length] = [x, y].map(|ints| ints.len().div_ceil(2));
    let mut limbs = vec![0; 2 * (x_length + y_length)];
    let (product, operands) = limbs.split_at_mut(x_length + y_length);
    let (x_limbs, y_limbs) = operands.split_at_mut(x_length);
    load(x, x_limbs);
    if std::ptr::eq(x, y) {
        square_by_columns(x_limbs, product);
    } else {
        load(y, y_limbs);
        multiply_by_columns(x_limbs, y_limbs, product);
    }
    limbs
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

#[target_feature(enable = "bmi2")]
fn multiply_by_columns(x: &[u64], y: &[u64], product: &mut [u64]) {
    let mut column = Column::default();
    for (index, limb) in product.iter_mut().enumerate() {
        let first = (index + 1).saturating_sub(y.len());
        column.add_products(&x[first..], &y[..index + 1 - first]);
        *limb = column.finish();
    }
}

/// Each product of two different limbs occurs twice, and is computed once.
#[target_feature(enable = "bmi2")]
fn square_by_columns(x: &[u64], square: &mut [u64]) {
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
}
