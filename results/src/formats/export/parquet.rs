//! Rows as Parquet, with the types that a result file has.

use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use crate::formats::codec;
use crate::model::table::Table;

/// Returns a Parquet file. It is compressed with Snappy, which every reader takes, the dashboard
/// too.
pub fn encode(table: &Table) -> Result<Vec<u8>, ParquetError> {
    let batch = codec::plain_batch(table)?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties))?;
    writer.write(&batch)?;
    writer.into_inner()
}
