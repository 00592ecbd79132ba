//! Dictionary-coded text: filters and groups work on small integers, not strings.

use rustc_hash::FxHashMap;

use super::RowId;

/// The code of a row with no value.
pub const MISSING: u32 = 0;

/// A column of text, stored as a code for each row and a name for each code. No two codes have the
/// same name, and the name of [`MISSING`] is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    codes: Vec<u32>,
    names: Vec<String>,
}

impl Labels {
    /// Returns every row's code.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// Returns the names, indexed by code. A name need not be used by any row.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns one row's code.
    pub fn code(&self, row: RowId) -> u32 {
        self.codes[row as usize]
    }

    /// Returns the row's text, which is empty if it has none.
    pub fn name(&self, row: RowId) -> &str {
        &self.names[self.code(row) as usize]
    }

    /// Returns the row's text, if it has any.
    pub fn get(&self, row: RowId) -> Option<&str> {
        Some(self.name(row)).filter(|name| !name.is_empty())
    }

    /// Counts how many of `rows` have each code.
    pub fn counts(&self, rows: impl IntoIterator<Item = RowId>) -> Vec<u32> {
        let mut counts = vec![0; self.names.len()];
        for row in rows {
            counts[self.code(row) as usize] += 1;
        }
        counts
    }

    /// Builds labels from each row's index into `names`. Equal names become one.
    pub fn from_indices<S: AsRef<str>>(
        indices: impl IntoIterator<Item = u32>,
        names: impl IntoIterator<Item = S>,
    ) -> Self {
        let mut builder = LabelsBuilder::default();
        builder.extend(indices, names);
        builder.finish()
    }

    /// Replaces each name. Names that become equal get one code.
    pub fn rename<'a>(&'a self, rename: impl Fn(&'a str) -> &'a str) -> Self {
        Self::from_indices(self.codes.iter().copied(), self.names.iter().map(|name| rename(name)))
    }

    /// Returns the labels of these rows, in this order.
    pub fn take(&self, rows: &[RowId]) -> Self {
        let mut builder = LabelsBuilder::default();
        // Names are copied only when used, so that a filtered file holds nothing of the rest.
        let mut new_codes = vec![None; self.names.len()];
        for &row in rows {
            let code = *new_codes[self.code(row) as usize]
                .get_or_insert_with(|| builder.intern(self.name(row)));
            builder.labels.codes.push(code);
        }
        builder.finish()
    }
}

/// Collects text row by row into [`Labels`].
#[derive(Debug)]
pub struct LabelsBuilder {
    labels: Labels,
    known: FxHashMap<String, u32>,
}

impl Default for LabelsBuilder {
    fn default() -> Self {
        Self {
            labels: Labels { codes: Vec::new(), names: vec![String::new()] },
            known: FxHashMap::from_iter([(String::new(), MISSING)]),
        }
    }
}

impl LabelsBuilder {
    fn intern(&mut self, name: &str) -> u32 {
        if let Some(&code) = self.known.get(name) {
            return code;
        }
        let code = self.labels.names.len() as u32;
        self.labels.names.push(name.to_owned());
        self.known.insert(name.to_owned(), code);
        code
    }

    /// Adds a row. Empty text is a missing value.
    pub fn push(&mut self, name: &str) {
        let previous = self.labels.codes.last().copied().unwrap_or(MISSING);
        let repeats = self.labels.names[previous as usize] == name;
        let code = if repeats { previous } else { self.intern(name) };
        self.labels.codes.push(code);
    }

    /// Appends a row per index into `names`; an index past the end is a missing value.
    pub fn extend<S: AsRef<str>>(
        &mut self,
        indices: impl IntoIterator<Item = u32>,
        names: impl IntoIterator<Item = S>,
    ) {
        let codes: Vec<u32> = names.into_iter().map(|name| self.intern(name.as_ref())).collect();
        let code_of = |index: u32| codes.get(index as usize).copied().unwrap_or(MISSING);
        self.labels.codes.extend(indices.into_iter().map(code_of));
    }

    /// Returns the labels of all the rows added.
    pub fn finish(self) -> Labels {
        self.labels
    }
}
