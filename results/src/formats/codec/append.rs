//! The bytes that add one batch to the end of an Arrow file, made from its footer alone.

use std::sync::Arc;

use arrow_array::{RecordBatch, new_null_array};
use arrow_ipc::convert::{IpcSchemaEncoder, try_fb_to_schema};
use arrow_ipc::writer::FileWriter;
use arrow_ipc::{Block, FooterBuilder, MetadataVersion};
use arrow_schema::{DataType, SchemaRef};
use flatbuffers::FlatBufferBuilder;

use super::DecodeError;
pub use super::file::TRAILER_LEN;
use super::file::{self, IpcFile, MAGIC, damaged};
use crate::model::table::Table;

/// Ends the stream of batches, for readers that take a file as a stream.
const END_OF_STREAM: [u8; 8] = [0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0];

/// Returns the last bytes of a file whose footer starts this many bytes before them.
pub fn trailer(footer_len: u64) -> Option<[u8; TRAILER_LEN]> {
    [&i32::try_from(footer_len).ok()?.to_le_bytes(), MAGIC].concat().try_into().ok()
}

/// Reads the footer's length from the last bytes of an Arrow file.
pub fn footer_len(trailer: [u8; TRAILER_LEN]) -> Option<usize> {
    arrow_ipc::reader::read_footer_length(trailer).ok()
}

/// What an Arrow file's footer says about it.
#[derive(Debug)]
pub struct FileEnd {
    schema: SchemaRef,
    /// At least one, in the order in which they lie in the file.
    batches: Vec<Block>,
    footer_start: u64,
    footer: Vec<u8>,
}

impl FileEnd {
    /// `bytes` are the file's from `footer_start` on. It is an error if nothing can be added to it.
    pub fn read(footer_start: u64, bytes: Vec<u8>) -> Result<Self, DecodeError> {
        let footer = file::footer(&bytes)?;
        let schema =
            footer.schema().filter(|schema| schema.endianness().equals_to_target_endianness());
        let schema = try_fb_to_schema(schema.ok_or_else(|| damaged("it has no schema"))?)?;
        let batches = Vec::from_iter(footer.recordBatches().iter().flatten().copied());
        let ends =
            batches.iter().map(|block| Some((u64::try_from(block.offset()).ok()?, end_of(block)?)));
        let edges = ends
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default()
            .into_iter()
            .flat_map(<[u64; 2]>::from);
        let edges = Vec::from_iter(edges.chain([footer_start]));
        let is_plain = footer.version() == MetadataVersion::V5
            && footer.custom_metadata().is_none_or(|entries| entries.is_empty())
            && schema
                .flattened_fields()
                .iter()
                .all(|field| !matches!(field.data_type(), DataType::Dictionary(..)));
        if !is_plain
            || edges.len() == 1
            || !edges.is_sorted()
            || edges.iter().any(|edge| edge % 8 != 0)
        {
            return Err(DecodeError::Unsupported("cannot be added to in place".into()));
        }
        Ok(Self { schema: Arc::new(schema), batches, footer_start, footer: bytes })
    }

    /// Returns the footer's place in the file.
    pub fn footer_start(&self) -> u64 {
        self.footer_start
    }

    /// Returns the footer's bytes, without the trailer.
    pub fn footer(&self) -> &[u8] {
        &self.footer[..self.footer.len() - TRAILER_LEN]
    }

    /// Returns the place at which the last batch ends.
    pub fn batches_end(&self) -> u64 {
        self.batches.last().and_then(end_of).unwrap_or_default()
    }

    /// Returns the place at which the first batch ends. What follows it was added later.
    pub fn first_batch_end(&self) -> u64 {
        self.batches.first().and_then(end_of).unwrap_or_default()
    }

    /// Returns what must follow the last batch for a result file to hold these rows too. There is
    /// nothing if the file lacks one of their columns, or is of another kind or version.
    pub fn with_rows(&self, rows: &Table) -> Option<Vec<u8>> {
        self.with_batch(&super::plain_batch(rows).ok()?)
    }

    /// Like [`Self::with_rows`], for the one batch of a request or readings file.
    pub fn with_records(&self, file: Vec<u8>) -> Option<Vec<u8>> {
        let [batch] = &IpcFile::open(file).ok()?.batches().ok()?[..] else { return None };
        self.with_batch(batch)
    }

    fn with_batch(&self, batch: &RecordBatch) -> Option<Vec<u8>> {
        let mut writer = FileWriter::try_new(Vec::new(), &self.schema).ok()?;
        writer.write(&self.in_own_columns(batch)?).ok()?;
        let alone = writer.into_inner().ok()?;
        let block = *file::footer(&alone).ok()?.recordBatches()?.get(0);
        let bytes = &alone[block.offset() as usize..end_of(&block)? as usize];
        let placed =
            Block::new(self.batches_end() as i64, block.metaDataLength(), block.bodyLength());

        let mut builder = FlatBufferBuilder::new();
        let dictionaries = builder.create_vector::<Block>(&[]);
        let batches = builder.create_vector(&[&self.batches[..], &[placed]].concat());
        let schema = IpcSchemaEncoder::new().schema_to_fb_offset(&mut builder, &self.schema);
        let mut footer = FooterBuilder::new(&mut builder);
        footer.add_version(MetadataVersion::V5);
        footer.add_schema(schema);
        footer.add_dictionaries(dictionaries);
        footer.add_recordBatches(batches);
        let footer = footer.finish();
        builder.finish(footer, None);
        let footer = builder.finished_data();
        Some([bytes, &END_OF_STREAM, footer, &trailer(footer.len() as u64)?].concat())
    }

    /// The batch with exactly the file's columns, if that loses nothing.
    fn in_own_columns(&self, batch: &RecordBatch) -> Option<RecordBatch> {
        let theirs = batch.schema_ref();
        let is_kept = |(field, array): (&arrow_schema::FieldRef, &arrow_array::ArrayRef)| {
            array.null_count() == array.len() || self.schema.field_with_name(field.name()).is_ok()
        };
        let has_version = theirs
            .metadata
            .iter()
            .all(|(key, version)| self.schema.metadata.get(key) == Some(version));
        let column = |field: &arrow_schema::FieldRef| {
            let filled =
                batch.column_by_name(field.name()).filter(|array| array.null_count() < array.len());
            filled.cloned().unwrap_or_else(|| new_null_array(field.data_type(), batch.num_rows()))
        };
        (has_version && theirs.fields().iter().zip(batch.columns()).all(is_kept)).then(|| {
            RecordBatch::try_new(
                self.schema.clone(),
                self.schema.fields().iter().map(column).collect(),
            )
            .ok()
        })?
    }
}

fn end_of(block: &Block) -> Option<u64> {
    block
        .offset()
        .checked_add(block.metaDataLength().into())?
        .checked_add(block.bodyLength())?
        .try_into()
        .ok()
}
