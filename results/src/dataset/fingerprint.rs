//! Names a row by its content, so that a link to it outlives changes to the rows around it.

use super::Dataset;
use crate::schema::Field;
use crate::table::RowId;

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

impl Dataset {
    /// 64-bit FNV-1a of the row's stored values.
    pub fn fingerprint(&self, row: RowId) -> u64 {
        let row = self.stored.row(row);
        let numbers =
            NUMBERS.iter().flat_map(|&field| row.number(field).unwrap_or(-1.0).to_le_bytes());
        let texts = TEXTS.iter().flat_map(|&field| row.text(field).unwrap_or_default().bytes());
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        numbers.chain(texts).fold(0xcbf2_9ce4_8422_2325, mix)
    }

    pub fn find_fingerprint(&self, fingerprint: u64) -> Option<RowId> {
        self.table.row_ids().find(|&row| self.fingerprint(row) == fingerprint)
    }
}
