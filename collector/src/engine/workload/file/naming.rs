//! What the user says that a column of their prompts or trace holds.

use std::str::FromStr;

/// What a column may hold, and the names that would otherwise be read in its place.
const MEANINGS: [(&str, Rivals); 10] = [
    ("prompt", Rivals::Prompts),
    ("messages", Rivals::Prompts),
    ("conversations", Rivals::Prompts),
    ("prompt_tokens", Rivals::Prompts),
    ("output_tokens", Rivals::Namesake),
    ("system", Rivals::Namesake),
    ("context", Rivals::Namesake),
    ("answer", Rivals::Namesake),
    ("timestamp", Rivals::Times),
    ("session_id", Rivals::Namesake),
];
const NONE: &str = "none";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rivals {
    Prompts,
    Times,
    Namesake,
}

/// `HEADING=MEANING`, or `HEADING=none` for a column that is not to be used.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnName {
    pub heading: String,
    meaning: Option<(&'static str, Rivals)>,
}

impl FromStr for ColumnName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = MEANINGS.map(|(name, _)| name).join(", ");
        let advice =
            || format!("write HEADING=MEANING, where the meaning is one of {names} or {NONE}");
        let (heading, name) = text.rsplit_once('=').ok_or_else(advice)?;
        let meaning = MEANINGS.into_iter().find(|(known, _)| *known == name.trim());
        if meaning.is_none() && name.trim() != NONE {
            return Err(advice());
        }
        Ok(Self { heading: heading.trim().to_owned(), meaning })
    }
}

impl ColumnName {
    pub fn names(&self, heading: &str) -> bool {
        self.heading.to_lowercase() == heading.trim().to_lowercase()
    }

    /// The name under which its column is read. No field has the empty one.
    pub fn meaning(&self) -> &'static str {
        self.meaning.map_or("", |(name, _)| name)
    }

    /// Whether a field of this name must give way to it.
    pub fn displaces(&self, name: &str) -> bool {
        match self.meaning {
            Some((_, Rivals::Prompts)) => super::entry::is_a_source(name),
            Some((_, Rivals::Times)) => super::times::NAMES.contains(&name),
            Some((own, Rivals::Namesake)) => own == name,
            None => false,
        }
    }
}
