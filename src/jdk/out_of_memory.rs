//! What the user wants done when the heap is first full.

use std::process::{self, Command};
use std::sync::Once;

use super::launcher::{self, options};
use super::library::log;

const EXIT_STATUS: i32 = 3;

pub fn react(message: &str) {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        for command in &options().out_of_memory_commands {
            let command = command.replace("%p", &process::id().to_string());
            if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
                log(format_args!("cannot run {command:?}: {error}"));
            }
        }
    });
    if options().exits_when_out_of_memory {
        log(format_args!("Terminating due to java.lang.OutOfMemoryError: {message}"));
        launcher::exit(EXIT_STATUS);
    }
}
