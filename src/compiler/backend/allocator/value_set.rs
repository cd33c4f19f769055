//! A set of values that is cleared and listed in time proportional to its members.

use crate::compiler::backend::lir::{Function, Value};

const ABSENT: u32 = u32::MAX;

pub struct ValueSet {
    members: Vec<Value>,
    /// By value: its index in `members`.
    indices: Vec<u32>,
}

impl ValueSet {
    pub fn new(function: &Function) -> ValueSet {
        ValueSet { members: Vec::new(), indices: vec![ABSENT; function.values.len()] }
    }

    pub fn members(&self) -> &[Value] {
        &self.members
    }

    pub fn contains(&self, value: Value) -> bool {
        self.indices[value.index()] != ABSENT
    }

    /// Answers whether the value is new.
    pub fn insert(&mut self, value: Value) -> bool {
        let is_new = !self.contains(value);
        if is_new {
            self.indices[value.index()] = self.members.len() as u32;
            self.members.push(value);
        }
        is_new
    }

    /// Answers whether the value was there.
    pub fn remove(&mut self, value: Value) -> bool {
        let index = std::mem::replace(&mut self.indices[value.index()], ABSENT);
        if index != ABSENT {
            self.members.swap_remove(index as usize);
            if let Some(moved) = self.members.get(index as usize) {
                self.indices[moved.index()] = index;
            }
        }
        index != ABSENT
    }

    pub fn clear(&mut self) {
        self.members.drain(..).for_each(|value| self.indices[value.index()] = ABSENT);
    }
}
