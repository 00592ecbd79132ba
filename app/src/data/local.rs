//! The files that the user picked or dropped. Nothing of them is sent anywhere.

use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};

use servescope_results::Table;
use servescope_results::formats::codec::{self, DecodeError};
use servescope_results::formats::import::{Assignment, Override};
use servescope_views::data::ReaderReport;
use web_sys::Blob;

use super::{DataSource, Profiles, reader};
use crate::browser;

/// Decoding needs room for the file and its columns, in an address space of 4 GiB.
const MAX_BYTES: f64 = (1 << 30) as f64;

/// What is known of one of the user's files, besides its rows.
#[derive(Clone, Debug, Default)]
pub struct Local {
    /// Stays when other files come and go.
    pub id: u32,
    /// Its bytes, for reading it again with other columns.
    bytes: Option<Blob>,
    /// By this it is known if it is added again, under any name.
    pub(super) checksum: Option<u64>,
    pub report: ReaderReport,
    /// What the user has said that its columns hold.
    pub columns: Vec<Assignment>,
    /// What the user has said of all its rows.
    pub facts: Vec<Override>,
}

impl DataSource {
    pub async fn of_file(file: web_sys::File) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let mut local = Local { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), ..Local::default() };
        let bytes = match file.size() > MAX_BYTES {
            true => Err("it is over 1 GiB. Narrow it with `servescope import --where`".to_owned()),
            false => bytes_of(&file).await,
        };
        match bytes {
            Ok(bytes) => {
                local.bytes = Some(browser::blob(&bytes));
                Self::of_bytes(file.name(), &bytes, local).await
            }
            Err(reason) => {
                Self { local: Some(local), ..Self::published(file.name(), Err(reason), None) }
            }
        }
    }

    /// Reads the same file anew, with what the user says of it now.
    pub async fn restated(&self, change: impl FnOnce(&mut Local)) -> Option<Self> {
        let mut local = self.local.clone()?;
        change(&mut local);
        let bytes = bytes_of(local.bytes.as_ref()?).await.ok()?;
        Some(Self::of_bytes(self.name.clone(), &bytes, local).await)
    }

    async fn of_bytes(name: String, bytes: &js_sys::Uint8Array, mut local: Local) -> Self {
        let (copy, mut hasher) = (bytes.to_vec(), DefaultHasher::new());
        hasher.write(&copy);
        local.checksum = Some(hasher.finish());
        let (read, has_rows) = match codec::decode(copy) {
            Ok(table) => (Ok((table, browser::blob(bytes), ReaderReport::default())), true),
            Err(DecodeError::RequestRecords) => {
                (reader::convert("profiles", bytes, &local).await, false)
            }
            Err(DecodeError::Readings) => (reader::convert("readings", bytes, &local).await, false),
            Err(_) => (reader::convert("results", bytes, &local).await, true),
        };
        let mut source = Self::published(name, Ok(Table::default()), None);
        match read {
            Err(reason) => source.content = Err(reason),
            Ok((table, ..)) if !has_rows => source.profiles = Some(Profiles::Local(table)),
            Ok((table, file, report)) => {
                let rows = report.refusal.clone().map_or(Ok((table, file)), Err);
                match rows.and_then(|(table, file)| with_facts(table, file, &local.facts)) {
                    Ok((table, file)) => (source.content, source.file) = (Ok(table), Some(file)),
                    Err(reason) => source.content = Err(reason),
                }
                local.report = report;
            }
        }
        Self { local: Some(local), ..source }
    }
}

async fn bytes_of(file: &Blob) -> Result<js_sys::Uint8Array, String> {
    let buffer = wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await;
    Ok(js_sys::Uint8Array::new(&buffer.map_err(|_| "the browser could not read it")?))
}

fn with_facts(mut table: Table, file: Blob, facts: &[Override]) -> Result<(Table, Blob), String> {
    if facts.is_empty() {
        return Ok((table, file));
    }
    facts.iter().for_each(|fact| fact.apply(&mut table));
    let bytes = codec::encode(&table).map_err(|error| error.to_string())?;
    Ok((table, browser::blob(&bytes[..].into())))
}
