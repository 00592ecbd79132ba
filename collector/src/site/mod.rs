//! The dashboard and some results, as a set of static files.

mod folder;
mod page;
mod server;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use axum::body::Bytes;
use include_dir::{Dir, include_dir};
use servescope_results::dataset::manifest::{self, MANIFEST_PATH, Manifest};
use servescope_results::formats::codec;
use servescope_results::measure::readings::StepReadings;
use servescope_results::measure::{StepRequests, profile};
use servescope_results::{Dataset, Field, Row, RowId, Table};

use crate::digest;
use crate::files::InputFile;
use crate::files::records::{self, Records};
use crate::redact::{self, Publication};

static DASHBOARD: Dir = include_dir!("$SERVESCOPE_DASHBOARD");
const READER: &str = "servescope-reader";
const DATA_FOLDER: &str = "data";
const PAGE_PATH: &str = "index.html";

/// Something that whoever publishes a site should know about it.
#[derive(Debug)]
pub enum Notice {
    /// What may be private was hidden in these columns, and perhaps in the settings.
    Hidden { columns: Vec<String>, in_settings: bool },
    /// A result file's records cannot be read, so its runs lack the charts that need them.
    RecordsUnreadable(anyhow::Error),
    /// This input lies in the site's folder, where it would be published with nothing hidden.
    InputInsideSite(PathBuf),
}

pub struct Site {
    /// By path within the site.
    files: BTreeMap<String, Bytes>,
    /// The files that the results were read from.
    inputs: Vec<PathBuf>,
}

impl Site {
    /// `dataset` is the `sources` one after the other, and `rows` are the ones to publish.
    pub fn new(
        dataset: &Dataset,
        sources: &[InputFile],
        rows: &[RowId],
        notify: &dyn Fn(Notice),
    ) -> Result<Self> {
        let asset = |file: &'static include_dir::File| {
            (file.path().to_string_lossy().into_owned(), Bytes::from_static(file.contents()))
        };
        let mut files: BTreeMap<String, Bytes> = DASHBOARD.files().map(asset).collect();
        let publication = Publication::new(dataset, rows);
        let mut manifest = Manifest { config: publication.config.clone(), ..Manifest::default() };
        let (columns, in_settings) =
            (publication.changed_columns.clone(), publication.hides_settings);
        if in_settings || !columns.is_empty() {
            notify(Notice::Hidden { columns, in_settings });
        }

        let (mut start, mut source_end) = (0, 0);
        for source in sources {
            source_end += source.table.len() as RowId;
            let end = rows.partition_point(|&row| row < source_end);
            let positions = std::mem::replace(&mut start, end)..end;
            if positions.is_empty() {
                continue;
            }
            let stored = rows[positions.clone()].iter().map(|&row| dataset.stored().row(row));
            let profiles = profiles(&source.path, stored, notify)
                .map(|all| add_data(&mut files, &publication.profiles(all)))
                .transpose()?;
            let table = publication.table.take(&Vec::from_iter(positions.map(|at| at as RowId)));
            let (name, path) = (redact::file_name(&source.path), add_data(&mut files, &table)?);
            manifest.sources.push(manifest::Source { name, path, profiles });
        }
        let mut page = with_preloads(&files[PAGE_PATH], &manifest);
        // Trunk names the dashboard's other files by their content, but not these.
        for (name, contents) in
            Vec::from_iter(files.extract_if(.., |name, _| name.starts_with(READER)))
        {
            let hashed = format!("{}-{name}", digest::of(&contents));
            page = page.replace(&name, &hashed);
            files.insert(hashed, contents);
        }
        files.insert(PAGE_PATH.to_owned(), page.into());
        manifest.files = files.keys().cloned().collect();
        files.insert(MANIFEST_PATH.to_owned(), serde_json::to_vec_pretty(&manifest)?.into());
        Ok(Self { files, inputs: sources.iter().map(|source| source.path.clone()).collect() })
    }
}

/// A data file is named by its content, so that no cache can show old results.
fn data_path(contents: &[u8]) -> String {
    format!("{DATA_FOLDER}/{}.arrow", digest::of(contents))
}

/// Returns the new file's path.
fn add_data(files: &mut BTreeMap<String, Bytes>, table: &Table) -> Result<String> {
    let bytes = codec::encode_compact(table)?;
    let path = data_path(&bytes);
    files.insert(path.clone(), bytes.into());
    Ok(path)
}

/// Of these rows' steps, where they are on record. The records themselves stay private.
fn profiles<'a>(
    result_file: &Path,
    rows: impl Iterator<Item = Row<'a>>,
    notify: &dyn Fn(Notice),
) -> Option<Table> {
    fn read<R: Records>(result_file: &Path, notify: &dyn Fn(Notice)) -> Vec<R> {
        records::read_beside(result_file).unwrap_or_else(|error| {
            notify(Notice::RecordsUnreadable(error));
            Vec::new()
        })
    }
    let published: HashSet<_> = rows
        .filter_map(|row| Some((row.text(Field::RunId)?, row.number(Field::Step)? as u32)))
        .collect();
    let (requests, readings) =
        (read::<StepRequests>(result_file, notify), read::<StepReadings>(result_file, notify));
    let requests = requests.iter().filter(|step| published.contains(&(&step.run_id, step.step)));
    let readings = readings.iter().filter(|step| published.contains(&(&step.run_id, step.step)));
    let profiles = requests.map(profile::of).chain(readings.map(profile::of_readings));
    Some(Table::concat(&Vec::from_iter(profiles))).filter(|table| !table.is_empty())
}

/// Lets the results download while the browser is still compiling the dashboard.
fn with_preloads(page: &[u8], manifest: &Manifest) -> String {
    const MOST_PRELOADED: usize = 8;
    let preload = |source: &manifest::Source| {
        format!(r#"<link rel="preload" href="{}" as="fetch" crossorigin>"#, source.path)
    };
    let links: String = manifest.sources.iter().take(MOST_PRELOADED).map(preload).collect();
    String::from_utf8_lossy(page).replacen("<title>", &(links + "<title>"), 1)
}
