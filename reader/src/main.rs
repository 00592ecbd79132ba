//! Turns a file that the dashboard cannot read itself into a result file. Most visitors add no
//! file, so this is a WebAssembly module of its own, outside the dashboard's download.

use std::error::Error;

use servescope_results::measure::profile;
use servescope_results::{Table, codec, import};
use wasm_bindgen::prelude::wasm_bindgen;

/// Whatever `servescope import` reads.
#[wasm_bindgen]
pub fn results(file: Vec<u8>) -> Result<Vec<u8>, String> {
    encoded(|| Ok(import::read(file)?.table))
}

/// The profiles of the steps in a request file.
#[wasm_bindgen]
pub fn profiles(file: Vec<u8>) -> Result<Vec<u8>, String> {
    encoded(|| {
        let steps = codec::requests::decode(file)?;
        Ok(Table::concat(&Vec::from_iter(steps.iter().map(profile::of))))
    })
}

/// The profiles of the steps in a readings file.
#[wasm_bindgen]
pub fn readings(file: Vec<u8>) -> Result<Vec<u8>, String> {
    encoded(|| {
        let steps = codec::readings::decode(file)?;
        Ok(Table::concat(&Vec::from_iter(steps.iter().map(profile::of_readings))))
    })
}

fn encoded(read: impl FnOnce() -> Result<Table, Box<dyn Error>>) -> Result<Vec<u8>, String> {
    read().and_then(|table| Ok(codec::encode(&table)?)).map_err(|error| error.to_string())
}

fn main() {}
