//! What a release offers, pinned. The folder named after its commit holds files that its own binary
//! wrote. They are never edited or written again: a later release gets a folder of its own.

mod campaigns;
mod commands;
mod files;
mod links;

use std::fs;

use crate::support::{Workspace, repository};

/// A workspace with a copy of the release's files.
fn workspace() -> Workspace {
    let here = Workspace::new();
    for entry in fs::read_dir(repository("tests/e2e/release/2b76b5f")).unwrap() {
        let entry = entry.unwrap();
        here.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    here
}

/// The lines of a pinned text file, without its comments.
fn lines(here: &Workspace, name: &str) -> Vec<String> {
    let text = String::from_utf8(here.read(name)).unwrap();
    let is_pinned = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let lines: Vec<String> = text.lines().filter(is_pinned).map(str::to_owned).collect();
    assert!(!lines.is_empty(), "{name} pins nothing");
    lines
}
