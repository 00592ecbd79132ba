//! Adding, changing and removing the user's own files.

use futures_util::future::join_all;
use leptos::prelude::*;
use leptos::task::spawn_local;
use servescope_results::Filter;
use servescope_results::formats::import::{self, MappedColumn};
use servescope_results::model::format;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

use super::{Notice, Session};
use crate::data::{DataSource, Fate, Inputs, Local};

/// A notice names so many files, and Data lists them all.
const MOST_NAMED: usize = 4;

impl Session {
    /// Lays the user's files over the results. The promise gives a list of them.
    pub fn add_files(self, files: js_sys::Promise) {
        spawn_local(async move {
            let Ok(files) = JsFuture::from(files).await else {
                return self
                    .tell("The browser could not read that folder. Add the files in it.".into());
            };
            let files = js_sys::Array::from(&files).into_iter().map(JsCast::unchecked_into);
            let added = join_all(files.map(DataSource::of_file)).await;
            if added.is_empty() {
                return;
            }
            self.has_had_files.set_value(true);
            let add = |inputs: &mut Inputs| added.iter().for_each(|file| inputs.add(file.clone()));
            self.change_inputs(add, || true).await;
            self.amend(|_| ());
            self.notice.set(Some(self.notice_of(&added)));
        });
    }

    /// Says what became of files that have just been added.
    fn notice_of(self, added: &[DataSource]) -> Notice {
        let (inputs, data) = (self.inputs.read_untracked(), self.data.get_untracked());
        let (mut rows, mut remarks, mut is_error) = (0, Vec::new(), false);
        let (mut lacks_facts, mut has_doubts, mut others_in_folder) = (false, false, 0);
        for file in added {
            let Some((source, local)) =
                file.id().and_then(|id| inputs.find(id)).zip(file.local.as_ref())
            else {
                remarks.push(format!("{} is here already.", file.name));
                continue;
            };
            // A folder holds logs and settings too.
            if local.report.holds_no_results && file.name.contains('/') {
                others_in_folder += 1;
                continue;
            }
            let fate = Fate::of(source, &inputs, &data);
            is_error |= matches!(fate, Fate::Refused(_));
            remarks.extend(fate.remark().map(|remark| format!("{} {remark}.", file.name)));
            if fate == Fate::ForCharts {
                remarks.push(format!("{} adds charts to its runs' details.", file.name));
            }
            if fate.new_rows() == 0 {
                continue;
            }
            rows += fate.new_rows();
            lacks_facts |= source.content.as_ref().is_ok_and(|it| !import::unstated(it).is_empty());
            has_doubts |= !local.report.warnings.is_empty()
                || local.report.mapping.iter().any(MappedColumn::is_renamed);
            if inputs.local_files().any(|other| other.name == file.name && other.id() < file.id()) {
                remarks.push(format!(
                    "The earlier {} is kept too. If this one corrects it, remove the earlier one under Data.",
                    file.name
                ));
            }
        }
        let further = remarks.len().saturating_sub(MOST_NAMED);
        remarks.truncate(MOST_NAMED);
        let is_hidden =
            self.rows.get_untracked().last().is_none_or(|&row| row < data.first_local_row);
        let summary = [
            (true, format!("Added {} from this computer.", format::counted(rows, "run"))),
            (is_hidden, "The filters hide all of your runs.".to_owned()),
            (lacks_facts, "Add the missing facts under Data.".to_owned()),
            (has_doubts && !lacks_facts, "Data shows how each file was read.".to_owned()),
        ];
        let summary =
            Vec::from_iter(summary.into_iter().filter(|it| it.0).map(|it| it.1)).join(" ");
        let mut lines = Vec::from_iter((rows > 0).then_some(summary));
        lines.extend(remarks);
        lines.extend((further > 0).then(|| format!("Data tells of {further} more.")));
        lines.extend((others_in_folder > 0).then(|| {
            format!("Passed over {} without results.", format::counted(others_in_folder, "file"))
        }));
        Notice { lines, is_error: is_error && rows == 0, is_about_files: true }
    }

    /// Reads some of the user's files anew, with a change to what the user has said of each.
    pub fn restate(self, ids: Vec<u32>, change: impl Fn(&mut Local) + 'static) {
        // Each change must start from the one before it.
        thread_local! {
            static TURN: std::rc::Rc<futures_util::lock::Mutex<()>> = Default::default();
        }
        spawn_local(async move {
            let turn = TURN.with(Clone::clone);
            let _turn = turn.lock().await;
            let inputs = self.inputs.get_untracked();
            let sources = ids.iter().filter_map(|&id| inputs.find(id));
            let restated = join_all(sources.map(|source| source.restated(&change))).await;
            let replace = |inputs: &mut Inputs| {
                for new in restated.iter().flatten() {
                    let old = inputs.sources.iter_mut().find(|old| old.id() == new.id());
                    old.into_iter().for_each(|old| *old = new.clone());
                }
            };
            self.change_inputs(replace, || true).await;
            self.drop_stale();
            self.notice.set(None);
        });
    }

    pub fn remove_source(self, id: u32) {
        spawn_local(async move {
            let remove = |inputs: &mut Inputs| inputs.sources.retain(|it| it.id() != Some(id));
            self.change_inputs(remove, || true).await;
            self.drop_stale();
            self.notice.set(None);
        });
    }

    /// Forgets the choices that were about rows which are gone.
    fn drop_stale(self) {
        let data = self.data.get_untracked();
        let is_complete = self.inputs.read_untracked().covers(&Filter::default());
        self.amend(|state| _ = is_complete.then(|| state.drop_stale(&data.dataset)));
    }
}
