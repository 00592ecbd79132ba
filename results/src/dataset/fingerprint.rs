//! Names a row by its content, so that a link to it outlives changes to the rows around it.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use super::Dataset;
use crate::model::schema::Field;
use crate::model::table::{Column, RowId};

/// Links hold these fingerprints: neither this list nor the hash may change.
const NUMBERS: [Field; 9] = [
    Field::Isl,
    Field::Osl,
    Field::Concurrency,
    Field::RequestRate,
    Field::OutputThroughput,
    Field::TotalThroughput,
    Field::TtftMedian,
    Field::ItlMedian,
    Field::Errors,
];
const TEXTS: [Field; 3] = [Field::Accelerator, Field::Version, Field::RunId];

/// Names one run in a link. It is the fingerprint in hexadecimal, followed by a dash and a hash of
/// the whole row if another row has the same fingerprint, as two failed runs often do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunKey {
    fingerprint: u64,
    whole_row: Option<u64>,
}

impl fmt::Display for RunKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.fingerprint)?;
        self.whole_row.map_or(Ok(()), |hash| write!(f, "-{hash:016x}"))
    }
}

impl FromStr for RunKey {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let hexadecimal = |digits| u64::from_str_radix(digits, 16);
        Ok(match text.split_once('-') {
            Some((first, second)) => {
                Self { fingerprint: hexadecimal(first)?, whole_row: Some(hexadecimal(second)?) }
            }
            None => Self { fingerprint: hexadecimal(text)?, whole_row: None },
        })
    }
}

fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.fold(0xcbf2_9ce4_8422_2325, mix)
}

impl Dataset {
    /// Returns a 64-bit FNV-1a hash of the row's main stored values. Different rows can share one.
    pub fn fingerprint(&self, row: RowId) -> u64 {
        let row = self.stored.row(row);
        let numbers =
            NUMBERS.iter().flat_map(|&field| row.number(field).unwrap_or(-1.0).to_le_bytes());
        let texts = TEXTS.iter().flat_map(|&field| row.text(field).unwrap_or_default().bytes());
        fnv1a(numbers.chain(texts))
    }

    /// Finds the first row with this fingerprint.
    pub fn find_fingerprint(&self, fingerprint: u64) -> Option<RowId> {
        self.with_fingerprint(fingerprint).next()
    }

    /// Returns the key by which a link names this row.
    pub fn run_key(&self, row: RowId) -> RunKey {
        let fingerprint = self.fingerprint(row);
        let is_shared = self.with_fingerprint(fingerprint).any(|other| other != row);
        RunKey { fingerprint, whole_row: is_shared.then(|| self.hash_whole_row(row)) }
    }

    /// Finds the row that a link names.
    pub fn find_run(&self, key: RunKey) -> Option<RowId> {
        let is_named =
            |&row: &RowId| key.whole_row.is_none_or(|hash| hash == self.hash_whole_row(row));
        self.with_fingerprint(key.fingerprint).find(is_named)
    }

    fn with_fingerprint(&self, fingerprint: u64) -> impl Iterator<Item = RowId> {
        self.table.row_ids().filter(move |&row| self.fingerprint(row) == fingerprint)
    }

    /// Links hold this hash too. It sums over the row's values, so that neither the order of the
    /// columns nor a column that only other rows fill can change it.
    fn hash_whole_row(&self, row: RowId) -> u64 {
        let hash = |(name, column): (&str, &Column)| {
            let value = column.value(row);
            (!value.is_null()).then(|| fnv1a(format!("{name}={value}").bytes()))
        };
        self.stored.stored_columns().filter_map(hash).fold(0, u64::wrapping_add)
    }
}
