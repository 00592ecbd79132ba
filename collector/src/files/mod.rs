//! Results and settings on disk.

mod append;
mod config;
mod edit;
mod notice;
mod paths;
mod published;
mod read;
pub mod records;
pub mod refusal;
mod stamps;
mod write;

pub use config::{check_rules, find_configs, read_config, read_configs};
pub use edit::Editable;
pub use notice::{Notice, PassedOver};
pub use paths::{check_not_input, is_one_file, is_same, lies_below};
pub use published::{UNFINISHED_PATH, published_files};
pub use read::{InputFile, holds_arrow, is_yet_to_come, read_importable, read_results};
pub use stamps::Stamps;
pub use write::{Existing, ResultFile, stored_rows, write_atomically};

/// Tells of the rows that a merge left out, if there were any.
pub fn note_duplicates(rows: usize, notify: &dyn Fn(Notice)) {
    if rows > 0 {
        notify(Notice::Duplicates { rows });
    }
}

/// Names a group of files by its first: "a.json and 3 more".
pub fn first_and_others(first: &std::path::Path, files: usize) -> String {
    match files {
        ..=1 => first.display().to_string(),
        _ => format!("{} and {} more", first.display(), files - 1),
    }
}
