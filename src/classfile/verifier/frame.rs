//! The types of the locals and the operand stack, slot by slot, as instructions change them.

use super::stack_map::{Declared, StackMap};
use super::{Bci, Body, Checked, Hierarchy, Type, require};

const USUAL_SLOTS: usize = 32;
const UNDERFLOW: &str = "Operand stack underflow";

#[derive(Clone)]
pub struct Frame<'a> {
    /// Those past the end are `Top`.
    locals: Vec<Type<'a>>,
    stack: Vec<Type<'a>>,
    max_stack: usize,
    locals_changed: bool,
    /// In a constructor that has yet to call another, even if no local holds `this` any more.
    pub this_is_uninitialized: bool,
}

/// The slots of a value.
pub fn slots(value: Type) -> impl Iterator<Item = Type> {
    [value, Type::Top].into_iter().take(value.slots())
}

impl<'a> Frame<'a> {
    pub fn new(parameters: &[Type<'a>], body: &Body) -> Self {
        let mut locals = Vec::with_capacity(usize::from(body.max_locals).min(USUAL_SLOTS));
        parameters.iter().for_each(|&parameter| locals.extend(slots(parameter)));
        Frame {
            locals,
            stack: Vec::with_capacity(usize::from(body.max_stack).min(USUAL_SLOTS)),
            max_stack: body.max_stack.into(),
            locals_changed: true,
            this_is_uninitialized: parameters.contains(&Type::UninitializedThis),
        }
    }

    pub fn adopt(&mut self, stack_map: &StackMap<'a>, declared: &Declared<'a>) {
        self.locals.clear();
        self.locals.resize(stack_map.local_slots(declared), Type::Top);
        (self.locals_changed, self.this_is_uninitialized) = (true, false);
        for (slot, value) in stack_map.locals(declared) {
            self.locals[slot] = value;
            self.this_is_uninitialized |= matches!(value, Type::UninitializedThis);
        }
        self.stack.clone_from(&declared.stack);
    }

    /// Widens the types to cover those of another path as well. Answers whether any has changed.
    pub fn merge(&mut self, other: &Frame<'a>, hierarchy: &mut dyn Hierarchy) -> Checked<bool> {
        let mut changed = other.this_is_uninitialized && !self.this_is_uninitialized;
        self.this_is_uninitialized |= other.this_is_uninitialized;
        // Dropping what is `Top` from now on keeps the work in proportion to the arriving frame.
        if self.locals.len() > other.locals.len() {
            changed |= self.locals.drain(other.locals.len()..).any(|local| local != Type::Top);
        }
        for (local, &arriving) in self.locals.iter_mut().zip(&other.locals) {
            let merged = local.merge(arriving, hierarchy)?;
            changed |= std::mem::replace(local, merged) != merged;
        }
        for (value, &arriving) in self.stack.iter_mut().zip(&other.stack) {
            let merged = value.merge(arriving, hierarchy)?;
            require(merged != Type::Top || *value == arriving, "Mismatched types on the operand stack")?;
            changed |= std::mem::replace(value, merged) != merged;
        }
        Ok(changed)
    }

    /// The frame in which a handler receives an exception.
    pub fn catching(&self, exception: Type<'a>) -> Self {
        Frame { locals: self.locals.clone(), stack: vec![exception], ..*self }
    }

    /// The slots that hold return addresses, each with its `jsr`.
    pub fn return_addresses(&self) -> Vec<(usize, Bci)> {
        let stack = self.stack.iter().enumerate().map(|(slot, value)| (usize::MAX - slot, value));
        let jsr = |(slot, value): (usize, &Type)| {
            if let Type::ReturnAddress(jsr) = *value { Some((slot, jsr)) } else { None }
        };
        self.locals.iter().enumerate().chain(stack).filter_map(jsr).collect()
    }

    pub fn size(&self) -> usize {
        self.locals.len() + self.stack.len()
    }

    /// Whether a local may have changed since the last call.
    pub fn take_locals_changed(&mut self) -> bool {
        std::mem::take(&mut self.locals_changed)
    }

    pub fn local(&self, slot: usize) -> Type<'a> {
        self.locals.get(slot).copied().unwrap_or(Type::Top)
    }

    pub fn set_local(&mut self, slot: usize, value: Type<'a>) {
        let end = slot + value.slots();
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        // Half of a long or a double is nothing.
        if slot > 0 && self.locals[slot - 1].slots() == 2 {
            self.locals[slot - 1] = Type::Top;
        }
        // The second slot, if there is one.
        self.locals[end - 1] = Type::Top;
        self.locals[slot] = value;
        self.locals_changed = true;
    }

    pub fn replace_all(&mut self, old: Type, new: Type<'a>) {
        self.locals_changed |= self.locals.contains(&old);
        self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
    }

    pub fn stack(&self) -> &[Type<'a>] {
        &self.stack
    }

    #[inline]
    pub fn push(&mut self, value: Type<'a>) -> Checked {
        self.stack.push(value);
        if value.slots() == 2 {
            self.stack.push(Type::Top);
        }
        self.check_height()
    }

    /// Pops one value, of one slot or two.
    #[inline]
    pub fn pop(&mut self) -> Checked<Type<'a>> {
        let top = self.stack.pop().ok_or(UNDERFLOW)?;
        Ok(self.stack.pop_if(|below| below.slots() == 2).unwrap_or(top))
    }

    pub fn discard(&mut self, count: usize) -> Checked {
        let start = self.whole_values(self.stack.len(), count)?;
        self.stack.truncate(start);
        Ok(())
    }

    pub fn duplicate(&mut self, count: usize, below: usize) -> Checked {
        let start = self.whole_values(self.stack.len(), count)?;
        let base = self.whole_values(start, below)?;
        self.stack.extend_from_within(start..);
        self.stack[base..].rotate_right(count);
        self.check_height()
    }

    pub fn swap(&mut self) -> Checked {
        let top = self.whole_values(self.stack.len(), 1)?;
        let second = self.whole_values(top, 1)?;
        self.stack.swap(top, second);
        Ok(())
    }

    /// The start of the `count` slots before `end`, if they hold only whole and usable values.
    fn whole_values(&self, end: usize, count: usize) -> Checked<usize> {
        let start = end.checked_sub(count).ok_or(UNDERFLOW)?;
        let whole = match self.stack[start..end] {
            [wide, _] if wide.slots() == 2 => true,
            ref narrow => !narrow.contains(&Type::Top),
        };
        require(whole, "Bad type on operand stack: half of a long or a double").and(Ok(start))
    }

    fn check_height(&self) -> Checked {
        require(self.stack.len() <= self.max_stack, "Operand stack overflow")
    }
}
