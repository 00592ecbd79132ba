//! Adds a batch to an Arrow file in place, so that it costs what the batch holds.
//!
//! Every reader finds the footer by the length in the file's last ten bytes, and ignores whatever
//! lies between the footer and those bytes. So the footer can be moved out of the batch's way by
//! steps that each leave a whole file, for servescope and for pandas alike.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use servescope_results::formats::codec::append::{FileEnd, TRAILER_LEN, footer_len, trailer};

/// A write within one sector of this size happens whole or not at all.
const SECTOR: u64 = 512;

/// One change to the file.
enum Edit {
    Write(u64, Vec<u8>),
    Cut(u64),
}

/// An Arrow file that is open to be added to. Readers that ask for its lock wait meanwhile.
pub struct Appender {
    file: File,
    len: u64,
    pub end: FileEnd,
}

impl Appender {
    /// `None` if the file is missing or is no Arrow file, or if it must not be changed in place.
    pub fn open(path: &Path) -> Option<Self> {
        let metadata =
            path.metadata().ok().filter(|it| it.is_file() && !it.permissions().readonly())?;
        // A second name may be a backup's, or that of a data tool's cache.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&metadata) > 1 {
            return None;
        }
        let mut file = OpenOptions::new().read(true).write(true).open(path).ok()?;
        // Not every file system has locks.
        let _ = file.lock();
        let (start, footer) = read_footer(&mut file).ok()?;
        Some(Self {
            len: file.metadata().ok()?.len(),
            end: FileEnd::read(start, footer).ok()?,
            file,
        })
    }

    /// Puts `tail`, which is a batch and a new footer, after the last batch. If that fails, the
    /// file holds what it held.
    pub fn append(mut self, tail: Vec<u8>) -> io::Result<()> {
        let edits = edits(self.len, &self.end, tail).ok_or(io::ErrorKind::FileTooLarge)?;
        for edit in edits {
            match edit {
                Edit::Write(at, bytes) => {
                    self.file.seek(SeekFrom::Start(at))?;
                    self.file.write_all(&bytes)?;
                }
                Edit::Cut(len) => self.file.set_len(len)?,
            }
            // A power cut must not keep a later edit and lose this one.
            self.file.sync_data()?;
        }
        Ok(())
    }
}

/// Returns where a file's footer starts, and its bytes with the trailer.
pub fn read_footer(file: &mut File) -> io::Result<(u64, Vec<u8>)> {
    let mut last = [0; TRAILER_LEN];
    file.seek(SeekFrom::End(-(TRAILER_LEN as i64)))?;
    file.read_exact(&mut last)?;
    let len = footer_len(last).ok_or(io::ErrorKind::InvalidData)? + TRAILER_LEN;
    let (start, mut footer) = (file.seek(SeekFrom::End(-(len as i64)))?, Vec::new());
    file.read_to_end(&mut footer)?;
    Ok((start, footer))
}

/// The edits that put `tail` after the last batch of a file of `len` bytes.
fn edits(len: u64, end: &FileEnd, tail: Vec<u8>) -> Option<[Edit; 5]> {
    let new_len = end.batches_end() + tail.len() as u64;
    let copy_start = len.max(new_len).next_multiple_of(SECTOR);
    let trailer_start = (copy_start + end.footer().len() as u64).next_multiple_of(SECTOR);
    let point_at = |footer_start: u64| {
        Some(Edit::Write(trailer_start, trailer(trailer_start - footer_start)?.to_vec()))
    };
    Some([
        point_at(end.footer_start())?,
        Edit::Write(copy_start, end.footer().to_vec()),
        point_at(copy_start)?,
        Edit::Write(end.batches_end(), tail),
        Edit::Cut(new_len),
    ])
}

#[cfg(test)]
mod tests {
    use servescope_results::formats::codec;
    use servescope_results::{Field, Record, Table};

    use super::*;

    fn row(step: usize) -> Table {
        Table::from_records(&[Record::default()
            .with(Field::Step, step)
            .with(Field::Model, "llama")])
    }

    fn steps(file: &[u8]) -> Vec<usize> {
        let table = codec::decode(file.to_vec()).unwrap();
        table.rows().map(|row| row.number(Field::Step).unwrap() as usize).collect()
    }

    fn write(file: &mut Vec<u8>, at: u64, bytes: &[u8]) {
        let place = at as usize..at as usize + bytes.len();
        file.resize(file.len().max(place.end), 0);
        file[place].copy_from_slice(bytes);
    }

    #[test]
    fn a_kill_at_any_moment_leaves_a_whole_file_that_can_be_added_to() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.arrow");
        let add_to = |file: &[u8], step| {
            std::fs::write(&path, file).unwrap();
            let appender = Appender::open(&path).unwrap();
            let tail = appender.end.with_rows(&row(step)).unwrap();
            (edits(appender.len, &appender.end, tail.clone()).unwrap(), appender, tail)
        };
        let mut file = codec::encode(&row(1)).unwrap();
        let (edits, ..) = add_to(&file, 2);
        let mut interrupted = Vec::new();
        for edit in edits {
            match edit {
                Edit::Write(at, bytes) => {
                    // A kill can end a write at any sector's edge.
                    let edges = (1..=bytes.len())
                        .filter(|&n| n == bytes.len() || (at + n as u64).is_multiple_of(SECTOR));
                    for written in edges {
                        write(&mut file, at, &bytes[..written]);
                        interrupted.push(file.clone());
                    }
                }
                Edit::Cut(len) => file.truncate(len as usize),
            }
        }
        assert_eq!(steps(&file), [1, 2]);
        assert!(interrupted.len() > 20);
        for file in interrupted {
            assert_eq!(steps(&file), [1]);
            let (_, appender, tail) = add_to(&file, 3);
            appender.append(tail).unwrap();
            assert_eq!(steps(&std::fs::read(&path).unwrap()), [1, 3]);
        }
    }
}
