//! Results and settings on disk.

mod config;
mod paths;
mod read;
pub mod records;
mod write;

pub use config::{check_rules, find_configs, read_config, read_configs};
pub use paths::{check_not_input, is_one_file, is_same, lies_below};
pub use read::{Source, holds_arrow, read_importable, read_results};
pub use write::{Existing, ResultFile, stored_rows, write_atomically};

pub fn note_duplicates(rows: usize) {
    if rows > 0 {
        let rows = servescope_results::model::format::counted(rows, "row");
        crate::cli::report::note(format_args!("Left out {rows} that another file has too."));
    }
}

/// Names a group of files by its first: "a.json and 3 more".
pub fn first_and_others(first: &std::path::Path, files: usize) -> String {
    match files {
        ..=1 => first.display().to_string(),
        _ => format!("{} and {} more", first.display(), files - 1),
    }
}
