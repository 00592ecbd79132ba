//! Names the shape of a row's requests.

use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::Row;

/// Returns the value of the `workload` column, such as "8000/1000, 3 turns, 2 prefixes of 4000".
pub(crate) fn name(row: Row) -> String {
    if row.has_prompts_from_file() {
        return row.value(Field::WorkloadDetail).to_string() + &shape(row);
    }
    lengths(row) + &beyond_lengths(row)
}

/// Returns "1000/100". A length that was not stated reads "~1024" if it was measured, or else "?".
pub(crate) fn lengths(row: Row) -> String {
    let length = |field| match row.length(field) {
        Some((tokens, true)) => tokens.to_string(),
        Some((tokens, false)) => format!("~{tokens}"),
        None => "?".to_owned(),
    };
    if row.replies() == Replies::Encodings {
        return format!("{} tokens each", length(Field::Isl));
    }
    format!("{}/{}", length(Field::Isl), length(Field::Osl))
}

/// Returns whatever sets the workload apart besides its lengths, with a comma before each item.
pub(crate) fn beyond_lengths(row: Row) -> String {
    let detail = row.text(Field::WorkloadDetail).map(|detail| format!(", {detail}"));
    detail.unwrap_or_default() + &shape(row)
}

/// One turn, no prefix and streamed text are the default, and are not named.
fn shape(row: Row) -> String {
    let mut text =
        String::from_iter(row.text(Field::MixClass).map(|name| format!(", class {name}")));
    match row.replies() {
        Replies::Streamed => {}
        Replies::Unstreamed => text += ", not streamed",
        Replies::Encodings => {
            text += &format!(", {}", row.value(Field::RequestType));
            text.extend(row.number(Field::Batch).map(|inputs| format!(" in batches of {inputs}")));
        }
    }
    if let Some(turns) = row.number(Field::Turns).filter(|&turns| turns > 1.0) {
        text += &format!(", {turns} turns");
    }
    if let Some(tokens) = row.number(Field::PrefixTokens).filter(|&tokens| tokens > 0.0) {
        text += &match row.number(Field::PrefixCount).filter(|&count| count > 1.0) {
            Some(count) => format!(", {count} prefixes of {tokens}"),
            None => format!(", prefix of {tokens}"),
        };
    }
    text
}
