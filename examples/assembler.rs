//! Fibonacci through the typed assembler. The code is run in memory, and written as an object file for C to link.
//!
//! ```sh
//! cargo run --example assembler -- fibonacci.o
//! ```

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use jitvm::compiler::backend::assembler::{Alu, Assembler, Assembly, Condition, RAX, RCX, RDI, RDX, Width::Qword};
use jitvm::compiler::dump;
use jitvm::standalone::Function;

/// `long fibonacci(long n)`
fn fibonacci() -> Assembly {
    let mut asm = Assembler::default();
    let (n, current, next, sum) = (RDI, RAX, RCX, RDX);
    let done = asm.label();
    asm.mov_constant(current, 0);
    asm.mov_constant(next, 1);
    let again = asm.here();
    asm.alu(Alu::Sub, Qword, n, 1);
    asm.jump_if(Condition::Less, done);
    asm.lea(Qword, sum, current.at(0).indexed(next, 0));
    asm.mov(Qword, current, next);
    asm.mov(Qword, next, sum);
    asm.jump(again);
    asm.bind(done);
    asm.ret();
    asm.finish()
}

fn load(code: &Assembly) -> Result<Function<extern "C" fn(i64) -> i64>, jitvm::standalone::Error> {
    // SAFETY: the code follows the C convention, and touches no memory.
    unsafe { Function::from_code(&code.bytes) }
}

fn run(object_file: Option<OsString>) -> Result<(), Box<dyn Error>> {
    let code = fibonacci();
    let function = load(&code)?;
    for n in [1, 2, 10, 90] {
        writeln!(io::stdout(), "fibonacci({n}) = {}", function.call(n))?;
    }
    if let Some(path) = object_file {
        let written = std::fs::write(&path, dump::elf(&code.bytes, code.code_size, "fibonacci"));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        writeln!(io::stdout(), "wrote {}", path.display())?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match std::env::args_os().nth(1) {
        Some(option) if option.as_encoded_bytes().starts_with(b"-") => Err("usage: assembler [OBJECT_FILE]".into()),
        object_file => run(object_file),
    };
    outcome.inspect_err(|error| _ = writeln!(io::stderr(), "{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn it_computes_fibonacci_numbers() {
    let function = load(&fibonacci()).unwrap();
    assert_eq!([-1, 0, 1, 2, 10, 90].map(|n| function.call(n)), [0, 0, 1, 1, 55, 2_880_067_194_370_816_120]);
}
