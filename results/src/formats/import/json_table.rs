//! A table as JSON: an array of objects, as `export` writes it, or an object a line.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::columns::{Columns, Origin};
use super::headings::Heading;
use super::{DecimalMark, ImportError, Warnings, is_missing, json, times, too_many_rows};
use crate::formats::codec::{MAX_COLUMNS, MAX_ROWS};
use crate::model::schema::Kind;
use crate::model::table::{ColumnBuilder, Table, Value};

/// What `export` adds to a row, and opening it works out again.
const DERIVED_KEYS: [&str; 3] = ["valid", "flags", "findings"];

struct JsonColumn {
    name: String,
    heading: Option<Heading>,
    values: ColumnBuilder,
    len: usize,
    /// A user's own column is gathered as text, and gets the kind that all its values had.
    kind: Option<Kind>,
}

pub fn read(
    text: &str,
    meanings: &mut Columns,
    warnings: &mut Warnings,
) -> Result<Table, ImportError> {
    let (mut columns, mut places) =
        (Vec::<JsonColumn>::new(), FxHashMap::<String, usize>::default());
    let (mut rows, mut lines, mut keys) = (0, Vec::new(), Vec::new());
    json::each_item(text, &mut |line, item| {
        let Entries(entries) =
            serde_json::from_str(item.get()).map_err(|error| json::not_json(&error, line))?;
        let is_exported = entries.last().is_some_and(|(key, _)| key.0 == "findings");
        if entries.len() > MAX_COLUMNS + DERIVED_KEYS.len() {
            return Err(too_many_columns(line));
        }
        let mut headings = None;
        for (position, (Key(key), value)) in entries.iter().enumerate() {
            if is_exported && DERIVED_KEYS.contains(&&**key) {
                continue;
            }
            let place = match places.get(&**key) {
                Some(&place) => place,
                None => {
                    let headings = headings.get_or_insert_with(|| {
                        meanings.known(entries.iter().map(|(key, _)| &*key.0))
                    });
                    let place = add_column(&mut columns, key, headings[position], line)?;
                    places.insert(key.to_string(), place);
                    keys.push(key.to_string());
                    place
                }
            };
            super::check_cells(rows, columns.len())?;
            columns[place].push(rows, value, line)?;
        }
        rows += 1;
        lines.push(line);
        if rows > MAX_ROWS { Err(too_many_rows(line)) } else { Ok(()) }
    })?;

    let mut table = Table::with_len(rows);
    for mut column in
        columns.into_iter().filter(|column| column.len > 0 || column.heading.is_none())
    {
        column.pad(rows);
        let values = column.values.finish();
        let values = column.kind.and_then(|kind| values.convert(rows, kind).ok()).unwrap_or(values);
        let values = match column.heading {
            Some(heading) => heading.convert(values),
            None => values,
        };
        table.insert(&column.name, values).expect("a known column was built in its own kind");
    }
    let headings = Vec::from_iter(keys.iter().map(String::as_str));
    let origin = Origin::new(&headings, &lines, DecimalMark::Point);
    meanings.complete(&mut table, origin, warnings)?;
    Ok(table)
}

fn too_many_columns(line: u64) -> ImportError {
    ImportError::Line { line, problem: format!("the table has over {MAX_COLUMNS} columns") }
}

fn add_column(
    columns: &mut Vec<JsonColumn>,
    key: &str,
    heading: Option<Heading>,
    line: u64,
) -> Result<usize, ImportError> {
    if columns.len() >= MAX_COLUMNS {
        return Err(too_many_columns(line));
    }
    let is_free = |heading: &Heading| {
        key == heading.field.key() || columns.iter().all(|c| c.name != heading.field.key())
    };
    let heading = heading.filter(is_free);
    let displaced = key.strip_suffix(" (column)").filter(|name| DERIVED_KEYS.contains(name));
    let name = match heading {
        Some(heading) => heading.field.key().to_owned(),
        None => Columns::own_name(displaced.unwrap_or(key)),
    };
    if let Some(place) = columns.iter().position(|column| column.name == name) {
        if columns[place].heading.is_some_and(Heading::has_other_unit) {
            let problem = format!("earlier rows give {name} in another unit. Use one throughout");
            return Err(ImportError::Line { line, problem });
        }
        return Ok(place);
    }
    let values = ColumnBuilder::new(heading.map_or(Kind::Text, |heading| heading.field.kind()));
    columns.push(JsonColumn { name, heading, values, len: 0, kind: None });
    Ok(columns.len() - 1)
}

impl JsonColumn {
    fn pad(&mut self, len: usize) {
        (self.len..len).for_each(|_| self.values.push(Value::Null).expect("any column takes null"));
        self.len = len;
    }

    fn push(&mut self, row: usize, raw: &RawValue, line: u64) -> Result<(), ImportError> {
        let raw = raw.get();
        if raw == "null" {
            return Ok(());
        }
        let refuse = |name: &str, problem| ImportError::Cell {
            line,
            column: name.to_owned(),
            value: raw.trim_matches('"').chars().take(80).collect(),
            problem,
        };
        if self.len > row {
            return Err(refuse(
                &self.name,
                "is the row's second value for it. Remove one".to_owned(),
            ));
        }

        let quoted = raw.starts_with('"').then(|| serde_json::from_str::<Key>(raw).ok()).flatten();
        let text = quoted.as_ref().map_or(raw, |text| &text.0);
        let kind = self.heading.map_or(Kind::Text, |heading| heading.field.kind());
        let value = match kind {
            Kind::Text => Some(text.into()),
            _ if is_missing(text.trim(), kind) => Some(Value::Null),
            // Data frames write times as milliseconds, unless they are told another unit.
            Kind::Time if quoted.is_none() => {
                times::since_1970(text).or_else(|| text.parse().ok().map(Value::Time))
            }
            _ => Value::parse(text.trim(), kind),
        };
        if self.heading.is_none() {
            self.kind = Some(common_kind(self.kind, raw));
        }
        self.pad(row);
        self.len += 1;
        let pushed = value.and_then(|value| self.values.push(value).ok());
        let remedy = if raw.starts_with(['{', '[']) {
            "Write an object for each row (in pandas, orient=\"records\")"
        } else {
            "Correct it, or write null"
        };
        pushed.ok_or_else(|| refuse(&self.name, format!("is not {}. {remedy}", kind.expectation())))
    }
}

fn common_kind(so_far: Option<Kind>, raw: &str) -> Kind {
    let kind = match raw.as_bytes()[0] {
        b't' | b'f' => Kind::Flag,
        b'-' | b'0'..=b'9' if raw.contains(['.', 'e', 'E']) => Kind::Float,
        b'-' | b'0'..=b'9' => Kind::Integer,
        _ => Kind::Text,
    };
    match (so_far.unwrap_or(kind), kind) {
        (earlier, kind) if earlier == kind => kind,
        (Kind::Integer | Kind::Float, Kind::Integer | Kind::Float) => Kind::Float,
        _ => Kind::Text,
    }
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's entries in their order, with nothing copied.
struct Entries<'a>(Vec<(Key<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object for each row")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
