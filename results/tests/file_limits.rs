//! Large and impossible input is handled in proportion, or refused at once.

use servescope_results::formats::codec;
use servescope_results::formats::import::{self, Override};
use servescope_results::model::table::Labels;
use servescope_results::{Field, Table};

fn rows_of_one_note(rows: usize, note: &str) -> Table {
    let mut table = Table::with_len(rows);
    let notes = Labels::from_indices(std::iter::repeat_n(0, rows), [note]);
    table.insert("notes", notes.into()).unwrap();
    table
}

#[test]
fn a_very_long_table_takes_no_room_for_its_empty_columns() {
    const ROWS: usize = 1_000_001;
    let file = codec::encode(&rows_of_one_note(ROWS, "x")).unwrap();
    assert!(file.len() < 6 * ROWS, "{} bytes", file.len());
    let table = codec::decode(file).unwrap();
    assert_eq!((table.len(), table.row(1_000_000).text(Field::Notes)), (ROWS, Some("x")));
}

#[test]
fn a_table_too_large_to_open_again_is_not_written() {
    let error = codec::encode(&rows_of_one_note(3000, &"x".repeat(1 << 20))).unwrap_err();
    assert!(error.to_string().contains("over 2 GiB of data"), "{error}");
}

#[test]
fn a_row_of_300_000_keys_is_refused() {
    let keys: String = (0..300_000).map(|number| format!(",\"k{number}\":1")).collect();
    let error = import::read(format!("{{\"model\":\"m\",\"ttft_median\":1{keys}}}").into());
    assert_eq!(error.unwrap_err().to_string(), "line 1: the table has over 1000 columns");
}

#[test]
fn a_value_that_no_run_can_have_cannot_be_set() {
    for (column, value, expected) in [
        ("gpus", "NaN", "a whole number above 0"),
        ("tp", "-4", "a whole number above 0"),
        ("gpus", "0", "a whole number above 0"),
        ("power_w", "inf", "a number above 0"),
        ("request_rate", "nan", "a number above 0"),
        ("gpu_memory_utilization", "90", "a share from 0 to 1"),
        ("prefix_tokens", "-1", "a whole number of 0 or more"),
    ] {
        let error = Override::new(column, value).unwrap_err().to_string();
        assert_eq!(error, format!("{column}: {value:?} is not {expected}"));
    }
    for (column, value) in [("gpus", "8.0"), ("gpus", ""), ("prefix_tokens", "0"), ("rack", "-4")] {
        assert!(Override::new(column, value).is_ok(), "{column}={value}");
    }
}
