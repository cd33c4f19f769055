//! How much of the machine this process may use.

use std::sync::LazyLock;

use super::Options;
use super::launcher::options;

pub fn processors() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, Into::into));
    options().processors.unwrap_or_else(|| *COUNT)
}

/// As on `java`, the default is a quarter of the memory.
pub fn max_heap(options: &Options) -> usize {
    const SMALLEST_SHARE: usize = 8 << 20;
    options.max_heap.unwrap_or_else(|| {
        let share = options.memory.unwrap_or_else(memory) as f64 * options.heap_percentage.unwrap_or(25.0) / 100.0;
        (share as usize).max(SMALLEST_SHARE).max(options.initial_heap.unwrap_or(0))
    })
}

fn memory() -> usize {
    // SAFETY: `sysconf` only reads.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    physical.min(container_memory().unwrap_or(usize::MAX))
}

/// The limit of the container that this process runs in.
pub fn container_memory() -> Option<usize> {
    std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok()?.trim().parse().ok()
}
