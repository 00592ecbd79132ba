//! Calls the reader module, which is downloaded the first time that a file needs it.

use js_sys::{Array, Uint8Array};
use servescope_results::Table;
use servescope_results::formats::codec;
use servescope_results::formats::import::Assignment;
use servescope_views::data::ReaderReport;
use servescope_views::jobs::unpack;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use super::Local;

#[wasm_bindgen]
extern "C" {
    /// Defined in `index.html`.
    #[wasm_bindgen(catch, js_name = callReader)]
    async fn call_reader(
        function: &str,
        file: &Uint8Array,
        columns: Vec<String>,
        facts: Vec<String>,
    ) -> Result<JsValue, JsValue>;
}

/// `function` is one that `reader/src/main.rs` exports. Returns the table, the same as an Arrow
/// file, and what else the reader says.
pub async fn convert(
    function: &str,
    file: &Uint8Array,
    said: &Local,
) -> Result<(Table, Blob, ReaderReport), String> {
    let columns = said.columns.iter().map(Assignment::to_string).collect();
    let facts = said.facts.iter().map(|it| format!("{}={}", it.column(), it.value())).collect();
    let converted = call_reader(function, file, columns, facts).await.map_err(|error| {
        error.as_string().unwrap_or_else(|| {
            let cause = error.unchecked_into::<js_sys::Error>().message();
            format!("the dashboard's reader did not run ({cause}). Add the file again")
        })
    })?;
    let [bytes, report] =
        [0, 1].map(|at| Uint8Array::new(&converted.unchecked_ref::<Array>().get(at)));
    let table = codec::decode(bytes.to_vec()).map_err(|error| error.to_string())?;
    Ok((table, crate::browser::blob(&bytes), unpack(&report.to_vec())))
}
