//! Whatever is stored comes back, and whatever is damaged is refused without a panic.

use proptest::prelude::*;
use servescope_results::formats::codec::{self, DecodeError};
use servescope_results::formats::export;
use servescope_results::formats::import;
use servescope_results::model::schema::Kind;
use servescope_results::model::table::Column;
use servescope_results::{Config, Dataset, Field, Record, Table, Value};

fn cells(table: &Table) -> Vec<(String, Vec<Value<'static>>)> {
    let values =
        |column: &Column| table.row_ids().map(|row| column.value(row).into_owned()).collect();
    table.stored_columns().map(|(name, column)| (name.to_owned(), values(column))).collect()
}

fn value(kind: Kind) -> BoxedStrategy<Value<'static>> {
    // Import trims a cell, so text here begins and ends with something visible.
    let text = "[=+@'\"a-]([=,;\"\n\r\t '🦀a-]{0,6}[a-z])?|'?(N/A|null)";
    match kind {
        Kind::Text => text.prop_map(Value::from).boxed(),
        Kind::Integer => any::<i64>().prop_map(Value::Integer).boxed(),
        Kind::Float => {
            prop_oneof![prop::num::f64::NORMAL, (0..9_999_999).prop_map(|n| f64::from(n) / 1000.0)]
                .prop_map(Value::Float)
                .boxed()
        }
        Kind::Flag => any::<bool>().prop_map(Value::Flag).boxed(),
        Kind::Time => (0..4_000_000_000_000_i64).prop_map(Value::Time).boxed(),
    }
}

fn table() -> impl Strategy<Value = Table> {
    let cell = prop::sample::select(Vec::from_iter(Field::stored()))
        .prop_flat_map(|field| value(field.kind()).prop_map(move |value| (field, value)));
    let record = prop::collection::vec(cell, 1..30).prop_map(|cells| {
        cells.into_iter().fold(Record::default(), |row, (field, value)| row.with(field, value))
    });
    prop::collection::vec((record, value(Kind::Text)), 1..6).prop_map(|rows| {
        let (records, texts): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let mut table = Table::from_records(&records);
        table.insert("=own column", Column::from_values(Kind::Text, texts).unwrap()).unwrap();
        table
    })
}

fn csv(table: &Table) -> Vec<u8> {
    let mut text = Vec::new();
    export::csv::write(table, &Vec::from_iter(table.row_ids()), &mut text).unwrap();
    text
}

const FORMAT_1: &[u8] = include_bytes!("fixtures/format-1.arrow");

#[test]
fn a_file_of_format_1_opens_whole() {
    let written = import::read(include_bytes!("fixtures/format-1.csv").into()).unwrap().table;
    assert_eq!(cells(&codec::decode(FORMAT_1.into()).unwrap()), cells(&written));
    assert_eq!(written.row(0).value(Field::StartedAt), Value::Time(1_772_373_600_250));
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    for len in 1..FORMAT_1.len() {
        assert_eq!(
            codec::decode(FORMAT_1[..len].into()).unwrap_err(),
            DecodeError::Truncated,
            "{len}"
        );
    }
}

/// A damaged file is refused with a reason, or gives a table that every later step can handle.
fn survives(file: Vec<u8>) -> Result<(), TestCaseError> {
    match import::read(file) {
        Err(error) => prop_assert!(!error.to_string().is_empty()),
        Ok(imported) => {
            let dataset = Dataset::new(imported.table, Config::default());
            let again = codec::decode(codec::encode(dataset.stored()).unwrap());
            prop_assert_eq!(again.map(|table| table.len()), Ok(dataset.len()));
        }
    }
    Ok(())
}

/// Runs one in `divisor` of the usual cases, which `PROPTEST_CASES` still raises.
fn seeded(divisor: u32) -> ProptestConfig {
    let usual = ProptestConfig::default();
    let rng_seed = prop::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases: usual.cases.div_ceil(divisor), rng_seed, ..usual }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn arrow_and_csv_give_every_value_back(table in table()) {
        let expected = cells(&table);
        prop_assert_eq!(&cells(&codec::decode(codec::encode(&table)?)?), &expected);
        prop_assert_eq!(&cells(&codec::decode(codec::encode_compact(&table)?)?), &expected);
        prop_assert_eq!(&cells(&import::read(csv(&table))?.table), &expected);
    }

    #[test]
    fn no_text_in_a_csv_can_run_as_a_formula(table in table()) {
        for record in csv::ReaderBuilder::new().has_headers(false).from_reader(&*csv(&table)).records() {
            for cell in &record? {
                prop_assert!(!cell.starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok(), "{}", cell);
            }
        }
    }

    #[test]
    fn stacking_and_picking_rows_keeps_their_values(first in table(), second in table()) {
        let stacked = Table::concat(&[first.clone(), second.clone()]);
        let rows = Vec::from_iter(stacked.row_ids());
        prop_assert_eq!(cells(&stacked.take(&rows[..first.len()])), cells(&first));
        prop_assert_eq!(cells(&stacked.take(&rows[first.len()..])), cells(&second));
    }
}

proptest! {
    // Each case opens 24 damaged files.
    #![proptest_config(seeded(8))]

    #[test]
    fn damage_never_causes_a_panic(
        table in table(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 8),
    ) {
        for whole in [codec::encode(&table)?, codec::encode_compact(&table)?, csv(&table)] {
            for &(at, byte) in &damage {
                let mut file = whole.clone();
                *at.get_mut(&mut file) = byte;
                survives(file)?;
            }
        }
    }
}

#[test]
fn a_request_file_of_format_1_opens_whole_and_takes_further_steps() {
    let file = include_bytes!("fixtures/format-1.requests.arrow").to_vec();
    let [step] = &codec::requests::decode(file.clone()).unwrap()[..] else { panic!() };
    let row = servescope_results::measure::summarize(&step.requests, step.window);
    assert_eq!(
        [Field::Successes, Field::OutputTokensMean].map(|field| row.number(field)),
        [Some(3.0), Some(4.0)]
    );

    let next = servescope_results::measure::StepRequests { step: 2, ..step.clone() };
    let longer = codec::requests::append(Some(file), &next).unwrap();
    assert_eq!(codec::requests::decode(longer).unwrap(), [step.clone(), next]);
}

#[test]
fn a_users_column_still_opens_after_a_release_takes_its_name() {
    let mut table = Table::with_len(1);
    table.insert("run_stop", Column::from_values(Kind::Text, ["prefill".into()]).unwrap()).unwrap();
    let mut file = codec::encode_compact(&table).unwrap();
    while let Some(at) = file.windows(8).position(|bytes| bytes == b"run_stop") {
        file[at + 6] = b'e';
    }
    assert_eq!(
        codec::decode(file).unwrap().extra("run_step (column)").unwrap().value(0),
        "prefill".into()
    );
}
