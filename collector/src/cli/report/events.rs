//! Words the engine's events.

use super::{note, notices};
use crate::engine::{Event, Events};

/// A sink that prints each event as it comes.
pub fn events() -> Events {
    Events::new(print)
}

fn print(event: Event) {
    match event {
        Event::Downloading { model, file_name } => {
            note(format_args!("Downloading {file_name} of {model}"));
        }
        Event::Probe(notice) => notices::probe(notice),
        Event::Monitor(notice) => notices::monitor(notice),
    }
}
