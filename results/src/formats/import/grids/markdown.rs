//! The tables of a Markdown document, without their emphasis and links.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::Grid;
use crate::formats::import::Warnings;

const MALFORMED: &str = "some of its tables were left out, because they are in a block of code, or \
    their line of dashes has not as many cells as their header. Mend them, or save each by itself";

/// Whether the text has the line of dashes and bars that lies under a table's header.
pub fn has_table(text: &str) -> bool {
    text.lines().any(is_rule)
}

pub(super) fn is_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t".contains(c))
}

pub fn tables(text: &str, warnings: &mut Warnings) -> Vec<Grid> {
    let mut grids = Vec::<Grid>::new();
    // The headings that the text is under by now, with their levels, and those of each table.
    let (mut headings, mut paths) = (Vec::new(), Vec::new());
    let options = Options::ENABLE_TABLES | Options::ENABLE_OLD_FOOTNOTES;
    let (mut cells, mut words) = (Vec::new(), String::new());
    let (mut line, mut counted_to) = (1, 0);
    for (event, place) in Parser::new_ext(text, options).into_offset_iter() {
        if place.start > counted_to {
            line += text[counted_to..place.start].matches('\n').count() as u64;
            counted_to = place.start;
        }
        match event {
            Event::Start(Tag::Heading { .. } | Tag::TableCell) => words.clear(),
            Event::Text(piece) | Event::Code(piece) => words += &piece,
            // Such as the <br> between a heading and its unit, or a footnote's link after a figure.
            Event::InlineHtml(_) | Event::Start(Tag::Link { .. }) => words.push(' '),
            Event::End(TagEnd::Heading(level)) => {
                headings.retain(|&(outer, _)| outer < level);
                headings.push((level, words.clone()));
            }
            Event::End(TagEnd::TableCell) => cells.push(words.clone()),
            Event::Start(Tag::Table(_)) => {
                paths.push(Vec::from_iter(headings.iter().map(|(_, title)| title.clone())));
                grids.push(Grid { name: format!("line {line}"), ..Grid::default() });
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                let mut row = std::mem::take(&mut cells);
                // Markdown drops the cells beyond the header's, which the row is to be refused for.
                let written = text[place].trim().replace("\\|", "");
                let written = written.strip_prefix('|').unwrap_or(&written).split('|');
                let beyond = written.skip(row.len()).filter(|cell| !cell.trim().is_empty());
                row.extend(beyond.map(str::to_owned).collect::<Vec<_>>());
                grids.last_mut().into_iter().for_each(|grid| grid.push(line, &row));
            }
            _ => {}
        }
    }
    name_by_headings(&mut grids, &paths);
    let has_many_dashes = |line: &&str| is_rule(line) && line.contains("--");
    if !grids.is_empty() && text.lines().filter(has_many_dashes).count() > grids.len() {
        warnings.caveat(MALFORMED);
    }
    grids
}

/// A table's title is its nearest heading, after the outer ones that not all tables are under.
fn name_by_headings(grids: &mut [Grid], paths: &[Vec<String>]) {
    let titled = || paths.iter().filter(|path| !path.is_empty());
    for (grid, path) in grids.iter_mut().zip(paths) {
        let Some((_, outer)) = path.split_last() else { continue };
        let is_shared = |&depth: &usize| titled().all(|other| other.get(depth) == path.get(depth));
        let shared = (0..outer.len()).take_while(is_shared).count();
        grid.name = path[shared..].join(" / ");
    }
}
