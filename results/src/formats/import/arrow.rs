//! Our columns in an Arrow file. Data frame libraries drop the format version when they save one.

use super::{Columns, ImportError, Warnings, typed};
use crate::formats::codec::{self, IpcFile};
use crate::model::table::Table;

pub fn read(
    bytes: Vec<u8>,
    meanings: &mut Columns,
    warnings: &mut Warnings,
) -> Result<Table, ImportError> {
    let file = IpcFile::open(bytes)?;
    let is_ours = codec::has_readable_version(&file)?;
    typed::read(file.schema(), file.batches()?.into_iter().map(Ok), is_ours, meanings, warnings)
}
