//! Turns what servers, launch commands and other tools' reports say of a deployment into columns.

mod layout;
pub mod other;
mod setting;
pub mod sglang;

pub use layout::{Layout, gpus_needed, set_attention_dp, share_gpus_among_dp};
pub use setting::{Setting, is_word, json_text};

use crate::model::schema::Field;
use crate::model::table::Record;

/// Like [`Record::extend`], but the two lists of other settings are joined rather than replaced.
pub fn merge(known: &mut Record, newer: Record) {
    let earlier_list = known.get(Field::OtherSettings).to_string();
    let joined = other::join(&earlier_list, &newer.get(Field::OtherSettings).to_string());
    known.extend(newer.with(Field::OtherSettings, joined));
}
