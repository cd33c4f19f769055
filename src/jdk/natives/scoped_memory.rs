//! Closing an arena of `java.lang.foreign` that other threads may be using.

use super::binding::Table;
use super::system::nothing;
use crate::runtime::Thread;
use crate::runtime::stack::{self, JavaFrame};

pub static NATIVES: Table = crate::natives! {
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" => nothing,
        "closeScope0" => await_accesses,
    }
};

/// A shared scope has been marked as closed. Its memory may be freed once each thread has been seen outside an access,
/// since the next access will find the mark.
fn await_accesses(thread: &Thread) -> bool {
    let accesses = |frame: JavaFrame| {
        let is_accessor = frame.method.holder().name == b"jdk/internal/misc/ScopedMemoryAccess";
        (is_accessor && frame.method.name.ends_with(b"Internal")).then_some(())
    };
    let mut suspects: Option<Vec<usize>> = None;
    while suspects.as_ref().is_none_or(|suspects| !suspects.is_empty()) {
        suspects = Some(thread.stop_the_world(|attached| {
            let unseen = attached.iter().filter(|other| suspects.as_ref().is_none_or(|ids| ids.contains(&other.id())));
            unseen.filter(|other| stack::find(other, accesses).is_some()).map(|other| other.id()).collect()
        }));
        thread.blocking(std::thread::yield_now);
    }
    true
}
