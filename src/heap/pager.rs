//! Brings eden's fresh pages in on another processor, shortly before the program comes to them. The kernel has to clear
//! each, and the program would otherwise wait for that.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use super::memory;

static REQUESTS: LazyLock<Sender<Range<usize>>> = LazyLock::new(|| {
    let (sender, requests) = channel();
    // Without the thread, pages come when they are first touched.
    _ = thread::Builder::new().name("pager".into()).spawn(|| requests.into_iter().for_each(memory::populate));
    sender
});

pub fn request(words: Range<usize>) {
    _ = REQUESTS.send(words);
}
