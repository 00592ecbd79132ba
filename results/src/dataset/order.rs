//! The order in which people expect a column's values.

use std::sync::Arc;

use super::{Dataset, UnknownColumn, cached};
use crate::dataset::versions;
use crate::model::names::natural_order;
use crate::model::schema::Field;
use crate::model::table::{Column, Labels, MISSING, RowId, group_by};

/// A column's distinct values in order, the missing value last.
#[derive(Debug)]
pub struct Ranks {
    labels: Arc<Labels>,
    ordered_codes: Vec<u32>,
    rank_of_code: Vec<u32>,
}

impl Ranks {
    /// Returns the column as text.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Returns the codes of the labels that are in use, in order.
    pub fn ordered_codes(&self) -> &[u32] {
        &self.ordered_codes
    }

    /// Returns the position of the row's value among all values.
    #[inline]
    pub fn of(&self, row: RowId) -> u32 {
        self.rank_of_code[self.labels.code(row) as usize]
    }

    /// Returns the values that some of `rows` have, in order, each with its number of rows.
    pub fn counted(&self, rows: &[RowId]) -> Vec<(&str, u32)> {
        let counts = self.labels.counts(rows.iter().copied());
        let named = |&code: &u32| (&*self.labels.names()[code as usize], counts[code as usize]);
        self.ordered_codes.iter().map(named).filter(|(_, count)| *count > 0).collect()
    }
}

impl Dataset {
    /// Orders a column's values: numbers by size, versions by backend and then oldest first, and
    /// other text as [`natural_order`] does.
    pub fn ranks(&self, key: &str) -> Result<Arc<Ranks>, UnknownColumn> {
        let labels = self.labels(key)?;
        let column = self.column(key)?;
        Ok(cached(&self.ranks, key, || {
            let mut sample_rows = vec![None; labels.names().len()];
            for row in self.table.row_ids() {
                sample_rows[labels.code(row) as usize].get_or_insert(row);
            }
            let mut used: Vec<(u32, RowId)> =
                (0..).zip(sample_rows).filter_map(|(code, row)| Some((code, row?))).collect();
            used.sort_by(|&(a_code, a), &(b_code, b)| {
                (a_code == MISSING).cmp(&(b_code == MISSING)).then_with(|| {
                    match (column.number(a), column.number(b)) {
                        (Some(a), Some(b)) => a.total_cmp(&b),
                        _ => natural_order(labels.name(a), labels.name(b)),
                    }
                })
            });
            if [Field::Version, Field::BackendVersion].map(Field::key).contains(&key) {
                used = self.in_version_order(&labels, used);
            }
            let ordered_codes: Vec<u32> = used.into_iter().map(|(code, _)| code).collect();
            let mut rank_of_code = vec![0; labels.names().len()];
            for (rank, &code) in (0..).zip(&ordered_codes) {
                rank_of_code[code as usize] = rank;
            }
            Ranks { labels: labels.clone(), ordered_codes, rank_of_code }
        }))
    }

    /// Orders version codes, each given with one of its rows, by backend and then by age.
    fn in_version_order(&self, labels: &Labels, codes: Vec<(u32, RowId)>) -> Vec<(u32, RowId)> {
        let series = |&(code, row): &(u32, RowId)| {
            (code == MISSING, self.row(row).text(Field::Backend).unwrap_or_default())
        };
        let mut backends = group_by(codes, series);
        backends.sort_by_key(|codes| series(&codes[0]));
        let sorted = |codes: Vec<(u32, RowId)>| {
            let backend = series(&codes[0]).1;
            let labelled = codes.into_iter().map(|code| (labels.name(code.1), code)).collect();
            versions::sort(backend, labelled, |(label, _)| label).into_iter().map(|(_, code)| code)
        };
        backends.into_iter().flat_map(sorted).collect()
    }

    /// Like [`ranks`](Self::ranks), for a known column.
    pub fn ranks_of(&self, field: Field) -> Arc<Ranks> {
        self.ranks(field.key()).expect("every field is a column")
    }

    /// Returns every row, sorted by a column. Rows without a value come last either way. Sorting by
    /// a metric is a ranking, so invalid rows then come last too.
    pub fn sorted_rows(&self, key: &str, descending: bool) -> Result<Vec<RowId>, UnknownColumn> {
        let column = self.column(key)?;
        let is_metric = Field::from_key(key).is_some_and(Field::is_metric);
        let ranks = match column {
            Column::Integer(_) | Column::Float(_) => None,
            _ => Some(self.ranks(key)?),
        };
        let sort_key = |row: RowId| {
            let position = match &ranks {
                Some(ranks) => (ranks.labels.code(row) != MISSING).then(|| ranks.of(row).into()),
                None => column.number(row).map(sortable_bits),
            };
            let is_last =
                u8::from(is_metric && !self.is_valid(row)) * 2 + u8::from(position.is_none());
            let position = position.unwrap_or(0);
            (is_last, if descending { !position } else { position }, row)
        };
        let mut keys: Vec<_> = self.table.row_ids().map(sort_key).collect();
        keys.sort_unstable();
        Ok(keys.into_iter().map(|(_, _, row)| row).collect())
    }
}

/// An integer that sorts as the float does.
fn sortable_bits(number: f64) -> u64 {
    let bits = number.to_bits();
    if number.is_sign_negative() { !bits } else { bits | 1 << 63 }
}
