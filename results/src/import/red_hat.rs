//! Red Hat's consolidated table: GuideLLM's figures in our columns, a few under other names.

use super::ImportError;
use super::csv_table::field_named;
use crate::codec::DecodeError;
use crate::schema::{Family, Field};
use crate::table::{Column, Row, Table, Value};

/// By their [`slug`](crate::names::slug).
pub const NAMES: [(&str, Field); 4] = [
    ("prompt_toks", Field::Isl),
    ("output_toks", Field::Osl),
    ("intended_concurrency", Field::Concurrency),
    ("runtime_args", Field::ServerArgs),
];

/// Completes a table whose header has Red Hat's names.
pub fn complete(table: &mut Table) {
    let mut set = |field: Field, value: &dyn Fn(Row) -> Value| {
        let column = Column::from_values(field.kind(), table.rows().map(value));
        table.set(field, column.expect("the values are the column's own, or text"));
    };
    set(Field::SourceTool, &|row| row.text(Field::SourceTool).unwrap_or("GuideLLM").into());
    set(Field::ServerArgs, &|row| row.text(Field::ServerArgs).map(without_secrets).into());
    // The median goes last, since it tells the two definitions apart.
    let tpot = Family::TPOT.fields().filter(|&field| field != Field::TpotMedian);
    for field in tpot.chain([Field::TpotMedian]) {
        set(field, &|row| {
            if leaves_out_ttft(row) == Some(true) { Value::Null } else { row.value(field) }
        });
    }
}

/// Before 0.4, GuideLLM's TPOT left out TTFT. Only that can put it below ITL.
fn leaves_out_ttft(row: Row) -> Option<bool> {
    let itl = row.number(Field::ItlMedian)?;
    Some(row.number(Field::TpotMedian)? < itl && row.number(Field::TtftMedian)? > itl)
}

/// The arguments are published with the site.
fn without_secrets(arguments: &str) -> String {
    const SECRET_NAMES: [&str; 5] = ["api-key", "api_key", "hf-token", "hf_token", "password"];
    let mut follows_secret_name = false;
    let hide = |piece: &str| {
        let word = piece.trim_end_matches([' ', '=', ':', ';', ',']);
        if word.is_empty() {
            return piece.to_owned();
        }
        let name = word.trim_matches(['"', '\'']).to_lowercase();
        match std::mem::replace(
            &mut follows_secret_name,
            SECRET_NAMES.iter().any(|own| name.ends_with(own)),
        ) {
            true => piece.replacen(word, "***", 1),
            false => piece.to_owned(),
        }
    };
    arguments.split_inclusive([' ', '=', ':', ';', ',']).map(hide).collect()
}

pub fn has_its_names<'a>(mut headings: impl Iterator<Item = &'a str>) -> bool {
    headings.any(|heading| NAMES[..3].iter().any(|(name, _)| *name == crate::names::slug(heading)))
}

/// Gives the columns of a typed table that has other spellings of our names their known places.
pub fn adopt(read: Table) -> Result<Table, ImportError> {
    let mut table = read.without_extras();
    for (name, column) in read.extras() {
        let field = field_named(name).filter(|&field| table.column(field).is_empty());
        table.insert(field.map_or(name, |field| field.key()), column.clone()).map_err(
            |mismatch| DecodeError::BadValue {
                row: mismatch.row as usize + 1,
                column: name.to_owned(),
                value: mismatch.value,
                kind: field.map_or(crate::schema::Kind::Text, Field::kind),
            },
        )?;
    }
    if has_its_names(read.extras().map(|(name, _)| name)) {
        complete(&mut table);
    }
    Ok(table)
}
