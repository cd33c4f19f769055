//! Templates: Java text with holes. A hole is a sign and a letter.
//!
//! | Sign | Hole |
//! |---|---|
//! | `$` | an expression |
//! | `@` | a variable, the same throughout the template |
//! | `#` | something to assign to, the same throughout the template |
//! | `` ` `` | the type's name |
//!
//! The letters are those of [`LETTERS`], and `T` for the template's own type, `A` for an array of that, `X` for some
//! numeric type and `Y` for some integral type. The lower-case holes are listed in `special_hole`. A template that
//! starts with `!` is likely to throw.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{DYNAMIC_CALL_STEPS, Generator};
use crate::fuzz::tree::{Piece, Sort, Tree, tree};
use crate::fuzz::types::{LETTERS, SHORTEST_ARRAY, Type};

const SIGNS: [char; 4] = ['$', '@', '#', '`'];
const DYNAMIC_CALLS: [&str; 3] = [".apply(", ".twice(", ".weigh("];

fn letters(template: &str) -> impl Iterator<Item = char> {
    template.split(SIGNS).skip(1).filter_map(|rest| rest.chars().next())
}

fn named_type(letter: char, own: Type) -> Option<Type> {
    match letter {
        'T' => Some(own),
        'A' => own.array(),
        _ => LETTERS.iter().find(|entry| entry.0 == letter).map(|entry| entry.1),
    }
}

fn call_steps(template: &str) -> usize {
    DYNAMIC_CALLS.iter().map(|call| template.matches(call).count()).sum::<usize>() * DYNAMIC_CALL_STEPS
}

impl Generator {
    /// Fills one of the templates that suit this program and this place, if a few tries find one.
    pub(super) fn fill_any(&mut self, sort: Sort, own: Type, templates: &[&str], depth: usize) -> Option<Tree> {
        let template = (0..6).find_map(|_| Some(self.pick(templates)).filter(|template| self.suits(template, own)))?;
        Some(self.fill(sort, own, template.trim_start_matches('!'), depth))
    }

    fn suits(&self, template: &str, own: Type) -> bool {
        let has_type = |letter| match named_type(letter, own) {
            Some(of) => of == own || self.types.contains(&of),
            None => letter != 'A',
        };
        FxBuildHasher.hash_one((self.swarm, template)) >> 20 & 3 != 0
            && (self.body.may_throw || !template.starts_with('!'))
            && letters(template).all(has_type)
            && (call_steps(template) == 0 || self.can_afford(call_steps(template)))
    }

    /// The expressions in the holes nest `depth` deep at most.
    pub(super) fn fill(&mut self, sort: Sort, own: Type, template: &str, depth: usize) -> Tree {
        self.spend(1 + call_steps(template));
        let (numeric, integral) = (self.type_that(Type::is_numeric), self.type_that(Type::is_integral));
        let (mut pieces, mut rest) = (Vec::new(), template);
        let mut repeated: Vec<(&str, Piece)> = Vec::new();
        while let Some(start) = rest.find(SIGNS) {
            let hole = &rest[start..start + 2];
            pieces.push(rest[..start].into());
            rest = &rest[start + 2..];
            if let Some((_, piece)) = repeated.iter().find(|(earlier, _)| *earlier == hole) {
                pieces.push(piece.clone());
                continue;
            }
            let [sign, letter] = [0, 1].map(|index| char::from(hole.as_bytes()[index]));
            let of = match letter {
                'X' => Some(numeric),
                'Y' => Some(integral),
                _ => named_type(letter, own),
            };
            let piece: Piece = match (sign, of) {
                (_, None) => self.special_hole(letter, own, depth),
                ('$', Some(of)) => self.expression(of, depth).into(),
                ('@', Some(of)) => tree![Sort::Value(of); self.variable(of, false)].into(),
                ('#', Some(of)) => self.place(of).into(),
                (_, Some(of)) => of.to_string().into(),
            };
            if sign != '$' {
                repeated.push((hole, piece.clone()));
            }
            pieces.push(piece);
        }
        pieces.push(rest.into());
        Tree { sort, pieces }
    }

    /// With any sign but `$`, these too are the same throughout the template.
    fn special_hole(&mut self, letter: char, own: Type, depth: usize) -> Piece {
        match letter {
            'b' => self.block().into(),
            't' => self.where_throwing_is_fine(Self::block).into(),
            'k' => self.constant(own).into(),
            'r' => self.rare_condition().into(),
            'i' => self.index(depth).into(),
            'd' => self.divisor(own, depth).into(),
            'l' => self.lambda(depth).into(),
            's' => self.pick(&["1", "2", "3", "8", "16", "24", "31", "32", "33", "63", "64", "-1"]).into(),
            'c' => self.pick(&["<", "<=", ">", ">=", "==", "!="]).into(),
            'o' if own.is_integral() => self.pick(&["+", "+", "-", "-", "*", "&", "|", "^"]).into(),
            'o' => self.pick(&["+", "-", "*", "/"]).into(),
            '>' => self.pick(&["<<", ">>", ">>>"]).into(),
            'w' => own.boxed().into(),
            'f' => format!("{own}Field").into(),
            'h' => format!("Shape{}", self.random.usize(..self.shapes)).into(),
            'v' => self.name("v").into(),
            _ => panic!("no template has a hole {letter}"),
        }
    }

    /// One that every array has, unless it may throw.
    fn index(&mut self, depth: usize) -> Tree {
        let (sort, last) = (Sort::Value(Type::Int), SHORTEST_ARRAY - 1);
        match self.random.u8(..12) {
            0 if self.body.may_throw => self.expression(Type::Int, depth),
            1 if self.body.may_throw => self.fill(sort, Type::Int, "($I % 6)", depth),
            2 => self.fill(sort, Type::Int, "($r ? $I : 0)", 0),
            0..8 => tree![sort; self.random.usize(..=last).to_string()],
            _ => self.fill(sort, Type::Int, &format!("($I & {last})"), depth),
        }
    }

    /// A variable, a field or an element.
    fn place(&mut self, of: Type) -> Tree {
        let templates: &[&str] = if of.is_primitive() { &["@N.`f", "@A[$i]"] } else { &["@A[$i]"] };
        let in_heap = self.one_in(2).then(|| self.fill_any(Sort::Fixed, of, templates, 0)).flatten();
        in_heap.unwrap_or_else(|| tree![Sort::Fixed; self.variable(of, true)])
    }
}
