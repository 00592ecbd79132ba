//! Numbers the distinct combinations of values in some columns.

use rustc_hash::FxHashMap;

use super::{Column, Labels, RowId};

/// The group of each row. Groups are numbered in the order in which they first appear.
#[derive(Clone, Debug)]
pub struct Groups {
    ids: Vec<u32>,
    first_rows: Vec<RowId>,
}

impl Groups {
    /// Groups `len` rows, so that two share a group exactly when they agree in all these columns.
    pub fn by<'a>(len: usize, columns: impl IntoIterator<Item = &'a Column>) -> Self {
        let one_group = Self { ids: vec![0; len], first_rows: vec![0; len.min(1)] };
        let filled = columns.into_iter().filter(|column| !column.is_empty());
        filled.fold(one_group, Self::split)
    }

    fn split(mut self, column: &Column) -> Self {
        let mut known = FxHashMap::default();
        let mut previous = None;
        self.first_rows.clear();
        for (row, id) in (0..).zip(&mut self.ids) {
            let key = (*id, column.identity(row));
            // The steps of a sweep lie together, so most rows need no look-up.
            *id = match previous {
                Some((previous_key, previous_id)) if previous_key == key => previous_id,
                _ => *known.entry(key).or_insert_with(|| {
                    self.first_rows.push(row);
                    self.first_rows.len() as u32 - 1
                }),
            };
            previous = Some((key, *id));
        }
        self
    }

    /// Returns the number of the row's group.
    pub fn id(&self, row: RowId) -> u32 {
        self.ids[row as usize]
    }

    /// Returns the first row of each group, indexed by the group's number.
    pub fn first_rows(&self) -> &[RowId] {
        &self.first_rows
    }

    /// Gives each row its group's name.
    pub fn named<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Labels {
        Labels::from_indices(self.ids.iter().copied(), names)
    }
}

/// Splits items by a key. Groups and their members keep the order in which they came.
pub fn group_by<T, K: Clone + Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut positions = FxHashMap::default();
    let mut groups: Vec<Vec<T>> = Vec::new();
    let mut previous: Option<(K, usize)> = None;
    for item in items {
        let key = key(&item);
        // Alike items mostly lie together, and then need no look-up.
        let position = match previous {
            Some((ref same, position)) if *same == key => position,
            _ => {
                let position = *positions.entry(key.clone()).or_insert(groups.len());
                previous = Some((key, position));
                position
            }
        };
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(item);
    }
    groups
}

/// Returns each of the items once, in order.
pub fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items.dedup();
    items
}
