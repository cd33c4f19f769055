//! Puts the parts together: the command line, the JIT and the JDK.

use std::io::{self, Write};
use std::process::ExitCode;

use jitvm::cli::{self, Command, Launch};
use jitvm::{faults, jdk, jit, report};

#[global_allocator]
static ALLOCATOR: jit::Recycler = jit::Recycler;

fn main() -> ExitCode {
    let written = match cli::parse(std::env::args_os().skip(1)) {
        Ok(Command::Print(text)) => io::stdout().write_all(text.as_bytes()),
        Ok(Command::Run(launch)) => return fail(run(*launch)),
        Err(error) => return fail(error),
    };
    if written.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Returns only if the VM cannot start.
fn run(launch: Launch) -> cli::Error {
    launch.notices.iter().for_each(|notice| _ = writeln!(io::stderr(), "{notice}"));
    faults::install();
    if let Err(error) = report::install(launch.report, jit::locate) {
        return cli::Error::new(error.to_string(), "Name a file in a folder that exists and that you may write to.");
    }
    let instead_of_main = (!launch.jit.compile.is_empty()).then_some(jit::compile_requested as _);
    let hooks = jdk::Hooks { before_main: jit::activate, instead_of_main, before_exit };
    let Err(error) = jit::install(launch.jit).and_then(|()| jdk::launch(launch.jdk, launch.options, hooks));
    match error.kind() {
        std::io::ErrorKind::WouldBlock => {
            cli::Error::new(format!("cannot start the main thread: {error}"), "Raise `ulimit -u`, or lower -Xss.")
        }
        _ => cli::Error::new(format!("cannot reserve the VM's memory: {error}"), "Lower -Xmx, or raise `ulimit -v`."),
    }
}

fn before_exit() {
    jit::finish();
    report::finish();
}

fn fail(error: cli::Error) -> ExitCode {
    _ = writeln!(io::stderr(), "{error}");
    ExitCode::FAILURE
}
