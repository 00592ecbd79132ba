//! Words the notices about files that are read and written.

use servescope_results::formats::import::MappedColumn;
use servescope_results::model::format;

use crate::cli::report::{NEXT_LINE, note, one_line, warning};
use crate::files::{Notice, PassedOver, first_and_others, refusal};

pub fn print(notice: Notice) {
    match notice {
        Notice::Duplicates { rows } => {
            let rows = format::counted(rows, "row");
            note(format_args!("Left out {rows} that another file has too."));
        }
        Notice::ConfigFound(path) => note(format_args!("Using {}", path.display())),
        Notice::UnmatchedRule(mistake) => warning(mistake),
        Notice::Import { first, files, warning: found } => {
            let message = format!("{}: {found}", first_and_others(&first, files));
            if found.is_minor() { note(message) } else { warning(message) }
        }
        Notice::Mapping { first, files, columns } => {
            mapping(&first_and_others(&first, files), &columns);
        }
        Notice::Companions { first, files } => note(format_args!(
            "Read {} too, for what the reports don't say.",
            first_and_others(&first, files)
        )),
        Notice::Unreadable(file) => warning(format_args!("left out {file}")),
        Notice::PassedOver { path, reason } => passed_over(&path.to_string_lossy(), reason),
        Notice::RecordsNotSaved(error) => {
            warning(format_args!("{error:#}. The step's row is saved without these records"));
        }
        Notice::RecordsNotCopied(error) => {
            warning(format_args!("{error:#}. The rows are saved without these records"));
        }
        Notice::RecordsNotRemoved(error) => {
            warning(format_args!("{error:#}. It still holds the replaced runs"));
        }
    }
}

fn mapping(name: &str, columns: &[MappedColumn]) {
    let read = Vec::from_iter(columns.iter().filter(|it| it.is_renamed()));
    if let Some(width) = read.iter().map(|column| column.heading.chars().count()).max() {
        note(format_args!("{name}: its headings were read as follows. --column changes that."));
        for column in read {
            note(format_args!("  {:width$} → {}", one_line(&column.heading), column.describe()));
        }
    }
    let questions = refusal::questions(columns);
    if !questions.is_empty() {
        let questions = questions.join(NEXT_LINE);
        warning(format_args!("{name}: unclear columns were not read.{NEXT_LINE}{questions}"));
    }
}

/// It is a warning where results may be missing, and otherwise a note.
fn passed_over(name: &str, reason: PassedOver) {
    match reason {
        PassedOver::Output => {
            note(format_args!("Passed over {name}: it is the --out file. Name it to import it too"))
        }
        PassedOver::BesideReport(what) => note(format_args!("Passed over {name}: {what}")),
        PassedOver::Pooled => note(format_args!(
            "Passed over {name}: it pools several loads, and stage reports lie beside it"
        )),
        PassedOver::WithoutReport(error) => warning(format_args!("passed over {name}: {error}")),
        PassedOver::Unclear(reason) => warning(format_args!("passed over {name}: {reason}")),
        PassedOver::Unknown => {
            warning(format_args!("passed over {name}: it is no result that servescope knows"));
        }
    }
}
