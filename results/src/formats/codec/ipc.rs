//! Opens an Arrow IPC file without copying it, and without trusting it.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::read_record_batch;
use arrow_ipc::{Block, Footer, Message, root_as_footer, root_as_message};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::layout::LayoutCheck;
use super::{DecodeError, MAX_COLUMNS};

pub const MAGIC: &[u8] = b"ARROW1";
/// The footer's length as 4 bytes, then the magic again.
const TRAILER_LEN: usize = 4 + MAGIC.len();

pub struct IpcFile {
    bytes: Buffer,
    schema: SchemaRef,
}

impl IpcFile {
    pub fn open(bytes: Vec<u8>) -> Result<Self, DecodeError> {
        if bytes.is_empty() {
            return Err(DecodeError::Empty);
        }
        if !bytes.starts_with(MAGIC) && !MAGIC.starts_with(&bytes) {
            return Err(DecodeError::NotArrow(describe_stranger(&bytes)));
        }
        let schema = footer(&bytes)?.schema().ok_or_else(|| damaged("it has no schema"))?;
        if !schema.endianness().equals_to_target_endianness() {
            return Err(DecodeError::Unsupported("is big-endian. Write it little-endian".into()));
        }
        let schema = try_fb_to_schema(schema)?;
        if schema.fields().len() > MAX_COLUMNS {
            return Err(DecodeError::Unsupported(format!("has over {MAX_COLUMNS} columns")));
        }
        Ok(Self { bytes: Buffer::from_vec(bytes), schema: Arc::new(schema) })
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn batches(&self) -> Result<Vec<RecordBatch>, DecodeError> {
        let footer = footer(&self.bytes)?;
        let mut decoder = Decoder { check: LayoutCheck::default(), dictionaries: HashMap::new() };
        for block in footer.dictionaries().iter().flatten() {
            let (message, body) = self.block(block)?;
            decoder.dictionary(message, &body, &self.schema)?;
        }
        let read = |block| {
            let (message, body) = self.block(block)?;
            let batch = message.header_as_record_batch().ok_or_else(no_rows)?;
            decoder.check.count_rows(batch)?;
            decoder.batch(message, batch, &body, self.schema.clone())
        };
        footer.recordBatches().ok_or_else(no_rows)?.iter().map(read).collect()
    }

    fn block(&self, block: &Block) -> Result<(Message<'_>, Buffer), DecodeError> {
        let parts = || {
            let start = usize::try_from(block.offset()).ok()?;
            let header_len = usize::try_from(block.metaDataLength()).ok()?;
            let body_len = usize::try_from(block.bodyLength()).ok()?;
            let header = self.bytes.get(start..)?.get(..header_len)?;
            Some((header, self.bytes.try_slice_with_length(start + header_len, body_len).ok()?))
        };
        let (header, body) = parts().ok_or_else(|| damaged("a block lies outside it"))?;
        let prefix_len = if header.starts_with(&[0xFF; 4]) { 8 } else { 4 };
        let message = header.get(prefix_len..).and_then(|bytes| root_as_message(bytes).ok());
        Ok((message.ok_or_else(|| damaged("a block's header is unreadable"))?, body))
    }
}

/// Arrow's own file decoder also merges dictionary deltas, which would add a fifth to the
/// dashboard's download.
struct Decoder {
    check: LayoutCheck,
    dictionaries: HashMap<i64, ArrayRef>,
}

impl Decoder {
    fn batch(
        &mut self,
        message: Message,
        batch: arrow_ipc::RecordBatch,
        body: &Buffer,
        schema: SchemaRef,
    ) -> Result<RecordBatch, DecodeError> {
        self.check.batch(batch, body, &schema)?;
        Ok(read_record_batch(body, batch, schema, &self.dictionaries, None, &message.version())?)
    }

    fn dictionary(
        &mut self,
        message: Message,
        body: &Buffer,
        schema: &Schema,
    ) -> Result<(), DecodeError> {
        let dictionary = message.header_as_dictionary_batch().ok_or_else(no_rows)?;
        if dictionary.isDelta() {
            return Err(DecodeError::Unsupported("has dictionary deltas. Write it without".into()));
        }
        #[expect(deprecated, reason = "files still tie dictionaries to columns by this id")]
        let owners = schema.fields_with_dict_id(dictionary.id());
        let Some(DataType::Dictionary(_, value_type)) = owners.first().map(|f| f.data_type())
        else {
            return Err(damaged("a dictionary belongs to no column"));
        };
        let values = Schema::new(vec![Field::new("", (**value_type).clone(), true)]);
        let values =
            self.batch(message, dictionary.data().ok_or_else(no_rows)?, body, values.into())?;
        self.dictionaries.insert(dictionary.id(), values.column(0).clone());
        Ok(())
    }
}

fn no_rows() -> DecodeError {
    damaged("a block holds no rows")
}

pub(super) fn damaged(what: &str) -> DecodeError {
    DecodeError::Damaged(what.to_owned())
}

/// The keys of the schema's metadata, if these last bytes of a file hold its whole footer.
pub(super) fn metadata_keys(tail: &[u8]) -> Vec<&str> {
    let metadata = footer(tail).ok().and_then(|footer| footer.schema()?.custom_metadata());
    metadata.iter().flatten().filter_map(|entry| entry.key()).collect()
}

fn footer(bytes: &[u8]) -> Result<Footer<'_>, DecodeError> {
    let Some((rest, trailer)) = bytes.split_last_chunk::<TRAILER_LEN>() else {
        return Err(DecodeError::Truncated);
    };
    if !trailer.ends_with(MAGIC) {
        return Err(DecodeError::Truncated);
    }
    let len = arrow_ipc::reader::read_footer_length(*trailer)?;
    let start = rest.len().checked_sub(len).ok_or_else(|| damaged("its footer is too long"))?;
    root_as_footer(&rest[start..]).map_err(|_| damaged("its footer is unreadable"))
}

/// Completes "not an Arrow file: it …".
fn describe_stranger(bytes: &[u8]) -> &'static str {
    match bytes.trim_ascii_start() {
        [0xFF, 0xFF, 0xFF, 0xFF, ..] => {
            "is an Arrow stream. Write it in the IPC file format (Feather version 2)"
        }
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] => "is a compressed archive. Unpack it first",
        [b'<', ..] => {
            "looks like a web page, perhaps an error or a sign-in page. Check the address"
        }
        text if text.starts_with(b"version https://git-lfs") => {
            "is a Git LFS pointer. Run `git lfs pull`"
        }
        _ => {
            "has no Arrow signature. If another tool wrote it, convert it with `servescope import`"
        }
    }
}
