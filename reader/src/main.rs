//! Turns a file that the dashboard cannot read itself into a result file. Most visitors add no
//! file, so this is a WebAssembly module of its own, outside the dashboard's download.

use servescope_results::Table;
use servescope_results::formats::codec;
use servescope_results::formats::import::{self, Assignment, Attempt, ImportError, Override};
use servescope_results::measure::profile;
use servescope_views::data::ReaderReport;
use servescope_views::jobs::pack;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

/// The bytes of a result file, and those of a [`ReaderReport`].
type Converted = Result<Vec<JsValue>, String>;

/// Whatever `servescope import` reads. `columns` are written as its `--column` takes them, and
/// `facts` as `--set` does.
#[wasm_bindgen]
pub fn results(file: Vec<u8>, columns: Vec<String>, facts: Vec<String>) -> Converted {
    let facts = facts.iter().filter_map(|fact| fact.split_once('='));
    let facts: Result<Vec<_>, _> = facts.map(|(key, value)| Override::new(key, value)).collect();
    let facts = facts.map_err(|error| error.to_string())?;
    let assignments: Result<Vec<Assignment>, _> = columns.iter().map(|it| it.parse()).collect();
    let Attempt { result, warnings, mapping } =
        import::read_with_columns(file, &assignments?, &facts);
    let serious = warnings.iter().filter(|warning| !warning.is_minor());
    let holds_no_results = matches!(
        result,
        Err(ImportError::SideFile { .. }
            | ImportError::Unrecognised
            | ImportError::Binary
            | ImportError::OtherKind { .. })
    );
    let refusal = result.as_ref().err().map(|error| match error {
        ImportError::UnclearHeadings(_) => "not every heading is clear".to_owned(),
        ImportError::Unrecognised if !mapping.is_empty() => {
            "too few of its headings are known".to_owned()
        }
        // The form for a file's facts needs its rows.
        _ => error.to_string().replace(", or import it with --set gpus=…", ""),
    });
    let warnings = serious.map(|warning| warning.without_flags()).collect();
    let table = result.map(|imported| imported.table).unwrap_or_default();
    encoded(&table, &ReaderReport { refusal, holds_no_results, warnings, mapping })
}

/// The profiles of the steps in a request file.
#[wasm_bindgen]
pub fn profiles(file: Vec<u8>) -> Converted {
    let steps = codec::requests::decode(file).map_err(|error| error.to_string())?;
    encoded(&Table::concat(&Vec::from_iter(steps.iter().map(profile::of))), &Default::default())
}

/// The profiles of the steps in a readings file.
#[wasm_bindgen]
pub fn readings(file: Vec<u8>) -> Converted {
    let steps = codec::readings::decode(file).map_err(|error| error.to_string())?;
    let profiles = Vec::from_iter(steps.iter().map(profile::of_readings));
    encoded(&Table::concat(&profiles), &Default::default())
}

fn encoded(table: &Table, report: &ReaderReport) -> Converted {
    let bytes = codec::encode(table).map_err(|error| error.to_string())?;
    Ok(vec![bytes.into(), pack(report).into()])
}

fn main() {}
