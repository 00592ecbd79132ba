//! Red Hat's consolidated table: GuideLLM's figures in our columns, a few under other names.

use crate::names::slug;
use crate::schema::{Family, Field};
use crate::table::{Column, Row, Table, Value};

/// By their [`slug`].
pub const NAMES: [(&str, Field); 4] = [
    ("prompt_toks", Field::Isl),
    ("output_toks", Field::Osl),
    ("intended_concurrency", Field::Concurrency),
    ("runtime_args", Field::ServerArgs),
];

/// Does nothing unless these headings have Red Hat's names.
pub fn complete<'a>(table: &mut Table, headings: impl Iterator<Item = &'a str>) {
    let slugs: Vec<String> = headings.map(slug).collect();
    let has = |field| {
        NAMES.iter().any(|(name, own)| *own == field && slugs.iter().any(|slug| slug == name))
    };
    let mut set = |field: Field, value: &dyn Fn(Row) -> Value| {
        let column = Column::from_values(field.kind(), table.rows().map(value));
        table.set(field, column.expect("the values are the column's own, or text"));
    };
    if has(Field::ServerArgs) {
        set(Field::ServerArgs, &|row| row.text(Field::ServerArgs).map(without_secrets).into());
    }
    if !has(Field::Isl) && !has(Field::Concurrency) {
        return;
    }
    set(Field::SourceTool, &|row| row.text(Field::SourceTool).unwrap_or("GuideLLM").into());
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
    let is_separator = |c: char| c.is_whitespace() || "=:;,".contains(c);
    // A flag may take several keys, and then they run to the next flag.
    let (mut hides_next, mut hides_to_next_flag) = (false, false);
    let hide = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        if word.is_empty() {
            return piece.to_owned();
        }
        let name = word.trim_matches(['"', '\'']).to_lowercase();
        let is_flag = name.starts_with("--");
        if !is_flag && (std::mem::take(&mut hides_next) || hides_to_next_flag) {
            return piece.replacen(word, "***", 1);
        }
        hides_next =
            ["key", "keys", "token", "secret", "password"].iter().any(|end| name.ends_with(end));
        hides_to_next_flag = hides_next && is_flag && piece.ends_with(' ');
        piece.to_owned()
    };
    arguments.split_inclusive(is_separator).map(hide).collect()
}
