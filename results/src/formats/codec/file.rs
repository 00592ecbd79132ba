//! Opens an Arrow IPC file with Arrow's own decoder, without copying it and without trusting it.
//!
//! The decoder leaves it to its caller to find the footer and the blocks. Each block passes a
//! [`LayoutCheck`] before the decoder sees it.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::FileDecoder;
use arrow_ipc::{Block, Footer, Message, MetadataVersion, root_as_footer, root_as_message};
use arrow_schema::{Schema, SchemaRef};

use super::layout::LayoutCheck;
use super::{DecodeError, MAX_COLUMNS};

pub const MAGIC: &[u8] = b"ARROW1";
/// A file ends with the footer's length as 4 bytes, and then the magic again.
pub const TRAILER_LEN: usize = 4 + MAGIC.len();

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

    /// Decodes the file's rows. Uncompressed columns keep pointing into the file's bytes.
    pub fn batches(&self) -> Result<Vec<RecordBatch>, DecodeError> {
        let footer = footer(&self.bytes)?;
        let mut check = LayoutCheck::default();
        // Given V1, the decoder takes each block's own version, which need not be the footer's.
        let mut decoder = FileDecoder::new(self.schema.clone(), MetadataVersion::V1);
        for place in footer.dictionaries().iter().flatten() {
            let block = self.block(place)?;
            let dictionary = block.header.header_as_dictionary_batch().ok_or_else(no_rows)?;
            check.dictionary(dictionary, block.body, &self.schema)?;
            decoder.read_dictionary(place, &block.whole)?;
        }
        let read = |place| {
            let block = self.block(place)?;
            let batch = block.header.header_as_record_batch().ok_or_else(no_rows)?;
            check.batch(batch, block.body, &self.schema)?;
            decoder.read_record_batch(place, &block.whole)?.ok_or_else(no_rows)
        };
        footer.recordBatches().ok_or_else(no_rows)?.iter().map(read).collect()
    }

    fn block(&self, place: &Block) -> Result<BlockParts<'_>, DecodeError> {
        let slices = || {
            let start = usize::try_from(place.offset()).ok()?;
            let header_len = usize::try_from(place.metaDataLength()).ok()?;
            let (header, rest) = self.bytes.get(start..)?.split_at_checked(header_len)?;
            let body = rest.get(..usize::try_from(place.bodyLength()).ok()?)?;
            Some((header, body, self.bytes.slice_with_length(start, header_len + body.len())))
        };
        let (header, body, whole) = slices().ok_or_else(|| damaged("a block lies outside it"))?;
        let prefix_len = if header.starts_with(&[0xFF; 4]) { 8 } else { 4 };
        let header = header.get(prefix_len..).and_then(|bytes| root_as_message(bytes).ok());
        let header = header.ok_or_else(|| damaged("a block's header is unreadable"))?;
        Ok(BlockParts { header, body, whole })
    }
}

/// A block that lies inside its file and has a readable header.
struct BlockParts<'a> {
    header: Message<'a>,
    body: &'a [u8],
    /// The header and the body together, as the decoder takes them.
    whole: Buffer,
}

pub(super) fn no_rows() -> DecodeError {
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

pub(super) fn footer(bytes: &[u8]) -> Result<Footer<'_>, DecodeError> {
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
