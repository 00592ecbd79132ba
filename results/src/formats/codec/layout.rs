//! Checks an IPC message's sizes against its schema before Arrow decodes it.
//!
//! Arrow's decoder panics on some inconsistent sizes and allocates what a file claims. A panic
//! cannot be caught in the browser, so such files are refused here.

use std::collections::HashMap;

use arrow_data::BufferSpec;
use arrow_ipc::{CompressionType, DictionaryBatch, FieldNode, RecordBatch};
use arrow_schema::{DataType, Schema};

use super::file::{damaged, no_rows};
use super::{DecodeError, MAX_ROWS};

/// The most that a file's buffers may hold once decompressed: half of a browser's address space.
pub const MAX_DECODED_BYTES: u64 = 2 << 30;
pub const ZSTD_IN_BROWSER: &str =
    "is compressed with zstd, which the dashboard cannot read. Convert it with `servescope import`";
const MAX_NESTING: usize = 16;

/// Keeps a file's running totals.
#[derive(Default)]
pub struct LayoutCheck {
    rows: u64,
    decoded_bytes: u64,
    /// The size so far of each dictionary, by its id.
    dictionary_bytes: HashMap<i64, u64>,
    /// Arrow copies a whole dictionary for each delta, so many deltas could take hours.
    bytes_copied_for_deltas: u64,
}

impl LayoutCheck {
    pub fn batch(
        &mut self,
        batch: RecordBatch,
        body: &[u8],
        schema: &Schema,
    ) -> Result<(), DecodeError> {
        self.rows = self.rows.saturating_add(size(batch.length())?);
        if self.rows > MAX_ROWS as u64 {
            return Err(DecodeError::Unsupported(format!("has over {MAX_ROWS} rows. Split it")));
        }
        let mut parts = self.parts(batch, body)?;
        schema.fields().iter().try_for_each(|field| parts.array(field.data_type(), 0))
    }

    /// Checks a dictionary, or a delta, which adds values to an earlier dictionary.
    pub fn dictionary(
        &mut self,
        dictionary: DictionaryBatch,
        body: &[u8],
        schema: &Schema,
    ) -> Result<(), DecodeError> {
        #[expect(deprecated, reason = "files still tie dictionaries to columns by this id")]
        let owners = schema.fields_with_dict_id(dictionary.id());
        let Some(DataType::Dictionary(_, value_type)) = owners.first().map(|f| f.data_type())
        else {
            return Err(damaged("a dictionary belongs to no column"));
        };
        let decoded_before = self.decoded_bytes;
        self.parts(dictionary.data().ok_or_else(no_rows)?, body)?.array(value_type, 0)?;

        let earlier_bytes = self.dictionary_bytes.get(&dictionary.id()).copied();
        let bytes = earlier_bytes.unwrap_or(0) + (self.decoded_bytes - decoded_before);
        self.dictionary_bytes.insert(dictionary.id(), bytes);
        match (dictionary.isDelta(), earlier_bytes) {
            (true, _) => self.delta(value_type, bytes),
            // Arrow would read all the rows with the last one, and so give some the wrong values.
            (false, Some(_)) => Err(damaged("a column has two dictionaries")),
            (false, None) => Ok(()),
        }
    }

    fn delta(&mut self, value_type: &DataType, joined_bytes: u64) -> Result<(), DecodeError> {
        self.bytes_copied_for_deltas += joined_bytes;
        // These values can be countless and yet take no room in the file.
        let has_unbounded_length = value_type.is_nested()
            || matches!(value_type, DataType::Null | DataType::Dictionary(..));
        let problem = if has_unbounded_length {
            format!("has dictionary deltas of the type {value_type}")
        } else if self.bytes_copied_for_deltas > MAX_DECODED_BYTES {
            "has too many dictionary deltas".to_owned()
        } else {
            return Ok(());
        };
        Err(DecodeError::Unsupported(format!("{problem}. Write it without deltas")))
    }

    fn parts(&mut self, batch: RecordBatch, body: &[u8]) -> Result<Parts, DecodeError> {
        let codec = batch.compression().map(|compression| compression.codec());
        if cfg!(target_arch = "wasm32") && codec == Some(CompressionType::ZSTD) {
            return Err(DecodeError::Unsupported(ZSTD_IN_BROWSER.into()));
        }
        let mut buffer_lens = Vec::new();
        for buffer in batch.buffers().iter().flatten() {
            let len = decoded_len(buffer, body, codec.is_some())
                .ok_or_else(|| damaged("a column lies outside its block"))?;
            self.decoded_bytes = self.decoded_bytes.saturating_add(len);
            buffer_lens.push(len);
        }
        if self.decoded_bytes > MAX_DECODED_BYTES {
            return Err(DecodeError::Unsupported("holds over 2 GiB of data. Split it".into()));
        }
        Ok(Parts {
            nodes: batch.nodes().iter().flatten().copied().collect::<Vec<_>>().into_iter(),
            buffer_lens: buffer_lens.into_iter(),
            view_buffers: Vec::from_iter(batch.variadicBufferCounts().iter().flatten()).into_iter(),
        })
    }
}

fn size(number: i64) -> Result<u64, DecodeError> {
    u64::try_from(number).map_err(|_| damaged("a size is negative"))
}

fn decoded_len(buffer: &arrow_ipc::Buffer, body: &[u8], compressed: bool) -> Option<u64> {
    let start = usize::try_from(buffer.offset()).ok()?;
    let bytes = body.get(start..)?.get(..usize::try_from(buffer.length()).ok()?)?;
    if !compressed || bytes.is_empty() {
        return Some(bytes.len() as u64);
    }
    // A compressed buffer starts with its decoded length, or -1 if it was stored as it is.
    let (prefix, rest) = bytes.split_first_chunk()?;
    match i64::from_le_bytes(*prefix) {
        -1 => Some(rest.len() as u64),
        len => u64::try_from(len).ok(),
    }
}

/// A message's arrays and buffers, consumed in the order of the schema.
struct Parts {
    nodes: std::vec::IntoIter<FieldNode>,
    buffer_lens: std::vec::IntoIter<u64>,
    view_buffers: std::vec::IntoIter<i64>,
}

impl Parts {
    fn array(&mut self, data_type: &DataType, depth: usize) -> Result<(), DecodeError> {
        if depth > MAX_NESTING || !is_supported(data_type) {
            let reason = format!("has a column of the unsupported type {data_type}. Drop it");
            return Err(DecodeError::Unsupported(reason));
        }
        let node = self.nodes.next().ok_or_else(|| damaged("a column is missing"))?;
        let (len, nulls) = (size(node.length())?, size(node.null_count())?);
        let layout = arrow_data::layout(data_type);
        let mut fits = nulls <= len && len <= i32::MAX as u64;
        if layout.can_contain_null_mask {
            let mask_len = self.buffer_len()?;
            fits &= nulls == 0 || mask_len >= len.div_ceil(8);
        }
        for spec in &layout.buffers {
            let buffer_len = self.buffer_len()?;
            if let BufferSpec::FixedWidth { byte_width, .. } = *spec {
                let width = byte_width as u64;
                fits &= buffer_len.is_multiple_of(width) && buffer_len >= len.saturating_mul(width);
            }
        }
        if layout.variadic {
            for _ in 0..size(self.view_buffers.next().unwrap_or(-1))? {
                self.buffer_len()?;
            }
        }
        if !fits {
            return Err(damaged("a column's size contradicts its length"));
        }
        match data_type {
            DataType::List(child)
            | DataType::LargeList(child)
            | DataType::FixedSizeList(child, _)
            | DataType::Map(child, _) => self.array(child.data_type(), depth + 1),
            DataType::Struct(children) => {
                children.iter().try_for_each(|child| self.array(child.data_type(), depth + 1))
            }
            _ => Ok(()),
        }
    }

    fn buffer_len(&mut self) -> Result<u64, DecodeError> {
        self.buffer_lens.next().ok_or_else(|| damaged("a column's data is missing"))
    }
}

fn is_supported(data_type: &DataType) -> bool {
    match data_type {
        DataType::Union(..)
        | DataType::RunEndEncoded(..)
        | DataType::ListView(_)
        | DataType::LargeListView(_) => false,
        DataType::FixedSizeBinary(len) | DataType::FixedSizeList(_, len) => *len > 0,
        DataType::Map(entries, _) => {
            matches!(entries.data_type(), DataType::Struct(fields) if fields.len() == 2)
        }
        DataType::Dictionary(keys, values) => keys.is_dictionary_key_type() && is_supported(values),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deltas_are_refused_before_they_take_unbounded_time_or_memory() {
        let mut check = LayoutCheck::default();
        let accepted = (0..5000).take_while(|_| check.delta(&DataType::Utf8, 1 << 20).is_ok());
        assert_eq!(accepted.count(), 2048);
        let error = LayoutCheck::default().delta(&DataType::Null, 0).unwrap_err();
        assert!(error.to_string().ends_with("Write it without deltas"), "{error}");
    }
}
