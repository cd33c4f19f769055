//! How much of the machine this process may use.

use std::path::Path;
use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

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

/// The least of the machine's memory, the container's, and the address space that `ulimit -v` allows.
fn memory() -> usize {
    let system = rustix::system::sysinfo();
    let physical = system.totalram as usize * system.mem_unit as usize;
    [container_memory(), address_limit()].into_iter().flatten().fold(physical, usize::min)
}

fn address_limit() -> Option<usize> {
    getrlimit(Resource::As).current.map(|bytes| bytes as usize)
}

/// Under `ulimit -v`, keeps `malloc` from reserving 64 MiB for each thread.
pub fn spare_addresses() {
    if address_limit().is_some() {
        // SAFETY: this only sets a parameter.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
    }
}

/// The usual limit of 1,024 is there for `select`, which the JDK does not use. Programs rely on `java` to raise it.
pub fn allow_most_open_files() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current != maximum {
        _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    }
}

/// The limit of the container that this process runs in.
pub fn container_memory() -> Option<usize> {
    memory_limit(&std::fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// The lowest limit of the control groups in this listing and of those above them. A container may see only the upper
/// part of its group's path.
fn memory_limit(groups: &str, root: &Path) -> Option<usize> {
    let lowest_limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (folder, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |group| std::fs::read_to_string(folder.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(limit).min()
    };
    groups.lines().filter_map(lowest_limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_a_group_and_its_parents_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("pods/memory.max", "3000"),
            ("pods/one/memory.max", "max"),
            ("pods/two/memory.max", "2000"),
            ("memory/memory.limit_in_bytes", "1000"),
        ] {
            let file = root.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, format!("{limit}\n")).unwrap();
        }
        let limit = |groups| memory_limit(groups, root.path());
        assert_eq!(limit("0::/\n"), None);
        assert_eq!(limit("0::/pods/one\n"), Some(3000));
        assert_eq!(limit("0::/pods/two\n"), Some(2000));
        assert_eq!(limit("3:cpu,cpuacct:/pods/two\n2:memory:/docker/unseen\n0::/\n"), Some(1000));
    }
}
