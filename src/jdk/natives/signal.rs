//! `jdk.internal.misc.Signal`.

use libc::*;

use super::binding::{NonNull, Table};
use crate::jdk::dispatcher;
use crate::jdk::launcher::options;
use crate::runtime::{Thread, strings};

pub static NATIVES: Table = crate::natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0" => number,
        "handle0" => |_: &Thread, number: i32, handler: i64| set_handler(number, handler),
        "raise0" => raise_signal,
    }
};

/// In the order of their numbers, from 1.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
                     TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
/// The signals that start the JDK's shutdown.
const TERMINATING: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];
const RESERVED: [c_int; 5] = [SIGQUIT, SIGILL, SIGBUS, SIGFPE, SIGSEGV];

/// Stands for a handler in Java. The JDK's other values are C's own.
const IN_JAVA: i64 = 2;
const REFUSED: i64 = -1;

fn number(_: &Thread, NonNull(name): NonNull) -> i32 {
    let name = strings::to_rust(name);
    NAMES.split(' ').position(|known| known == name).map_or(-1, |index| index as i32 + 1)
}

/// Answers with the previous handler.
fn set_handler(number: c_int, handler: i64) -> i64 {
    if RESERVED.contains(&number) || options().leaves_signals && TERMINATING.contains(&number) {
        return REFUSED;
    }
    let ours = dispatcher::on_signal as extern "C" fn(c_int) as sighandler_t;
    // SAFETY: the handler is one of ours, which are async-signal-safe, or one that this function has answered with.
    let set = |handler| unsafe { signal(number, handler) };
    match set(if handler == IN_JAVA { ours } else { handler as sighandler_t }) {
        previous if previous == ours => IN_JAVA,
        // A program that was started under `nohup`, or in the background, keeps ignoring these.
        SIG_IGN if TERMINATING.contains(&number) => {
            set(SIG_IGN);
            SIG_IGN as i64
        }
        previous => previous as i64,
    }
}

/// Makes a write to a closed pipe, or beyond the limit on file sizes, an `IOException`. Unlike ignoring those signals,
/// catching them is not inherited by child processes.
pub fn survive_failed_writes() {
    extern "C" fn proceed(_: c_int) {}
    for number in [SIGPIPE, SIGXFSZ] {
        set_handler(number, proceed as extern "C" fn(c_int) as usize as i64);
    }
}

pub fn dump_threads_on_quit() {
    // SAFETY: the handler is async-signal-safe.
    unsafe { signal(SIGQUIT, dispatcher::on_signal as extern "C" fn(c_int) as sighandler_t) };
}

fn raise_signal(_: &Thread, number: i32) {
    // SAFETY: the JDK raises only signals that it handles.
    unsafe { raise(number) };
}
