//! Arrow files whose dictionaries grow from batch to batch, as streaming writers make them.

use std::sync::Arc;

use arrow_array::{ArrayRef, DictionaryArray, Float64Array, Int32Array, RecordBatch, StringArray};
use arrow_ipc::writer::{DictionaryHandling, FileWriter, IpcWriteOptions};
use servescope_results::Field;
use servescope_results::formats::{codec, import};
use servescope_results::model::table::Column;

/// A file with one batch of one row for each model. Each batch adds its model to the dictionary.
fn file_with_deltas(models: &[&str]) -> Vec<u8> {
    let batch = |position: usize| {
        let names = Arc::new(StringArray::from(models[..=position].to_vec()));
        let model = DictionaryArray::new(Int32Array::from(vec![position as i32]), names);
        let columns: [(&str, ArrayRef); _] =
            [("model", Arc::new(model)), ("ttft_median", Arc::new(Float64Array::from(vec![50.0])))];
        RecordBatch::try_from_iter(columns).unwrap()
    };
    let options = IpcWriteOptions::default().with_dictionary_handling(DictionaryHandling::Delta);
    let mut writer =
        FileWriter::try_new_with_options(Vec::new(), &batch(0).schema(), options).unwrap();
    (0..models.len()).for_each(|position| writer.write(&batch(position)).unwrap());
    writer.into_inner().unwrap()
}

#[test]
fn every_row_gets_its_value_from_the_deltas() {
    let models = ["llama", "qwen", "mistral"];
    let table = import::read(file_with_deltas(&models)).unwrap().table;
    assert_eq!(Vec::from_iter(table.rows().map(|row| row.text(Field::Model))), models.map(Some));
}

#[test]
fn a_file_with_any_one_byte_damaged_gives_rows_or_a_reason() {
    let whole = file_with_deltas(&["llama", "qwen"]);
    let mut refusals = 0;
    for at in 0..whole.len() {
        for byte in [0, 0x7F, 0xFF] {
            let mut file = whole.clone();
            file[at] = byte;
            refusals += usize::from(import::read(file).is_err());
        }
    }
    assert!(refusals > 100, "only {refusals} damaged files were refused");
}

#[test]
fn an_uncompressed_column_is_not_copied() {
    let table = import::read(file_with_deltas(&["llama"])).unwrap().table;
    let file = codec::encode(&table).unwrap();
    let bytes = file.as_ptr_range();
    let decoded = codec::decode(file).unwrap();
    let Column::Float(ttft) = decoded.column(Field::TtftMedian) else { panic!("not a number") };
    assert!(bytes.contains(&ttft.values().as_ptr().cast()));
}
