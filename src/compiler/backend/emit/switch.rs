//! Switches: the likeliest cases first, then a binary search that ends in jump tables where keys are dense.

use iced_x86::Code;

use super::Emitter;
use crate::compiler::backend::assembler::Width::{Dword, Qword};
use crate::compiler::backend::assembler::{Alu, Condition, Gpr, Label};
use crate::compiler::backend::op::{FEWEST_TABLE_CASES, Id};

/// A case that takes this share of what is left is tested on its own.
const LIKELY: f32 = 0.5;
const MOST_LIKELY_CASES: usize = 3;
/// So many cases are tested one after another.
const MOST_IN_A_ROW: usize = 3;
/// A table may have this many entries for each case.
const SPARSEST: i64 = 8;

#[derive(Clone, Copy)]
struct Case {
    key: i32,
    target: Label,
    frequency: f32,
}

#[derive(Clone, Copy)]
struct Search {
    key: Gpr,
    temporaries: Option<[Gpr; 2]>,
    default: Label,
}

impl Emitter<'_> {
    pub(super) fn switch(&mut self, table: u32, key: Id, temporaries: Option<[Id; 2]>) {
        let (table, block) = (&self.graph.switches[table as usize], &self.function.blocks[self.block]);
        let temporaries = temporaries.map(|ids| ids.map(|id| self.gpr(id)));
        let search = Search { key: self.gpr(key), temporaries, default: self.successor(table.default as usize) };
        let mut sharers = vec![0.0; block.successors.len()];
        table.cases.iter().for_each(|&(_, successor)| sharers[successor as usize] += 1.0);
        let case = |&(key, successor): &(i32, u32)| {
            let successor = successor as usize;
            let frequency = self.function.blocks[block.successors[successor]].frequency / sharers[successor];
            Case { key, target: self.successor(successor), frequency }
        };
        let mut cases: Vec<_> = table.cases.iter().map(case).filter(|case| case.target != search.default).collect();

        let mut remaining = block.frequency;
        for _ in 0..MOST_LIKELY_CASES {
            let likeliest = (0..cases.len()).max_by(|&a, &b| cases[a].frequency.total_cmp(&cases[b].frequency));
            let Some(index) = likeliest.filter(|&index| cases[index].frequency > LIKELY * remaining) else { break };
            remaining -= cases[index].frequency;
            self.test_case(search, cases.remove(index));
        }
        if let Some(otherwise) = self.search(search, &cases) {
            self.jump(otherwise);
        }
    }

    fn test_case(&mut self, search: Search, case: Case) {
        self.asm.alu(Alu::Cmp, Dword, search.key, case.key);
        self.asm.jump_if(Condition::Equal, case.target);
    }

    /// Answers with where to go, if the code can fall out of its end.
    fn search(&mut self, search: Search, cases: &[Case]) -> Option<Label> {
        let Some(temporaries) = search.temporaries.filter(|_| cases.len() >= FEWEST_TABLE_CASES) else {
            return Some(self.compare_few(search, cases));
        };
        let span = i64::from(cases[cases.len() - 1].key) - i64::from(cases[0].key) + 1;
        if span <= SPARSEST * cases.len() as i64 {
            self.jump_through_table(search, temporaries, cases, span as usize);
            return None;
        }
        let ((low, high), upper) = (cases.split_at(cases.len() / 2), self.asm.label());
        self.asm.alu(Alu::Cmp, Dword, search.key, high[0].key);
        self.asm.jump_if(Condition::GreaterOrEqual, upper);
        self.search(search, low).inspect(|&otherwise| self.asm.jump(otherwise));
        self.asm.bind(upper);
        self.search(search, high)
    }

    /// A search tree that is balanced by frequency. Answers with where to go at its end.
    fn compare_few(&mut self, search: Search, cases: &[Case]) -> Label {
        if cases.len() <= MOST_IN_A_ROW {
            let mut cases = cases.to_vec();
            cases.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
            cases.into_iter().for_each(|case| self.test_case(search, case));
            return search.default;
        }
        let frequency = |cases: &[Case]| cases.iter().map(|case| case.frequency).sum::<f32>();
        let imbalance = |&root: &usize| (frequency(&cases[..root]) - frequency(&cases[root + 1..])).abs();
        let root = (1..cases.len() - 1).min_by(|a, b| imbalance(a).total_cmp(&imbalance(b))).expect("there are many");
        let upper = self.asm.label();
        self.test_case(search, cases[root]);
        self.asm.jump_if(Condition::Greater, upper);
        let otherwise = self.compare_few(search, &cases[..root]);
        self.asm.jump(otherwise);
        self.asm.bind(upper);
        self.compare_few(search, &cases[root + 1..])
    }

    fn jump_through_table(&mut self, search: Search, [entry, base]: [Gpr; 2], cases: &[Case], span: usize) {
        // A few more entries are cheaper than a subtraction.
        let first = if (0..8).contains(&cases[0].key) { 0 } else { cases[0].key };
        let mut targets = vec![search.default; span + (cases[0].key - first) as usize];
        cases.iter().for_each(|case| targets[(case.key - first) as usize] = case.target);
        let index = if first == 0 { search.key } else { entry };
        if first != 0 {
            self.asm.lea(Dword, index, search.key.at(first.wrapping_neg()));
        }
        self.asm.alu(Alu::Cmp, Dword, index, targets.len() as i32);
        self.asm.jump_if(Condition::AboveOrEqual, search.default);
        let table = self.asm.jump_table(targets);
        self.asm.lea(Qword, base, table);
        self.asm.op(Code::Movsxd_r64_rm32, Qword, &[entry.into(), base.at(0).indexed(index, 2).into()]);
        self.asm.alu(Alu::Add, Qword, entry, base);
        self.asm.jump_indirect(entry);
    }
}
