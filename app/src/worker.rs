//! Runs jobs off the page's thread, in a second copy of this program with its own copy of the data.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::lock::Mutex;
use js_sys::{Array, Uint8Array, Uint32Array};
use servescope_results::RowId;
use servescope_results::formats::codec;
use servescope_views::jobs::Order;
use servescope_views::shared::Shared;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

use crate::data::Data;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static SCRIPT: JsValue;

    /// Defined in `index.html`.
    #[wasm_bindgen(catch, js_name = callWorker)]
    async fn call_worker(
        script: JsValue,
        module: JsValue,
        name: &str,
        values: Array,
    ) -> Result<JsValue, JsValue>;
}

/// What the page knows of the worker.
#[derive(Default)]
enum Link {
    #[default]
    Empty,
    /// It has the data with this serial number.
    Holds(u32),
    /// A host's security policy may forbid workers, and a phone may lack the memory.
    Failed,
}

thread_local! {
    /// On the page. The lock lets one job through at a time.
    static LINK: Rc<Mutex<Link>> = Rc::default();
    /// In the worker.
    static HELD: RefCell<Option<Data>> = const { RefCell::new(None) };
}

/// Returns the job's output, unless it is no longer wanted when its turn comes.
pub async fn run(
    order: &Order,
    data: &Shared<Data>,
    rows: &[RowId],
    is_wanted: &dyn Fn() -> bool,
) -> Option<Vec<u8>> {
    let link = LINK.with(Rc::clone);
    let mut link = link.lock().await;
    if !is_wanted() {
        return None;
    }
    if !matches!(*link, Link::Failed) {
        match send(&mut link, order, data, rows).await {
            Ok(output) => return Some(Uint8Array::new(&output).to_vec()),
            Err(error) => leptos::logging::warn!("The page works without its worker: {error:?}"),
        }
        *link = Link::Failed;
    }
    crate::browser::next_task().await;
    Some(order.run(data, rows))
}

async fn send(
    link: &mut Link,
    order: &Order,
    data: &Data,
    rows: &[RowId],
) -> Result<JsValue, JsValue> {
    let call = |name, values: &[JsValue]| {
        call_worker(
            SCRIPT.with(Clone::clone),
            wasm_bindgen::module(),
            name,
            values.iter().collect(),
        )
    };
    if !matches!(*link, Link::Holds(serial) if serial == data.serial) {
        let config = serde_json::to_string(data.dataset.config()).map_err(JsError::from)?;
        let files = Array::from_iter(&data.files);
        call("hold_data", &[files.into(), data.published_files.into(), config.into()]).await?;
        *link = Link::Holds(data.serial);
    }
    let job = Uint8Array::from(&order.job[..]);
    call("run_job", &[(&order.name).into(), job.into(), Uint32Array::from(rows).into()]).await
}

/// In the worker, makes the same data from the same files as the page did.
#[wasm_bindgen]
pub fn hold_data(files: Vec<Blob>, published_files: usize, config: &str) -> Result<(), JsValue> {
    HELD.set(None);
    let read = |file: &Blob| {
        let bytes = FileReaderSync::new()?.read_as_array_buffer(file)?;
        Ok(codec::decode(Uint8Array::new(&bytes).to_vec()).map_err(JsError::from)?)
    };
    let tables = files.iter().map(read).collect::<Result<_, JsValue>>()?;
    let config = serde_json::from_str(config).map_err(JsError::from)?;
    HELD.set(Some(Data::of_tables(tables, published_files, config)));
    Ok(())
}

/// In the worker, runs a job on the data that it holds.
#[wasm_bindgen]
pub fn run_job(name: String, job: Vec<u8>, rows: &[RowId]) -> Vec<u8> {
    HELD.with_borrow(|data| Order { name, job }.run(data.as_ref().expect("data comes first"), rows))
}
