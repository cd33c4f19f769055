//! A function once it is compiled, and once it is in executable memory.

use std::marker::PhantomData;

use memmap2::{Mmap, MmapMut};

use super::{Error, Signature};
use crate::classfile::Kind;
use crate::compiler::abi::{Location, argument_locations};
use crate::compiler::backend::assembler::{Alu, Assembler, Gpr, R12, R13, R14, R15, RBP, RBX, RSP, Width};
use crate::compiler::backend::{Cpu, Generated};
use crate::compiler::ir::Graph;
use crate::compiler::schedule::Schedule;
use crate::compiler::{self, Options, dump};

/// C expects these to survive a call, and the compiler uses them freely.
const CALLEE_SAVED: [Gpr; 6] = [RBX, RBP, R12, R13, R14, R15];
const CODE_ALIGNMENT: u32 = 64;
const PAGE: usize = 4096;
const AVX2: u8 = 2;

/// An optimized function with its machine code, to look at and to load.
pub struct Compiled<S> {
    graph: Graph<'static>,
    schedule: Schedule,
    generated: Generated,
    table: Vec<usize>,
    signature: PhantomData<S>,
}

impl<S: Signature> Compiled<S> {
    pub(super) fn new(mut graph: Graph<'static>, table: Vec<usize>) -> Result<Compiled<S>, Error> {
        let options = Options { cpu: Cpu::detect(AVX2), verify: cfg!(test), ..Options::default() };
        let (schedule, generated) = compiler::compile_graph(&mut graph, &options).map_err(Error::Compiler)?;
        Ok(Compiled { graph, schedule, generated, table, signature: PhantomData })
    }

    /// The optimized graph, for Graphviz.
    pub fn dot(&self) -> String {
        dump::dot(&self.graph, Some(&self.schedule), "standalone function", false)
    }

    /// The optimized graph as text, block by block.
    pub fn ir(&self) -> String {
        dump::text(&self.graph, &self.schedule)
    }

    /// The machine code in Intel's syntax, with the node that each instruction comes from.
    pub fn assembly(&self) -> String {
        dump::assembly(&self.graph, &self.generated)
    }

    /// Copies the code to executable memory.
    pub fn load(&self) -> Result<Function<S>, Error> {
        let table: Box<[usize]> = self.table.as_slice().into();
        let code = [&self.entry_from_c(&table), &self.generated.code.bytes[..]].concat();
        // SAFETY: the code was generated for this signature. The builder's user answers for the memory that it touches.
        Ok(Function { _table: table, ..unsafe { Function::from_code(&code) }? })
    }

    /// Adapts a call from C to the compiler's conventions, and calls the code that follows. That makes its own calls
    /// through the table at `r15`.
    fn entry_from_c(&self, table: &[usize]) -> Vec<u8> {
        let (mut asm, kinds) = (Assembler::default(), &self.graph.parameters);
        let body = asm.label();
        CALLEE_SAVED.into_iter().for_each(|register| asm.push(register));
        asm.alu(Alu::Sub, Width::Qword, RSP, 8);
        asm.mov_constant(R15, table.as_ptr().expose_provenance() as i64);
        for (&kind, location) in kinds.iter().zip(argument_locations(kinds.iter().copied())) {
            // C leaves the high half of an int undefined.
            if let (Kind::Int, Location::General(number)) = (kind, location) {
                asm.mov(Width::Dword, Gpr(number), Gpr(number));
            }
        }
        // Touching each page of a large frame in turn keeps it from reaching over the stack's guard page.
        let depth = self.generated.code.frame_size as usize + size_of::<usize>();
        for distance in (PAGE..=depth).step_by(PAGE) {
            asm.test(Width::Dword, RSP.at(-(distance as i32)), RBX);
        }
        asm.call_label(body);
        asm.alu(Alu::Add, Width::Qword, RSP, 8);
        CALLEE_SAVED.into_iter().rev().for_each(|register| asm.pop(register));
        asm.ret();
        asm.align(CODE_ALIGNMENT, CODE_ALIGNMENT);
        asm.bind(body);
        asm.finish().bytes
    }
}

/// Machine code that can be called. Its memory is freed when it is dropped.
pub struct Function<S> {
    code: Mmap,
    /// The code refers to this table.
    _table: Box<[usize]>,
    signature: PhantomData<S>,
}

impl<S: Signature> Function<S> {
    /// Copies code from elsewhere, such as the [`Assembler`], to executable memory.
    ///
    /// # Safety
    /// The code must be position-independent, and begin with a C function of this signature that is safe to call.
    pub unsafe fn from_code(code: &[u8]) -> Result<Function<S>, Error> {
        let mut memory = MmapMut::map_anon(code.len()).map_err(Error::Memory)?;
        memory.copy_from_slice(code);
        Ok(Function {
            code: memory.make_exec().map_err(Error::Memory)?,
            _table: Box::default(),
            signature: PhantomData,
        })
    }

    pub(super) fn entry(&self) -> *const u8 {
        self.code.as_ptr()
    }
}
