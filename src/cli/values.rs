//! The values that options take. Each error quotes the whole option.

use std::ops::RangeInclusive;
use std::str::FromStr;

use strum::VariantNames;

use super::Error;
use crate::jit::pattern::MethodPattern;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const GIB: usize = 1 << 30;

/// The heap itself stops short of this, where 32-bit references end.
pub const MAX_HEAP: RangeInclusive<usize> = 2 * MIB..=65536 * GIB;
pub const INITIAL_HEAP: RangeInclusive<usize> = MIB..=*MAX_HEAP.end();
pub const CODE_CACHE: RangeInclusive<usize> = 4 * KIB..=2 * GIB;
pub const STACK: RangeInclusive<usize> = 136 * KIB..=GIB;

/// An option as it was typed, and the value in it.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub option: &'a str,
    pub text: &'a str,
}

impl<'a> Value<'a> {
    pub fn invalid(self, remedy: impl Into<String>) -> Error {
        Error::new(format!("invalid option {}", self.option), remedy)
    }

    pub fn part(self, text: &'a str) -> Self {
        Value { text, ..self }
    }

    pub fn list(self) -> impl Iterator<Item = Value<'a>> {
        self.text.split(',').map(move |text| self.part(text))
    }

    pub fn name(self) -> Result<String, Error> {
        if self.text.is_empty() { Err(self.invalid("Give a value after the `=`.")) } else { Ok(self.text.into()) }
    }

    /// A list of names from among the `known`, which an error calls `what`.
    pub fn choices(self, what: &str, known: &[&str]) -> Result<Vec<String>, Error> {
        if !self.list().all(|name| known.contains(&name.text)) {
            return Err(self.none_of(what, known));
        }
        Ok(self.list().map(|name| name.text.into()).collect())
    }

    pub fn variant<T: FromStr + VariantNames>(self, what: &str) -> Result<T, Error> {
        self.text.parse().map_err(|_| self.none_of(what, T::VARIANTS))
    }

    fn none_of(self, what: &str, known: &[&str]) -> Error {
        self.invalid(format!("The {what} are {}.", known.join(", ")))
    }

    pub fn percentage(self) -> Result<f64, Error> {
        let share = self.text.parse().ok().filter(|share| (0.0..=100.0).contains(share));
        share.ok_or_else(|| self.invalid("Give a number from 0 to 100."))
    }

    pub fn number<T: FromStr>(self) -> Result<T, Error> {
        self.text.parse().map_err(|_| self.invalid("Give a whole number, such as 1000."))
    }

    pub fn pattern(self) -> Result<MethodPattern, Error> {
        let remedy = "Write a pattern such as Demo::workload or java/util/*.get*.";
        self.text.parse().map_err(|error| Error::new(format!("invalid option {}: {error}", self.option), remedy))
    }

    pub fn bytes(self) -> Result<usize, Error> {
        let units = [('k', KIB), ('m', MIB), ('g', GIB), ('t', GIB * KIB)];
        let text = self.text.to_ascii_lowercase();
        let scaled = units.into_iter().find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)));
        let (digits, unit) = scaled.unwrap_or((&text, 1));
        let bytes = digits.parse::<usize>().ok().and_then(|count| count.checked_mul(unit));
        bytes.ok_or_else(|| self.invalid("Give a size in bytes, or with a unit as in 512k, 64m or 2g."))
    }

    /// A size within bounds, or `None` for 0, which asks for the default.
    pub fn size(self, bounds: RangeInclusive<usize>) -> Result<Option<usize>, Error> {
        self.within(self.bytes()?, bounds)
    }

    pub fn kilobytes(self, bounds: RangeInclusive<usize>) -> Result<Option<usize>, Error> {
        self.within(self.bytes()?.saturating_mul(KIB), bounds)
    }

    fn within(self, bytes: usize, bounds: RangeInclusive<usize>) -> Result<Option<usize>, Error> {
        match bytes {
            0 => Ok(None),
            bytes if bounds.contains(&bytes) => Ok(Some(bytes)),
            _ => Err(self.invalid(format!("Give a size from {} to {}.", spell(*bounds.start()), spell(*bounds.end())))),
        }
    }
}

fn spell(bytes: usize) -> String {
    match bytes {
        GIB.. => format!("{}g", bytes / GIB),
        MIB.. => format!("{}m", bytes / MIB),
        _ => format!("{}k", bytes / KIB),
    }
}
