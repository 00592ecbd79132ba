//! Our columns in an Arrow file. Data frame libraries drop the format version when they save one.

use super::{ImportError, holds_results};
use crate::codec::{self, IpcFile};
use crate::schema::Field;
use crate::table::Table;

pub fn read(bytes: Vec<u8>) -> Result<Table, ImportError> {
    let file = IpcFile::open(bytes)?;
    let known = file.schema().fields().iter().filter_map(|f| Field::stored_with_key(f.name()));
    if !codec::has_readable_version(&file)? && !holds_results(known) {
        return Err(ImportError::Unrecognised);
    }
    Ok(codec::to_table(&file)?)
}
