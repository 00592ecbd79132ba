//! The signals that every view shares, and the link between them and the address bar.

mod asking;
mod loading;

use leptos::prelude::*;
use leptos::text_prop::TextProp;
use servescope_results::formats::import::Override;
use servescope_results::model::format;
use servescope_results::{Filter, RowId};

use crate::browser;
use crate::data::{self, Data, Inputs};
use crate::palette::Theme;
use crate::shared::Shared;
use crate::state::State;
pub use asking::{Output, Reply};

#[derive(Clone, Copy)]
pub struct Session {
    /// Changes only together with `prepared`.
    pub inputs: RwSignal<Inputs>,
    prepared: RwSignal<Shared<Data>>,
    pub data: Memo<Shared<Data>>,
    pub state: RwSignal<State>,
    /// The rows that pass the filter.
    pub rows: Memo<Shared<Vec<RowId>>>,
    /// Whether all of those rows are loaded. Until then, no answer may be shown.
    pub is_covered: Memo<bool>,
    /// How many files have come, and how many are needed.
    pub progress: RwSignal<(usize, usize)>,
    /// How many parts of the view wait for the worker.
    pub jobs_waiting: RwSignal<usize>,
    /// Whether `servescope view` has stopped answering.
    pub is_cut_off: RwSignal<bool>,
    pub theme: Memo<Theme>,
    /// Something to tell the user, until their next change.
    pub notice: RwSignal<Option<String>>,
}

impl Session {
    /// Creates the signals, and provides them to every component below the caller.
    ///
    /// `views` are the keys of the views that a link may name, with the default one first.
    pub fn start(published: Inputs, data: Data, views: Vec<&'static str>) -> Self {
        let inputs = RwSignal::new(published);
        let prepared = RwSignal::new(Shared::new(data));
        let data = Memo::new(move |_| prepared.get());
        let state = RwSignal::new(State { view: views[0], ..State::default() });
        let filter = Memo::new(move |_| state.read().filter.clone());
        let prefers_dark = browser::media_matches("(prefers-color-scheme: dark)");
        let is_dark = move || state.read().dark.unwrap_or_else(|| prefers_dark.get());
        let session = Self {
            inputs,
            prepared,
            data,
            state,
            rows: Memo::new(move |_| Shared::new(filter.get().rows(&data.get().dataset))),
            is_covered: Memo::new(move |_| inputs.read().covers(&filter.read())),
            progress: RwSignal::new((0, 0)),
            jobs_waiting: RwSignal::new(0),
            is_cut_off: RwSignal::new(false),
            theme: Memo::new(move |_| if is_dark() { Theme::Dark } else { Theme::Light }),
            notice: RwSignal::new(None),
        };
        session.follow_address(&views);
        session.follow_filter(filter);
        if inputs.read_untracked().manifest.is_live {
            leptos::task::spawn_local(session.follow_site());
        }
        browser::watch_scrolling();
        browser::listen(&window(), "popstate", move |_| session.follow_address(&views));
        provide_context(session);
        session
    }

    pub fn current() -> Self {
        expect_context()
    }

    /// Sets the state from the address bar, and tells the user what had to be ignored.
    fn follow_address(self, views: &[&'static str]) {
        let inputs = self.inputs.read_untracked();
        let (mut state, mut ignored) =
            State::on_site(&browser::fragment(), views, &inputs.manifest);
        // What a link names may be in a file that is not loaded, or still to be measured.
        let is_complete = inputs.covers(&Filter::default())
            && !(inputs.manifest.is_live && inputs.sources.is_empty());
        drop(inputs);
        if is_complete {
            ignored.extend(state.drop_stale(&self.data.get_untracked().dataset));
        }
        self.notice.set((!ignored.is_empty()).then(|| {
            format!(
                "This link names what these results don't have, so the page differs from the one \
                 that was shared. Ignored: {}.",
                format::list(&ignored)
            )
        }));
        if state.view != self.state.read_untracked().view {
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        self.state.set(state);
    }

    /// Changes the state and the address together.
    pub fn update(self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.get_untracked();
        change(&mut state);
        self.mark_whole(&mut state);
        if state != *self.state.read_untracked() {
            browser::push_fragment(&state.to_link());
            self.state.set(state);
            self.notice.set(None);
        }
    }

    /// Like [`Self::update`], for a change of a chart's axes. It also clears the zooms, which are
    /// ranges of the old axes and mean nothing on the new ones.
    pub fn update_axes(self, change: impl FnOnce(&mut State)) {
        self.update(|state| {
            change(state);
            state.zooms.clear();
        });
    }

    /// The address of the present state with a change.
    pub fn link(self, change: impl FnOnce(&mut State)) -> String {
        let mut state = self.state.get();
        change(&mut state);
        self.mark_whole(&mut state);
        format!("#{}", state.to_link())
    }

    /// A link with no filter would otherwise get the one that a large site opens with.
    fn mark_whole(self, state: &mut State) {
        state.is_whole =
            state.filter.is_empty() && !self.inputs.read_untracked().manifest.opening.is_empty();
    }

    /// An `href` that leads to the present state with a change, and follows the state.
    pub fn href(self, change: impl Fn(&mut State) + Send + Sync + 'static) -> TextProp {
        TextProp::from(move || self.link(&change))
    }

    /// A part of the state, which wakes its readers only when that part changes.
    pub fn select<T: PartialEq + Send + Sync + 'static>(
        self,
        part: impl Fn(&State) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        self.select_boxed(Box::new(part))
    }

    /// Compiled once for each type of part rather than for each caller, which shortens the download.
    fn select_boxed<T: PartialEq + Send + Sync + 'static>(
        self,
        part: Box<dyn Fn(&State) -> T + Send + Sync>,
    ) -> Memo<T> {
        Memo::new(move |_| self.state.with(&part))
    }

    pub fn open_run(self, row: RowId) {
        let key = self.data.get_untracked().dataset.run_key(row);
        self.update(|state| state.run = Some(key));
    }

    /// Lays the user's files over the results.
    pub fn add_files(self, files: Option<web_sys::FileList>) {
        let files: Vec<_> = files
            .iter()
            .flat_map(|list| (0..list.length()).filter_map(|at| list.get(at)))
            .collect();
        if files.is_empty() {
            return;
        }
        leptos::task::spawn_local(async move {
            let added =
                futures_util::future::join_all(files.into_iter().map(data::read_local)).await;
            let count = || self.data.get_untracked().dataset.len();
            let lacks_facts = added.iter().any(|source| !source.unstated.is_empty());
            let has_warnings = added.iter().any(|source| !source.warnings.is_empty());
            let has_rows = added
                .iter()
                .any(|source| source.content.as_ref().is_ok_and(|table| !table.is_empty()));
            let before = count();
            let mut shared_names = Vec::new();
            self.change_inputs(|inputs| shared_names = inputs.add(added.clone()), || true).await;
            let mut notice = match count().saturating_sub(before) {
                0 => "Those runs are here already.".to_owned(),
                rows if lacks_facts => format!(
                    "Added {} from this computer. Under Data, add what the files don't say.",
                    format::counted(rows, "run")
                ),
                rows => format!("Added {} from this computer.", format::counted(rows, "run")),
            };
            let first_local_row = self.data.get_untracked().first_local_row;
            if self.rows.get_untracked().last().is_none_or(|&row| row < first_local_row) {
                notice += " The filters hide all of your runs.";
            }
            if !shared_names.is_empty() {
                notice += &format!(
                    " The earlier {} is kept too. If this one corrects it, remove the earlier one under Data.",
                    format::list(&shared_names)
                );
            }
            if has_warnings {
                notice += " A file has a warning, which is shown under Data.";
            }
            self.notice.set(has_rows.then_some(notice));
        });
    }

    /// Gives every row of one of the user's files these values.
    pub fn state_facts(self, at: usize, facts: &[Override]) {
        self.change_inputs_at_once(|inputs| inputs.sources[at].state_facts(facts));
    }

    pub fn remove_source(self, at: usize) {
        self.change_inputs_at_once(|inputs| drop(inputs.sources.remove(at)));
        let data = self.data.get_untracked();
        if self.inputs.read_untracked().covers(&Filter::default()) {
            self.update(|state| drop(state.drop_stale(&data.dataset)));
        }
    }

    /// Tells the user if a download could not be started.
    pub fn report_download(self, result: Result<(), wasm_bindgen::JsValue>) {
        if let Err(error) = result {
            self.notice.set(Some(format!("The download could not be made: {error:?}")));
        }
    }
}
