//! Tables as people really save them.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array};
use arrow_ipc::writer::FileWriter;
use servescope_results::formats::export;
use servescope_results::formats::import;
use servescope_results::{Field, Value};

const CLEAN: &str =
    "model,concurrency,output_tok/sec,prefix_caching\nllama,1000,2220.5,no\nqwen,8,,\n";

fn exported(file: impl Into<Vec<u8>>) -> String {
    let (table, mut text) = (import::read(file.into()).unwrap().table, Vec::new());
    export::csv::write(&table, &Vec::from_iter(table.row_ids()), &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn refusal(file: impl Into<Vec<u8>>) -> String {
    import::read(file.into()).unwrap_err().to_string()
}

#[test]
fn other_spellings_give_the_clean_result() {
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(exported(utf16), exported(CLEAN));
    for variant in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace('\n', ",,\n\n"),
        CLEAN.replace("1000,2220.5", "\"1,000\",\"2,220.5\""),
        CLEAN.replace(',', ";").replace("1000;2220.5", "1.000;2.220,5"),
        CLEAN.replace("model,concurrency", " Model , CONCURRENCY").replace("8,,", "8.0,N/A,null"),
        format!("Benchmarks, March\n,,,\n{CLEAN}").replace("no\n", "FALSE\n"),
    ] {
        assert_eq!(exported(&*variant), exported(CLEAN), "{variant}");
    }
}

#[test]
fn a_bad_value_names_its_line_its_column_and_the_remedy() {
    assert_eq!(
        refusal("Title\r\n\r\nmodel,ttft_median\r\n\"two\r\nlines\",1\r\n\r\nb,12ms\r\n"),
        "line 7, column ttft_median: \"12ms\" is not a number. Write the bare figure in ms, or leave the cell empty"
    );
}

#[test]
fn what_is_ambiguous_or_incomplete_is_refused_rather_than_guessed() {
    for (file, cause) in [
        (
            "model;ttft_median\na;1,234\n",
            "line 2, column ttft_median: \"1,234\" could be a decimal",
        ),
        ("model;ttft_median\na;1,5\nb;2.25\n", "Earlier numbers use the other decimal mark"),
        ("model,tp,ttft_median\na,8\n", "line 2: the header has 3 cells and this row 2"),
        ("model,ttft_median\na,1\nTotal,1\n", "line 3: \"Total\" looks like a row of totals"),
        ("model,ttft_median\na\0,1\n", "holds NUL bytes"),
        ("model,ttft_median,ttft_median\na,1,2\n", "two columns are named ttft_median"),
        ("city,population\nOslo,700000\n", "not a table of results"),
    ] {
        assert!(refusal(file).contains(cause), "{}", refusal(file));
    }
    assert!(
        refusal(&b"model,ttft_median\ncaf\xe9,1\n"[..]).starts_with("line 2: the text is neither")
    );
}

#[test]
fn a_users_own_columns_become_numbers_only_where_nothing_is_lost() {
    let table = import::read("model,ttft_median,batch,rack\na,1,16,007\n".into()).unwrap().table;
    let extra = |name| table.extra(name).unwrap().value(0);
    assert_eq!((extra("batch"), extra("rack")), (Value::Integer(16), "007".into()));
    assert_eq!(table.row(0).value(Field::Successes), Value::Null);
}

#[test]
fn a_unit_in_a_heading_is_converted_in_every_format() {
    let headings = ["TTFT median (ms)", "itl_median [s]", "Request latency median (ms)"];
    let values = [50.0, 0.0105, 2500.0];
    let object = serde_json::Value::from_iter(headings.into_iter().zip(values));
    let batch =
        arrow_array::RecordBatch::try_from_iter(headings.into_iter().zip(values).map(
            |(heading, value)| (heading, Arc::new(Float64Array::from(vec![value])) as ArrayRef),
        ))
        .unwrap();
    let mut arrow = FileWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
    arrow.write(&batch).unwrap();
    let csv = format!("{}\n50;0,0105;2500\n", headings.join(";"));
    for file in [csv.into(), serde_json::to_vec(&object).unwrap(), arrow.into_inner().unwrap()] {
        let (imported, warnings) = import::read_with_warnings(file).unwrap();
        let figures = [Field::TtftMedian, Field::ItlMedian, Field::LatencyMedian]
            .map(|field| imported.table.row(0).number(field));
        assert_eq!(figures, [50.0, 10.5, 2.5].map(Some), "{}", imported.format);
        assert_eq!(warnings, []);
    }
}

#[test]
fn a_warning_names_the_columns_that_are_not_understood() {
    let csv = "model,TTFT median (s),ttft_median,itl_median (min),batch,empty\nm,9,50,1,16,\n";
    let (imported, warnings) = import::read_with_warnings(csv.into()).unwrap();
    let row = imported.table.row(0);
    assert_eq!((row.number(Field::TtftMedian), row.number(Field::ItlMedian)), (Some(50.0), None));
    let warning = warnings[0].to_string();
    assert!(
        warning.contains("no answer uses them: TTFT median (s), batch, itl_median (min)."),
        "{warning}"
    );
}
