//! A note that a cached snapshot's checksum has been verified. Verifying takes about as long as the rest of start-up.
//!
//! It names the file by its inode and the time of its last change of status. No program can set that time, so any write,
//! copy or replacement voids the note. It also expires, since a failing disk leaves no such trace.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::Duration;

use super::private_file;

const VALIDITY: Duration = Duration::from_mins(10);

#[derive(PartialEq)]
pub struct Receipt([u64; 4]);

impl Receipt {
    /// `None` on a file system that counts whole seconds, where a quick change would go unnoticed.
    pub fn of(snapshot: &Metadata) -> Option<Receipt> {
        let (seconds, nanos) = (snapshot.ctime() as u64, snapshot.ctime_nsec() as u64);
        (nanos != 0).then(|| Receipt([snapshot.dev(), snapshot.ino(), seconds, nanos]))
    }

    /// The one at this path, unless it has expired.
    pub fn read(path: &Path) -> Option<Receipt> {
        let (file, mut words) = (private_file::open(path, &mut File::options()).ok()?, [0; 4]);
        file.read_exact_at(bytemuck::bytes_of_mut(&mut words), 0).ok()?;
        (private_file::age(&file.metadata().ok()?) < VALIDITY).then_some(Receipt(words))
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        private_file::open(path, File::options().write(true).create(true))?.write_all_at(bytemuck::bytes_of(&self.0), 0)
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn expires() {
        let file = tempfile::NamedTempFile::new().unwrap();
        Receipt([1, 2, 3, 4]).write(file.path()).unwrap();
        assert!(Receipt::read(file.path()) == Some(Receipt([1, 2, 3, 4])));
        file.as_file().set_modified(SystemTime::now() - VALIDITY).unwrap();
        assert!(Receipt::read(file.path()).is_none());
    }
}
