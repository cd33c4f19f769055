//! Checks an allocation against its function, and shares no reasoning with the allocator.
//!
//! It runs the code on symbols, keeping the facts "this place holds that value" that are true on every path, and
//! requires that:
//! - each operand's place holds its value, and is a register of the right bank if it must be;
//! - clobbers and early results overwrite nothing that the instruction still needs;
//! - a safepoint lists each place at most once, and only places that hold a reference of that form;
//! - no copy of a reference that a safepoint does not list is used afterwards.

use super::Allocation;
use crate::compiler::backend::lir::{Function, Operand, Place, Role, Safepoint, Value};

#[derive(Clone, PartialEq)]
struct Facts(Vec<(Place, Value)>);

impl Facts {
    fn holds(&self, place: Place, value: Value) -> bool {
        place == Place::Constant(value) || self.0.contains(&(place, value))
    }

    fn values_in(&self, place: Place) -> Vec<Value> {
        match place {
            Place::Constant(value) => vec![value],
            _ => self.0.iter().filter(|fact| fact.0 == place).map(|fact| fact.1).collect(),
        }
    }

    fn overwrite(&mut self, place: Place) {
        self.0.retain(|fact| fact.0 != place);
    }

    fn define(&mut self, place: Place, value: Value) {
        self.0.retain(|fact| fact.0 != place && fact.1 != value);
        self.0.push((place, value));
    }
}

/// Facts only shrink as more paths are seen, so what fails on the way would fail in the end too.
pub fn check(function: &Function, allocation: &Allocation) -> Result<(), String> {
    let mut entries: Vec<Option<Facts>> = vec![None; function.blocks.len()];
    entries[0] = Some(Facts(Vec::new()));
    let mut is_stale = vec![true; function.blocks.len()];
    while let Some(index) = is_stale.iter().position(|&is_stale| is_stale) {
        is_stale[index] = false;
        let block = &function.blocks[index];
        let mut facts = entries[index].clone().ok_or_else(|| format!("block {index} precedes all its predecessors"))?;
        for at in block.instructions.clone() {
            step(function, allocation, at, &mut facts)
                .map_err(|error| format!("block {index}, instruction {at}: {error}"))?;
        }
        for &successor in &block.successors {
            let mut arriving = cross_edge(&facts, &function.blocks[successor].phis, &block.arguments);
            if let Some(known) = &entries[successor] {
                arriving.0.retain(|fact| known.0.binary_search(fact).is_ok());
            }
            is_stale[successor] |= entries[successor].as_ref() != Some(&arriving);
            entries[successor] = Some(arriving);
        }
    }
    Ok(())
}

fn cross_edge(facts: &Facts, phis: &[Value], arguments: &[Value]) -> Facts {
    let mut crossed: Vec<_> = facts.0.iter().copied().filter(|(_, value)| !phis.contains(value)).collect();
    for (&phi, &argument) in phis.iter().zip(arguments) {
        crossed.extend(facts.0.iter().filter(|fact| fact.1 == argument).map(|&(place, _)| (place, phi)));
    }
    crossed.sort_unstable();
    Facts(crossed)
}

fn step(function: &Function, allocation: &Allocation, at: usize, facts: &mut Facts) -> Result<(), String> {
    for step in allocation.moves.at(at) {
        let values = facts.values_in(step.from);
        if values.is_empty() || values.iter().any(|&value| function[value].ty != step.ty) {
            return Err(format!("{step:?} moves {values:?}"));
        }
        facts.overwrite(step.to);
        facts.0.extend(values.into_iter().map(|value| (step.to, value)));
    }

    let instruction = &function.instructions[at];
    let operands = function.operands_of(at).map(|(index, operand)| (operand, allocation.places[index]));
    let with_role = |role| operands.clone().filter(move |(operand, _)| operand.role == role);
    let require =
        |facts: &Facts, role| match with_role(role).find(|(operand, place)| !facts.holds(*place, operand.value)) {
            Some((operand, place)) => Err(format!("{place:?} does not hold {operand:?}")),
            None => Ok(()),
        };
    for (operand, place) in operands.clone() {
        let is_clobbered = matches!(place, Place::Register(register) if instruction.clobbers.contains(register));
        if !suits(function, operand, place) || (operand.role == Role::EarlyDef && is_clobbered) {
            return Err(format!("{place:?} does not suit {operand:?}"));
        }
    }
    with_role(Role::EarlyDef).for_each(|(_, place)| facts.overwrite(place));
    require(facts, Role::Use)?;
    instruction.clobbers.iter().for_each(|register| facts.overwrite(Place::Register(register)));
    match instruction.safepoint {
        Safepoint::None => {}
        Safepoint::Resumes => {
            collect(function, allocation, at, facts)?;
            require(facts, Role::State)?;
        }
        Safepoint::Exits => {
            let mut leaving = facts.clone();
            collect(function, allocation, at, &mut leaving)?;
            require(&leaving, Role::State)?;
        }
    }
    let results = with_role(Role::EarlyDef).chain(with_role(Role::Def));
    results.clone().for_each(|(operand, place)| facts.define(place, operand.value));
    [Role::Keep, Role::EarlyDef, Role::Def].into_iter().try_for_each(|role| require(facts, role))
}

fn suits(function: &Function, operand: Operand, place: Place) -> bool {
    match place {
        Place::Register(register) => function[operand.value].ty.registers().contains(register),
        Place::Stack(offset) => !operand.needs_register && offset >= function.outgoing_size as i32,
        Place::Constant(value) => !operand.needs_register && function.is_constant(value),
    }
}

/// Moves every object.
fn collect(function: &Function, allocation: &Allocation, at: usize, facts: &mut Facts) -> Result<(), String> {
    let listed = allocation.references.at(at);
    for (index, &(place, ty)) in listed.iter().enumerate() {
        let is_reference = facts.0.iter().any(|fact| fact.0 == place && function[fact.1].ty == ty);
        if !is_reference || listed[..index].contains(&(place, ty)) {
            return Err(format!("the stack map is wrong to list {place:?} as a {ty:?}"));
        }
    }
    facts
        .0
        .retain(|&(place, value)| !function[value].ty.is_reference() || listed.contains(&(place, function[value].ty)));
    Ok(())
}
