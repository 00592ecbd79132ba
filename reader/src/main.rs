//! Turns a file that the dashboard cannot read itself into a result file. Most visitors add no
//! file, so this is a WebAssembly module of its own, outside the dashboard's download.

use std::error::Error;

use servescope_results::Table;
use servescope_results::formats::codec;
use servescope_results::formats::import;
use servescope_results::measure::profile;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

/// The bytes of a result file, followed by the text of each warning.
type Converted = Result<Vec<JsValue>, String>;

/// Whatever `servescope import` reads.
#[wasm_bindgen]
pub fn results(file: Vec<u8>) -> Converted {
    let (imported, warnings) =
        import::read_with_warnings(file).map_err(|error| error.to_string())?;
    let mut converted = encoded(|| Ok(imported.table))?;
    let serious = warnings.iter().filter(|warning| !warning.is_minor());
    converted.extend(serious.map(|warning| JsValue::from(warning.to_string())));
    Ok(converted)
}

/// The profiles of the steps in a request file.
#[wasm_bindgen]
pub fn profiles(file: Vec<u8>) -> Converted {
    encoded(|| {
        let steps = codec::requests::decode(file)?;
        Ok(Table::concat(&Vec::from_iter(steps.iter().map(profile::of))))
    })
}

/// The profiles of the steps in a readings file.
#[wasm_bindgen]
pub fn readings(file: Vec<u8>) -> Converted {
    encoded(|| {
        let steps = codec::readings::decode(file)?;
        Ok(Table::concat(&Vec::from_iter(steps.iter().map(profile::of_readings))))
    })
}

fn encoded(read: impl FnOnce() -> Result<Table, Box<dyn Error>>) -> Converted {
    read()
        .and_then(|table| Ok(vec![codec::encode(&table)?.into()]))
        .map_err(|error| error.to_string())
}

fn main() {}
