//! The signals that every view shares, and the link between them and the address bar.

use leptos::prelude::*;
use servescope_results::RowId;
use servescope_results::formats::import::Override;
use servescope_results::model::format;

use crate::browser;
use crate::chart::Theme;
use crate::data::{self, Data, Inputs};
use crate::shared::{Shared, memo};
use crate::state::State;

#[derive(Clone, Copy)]
pub struct Session {
    pub inputs: RwSignal<Inputs>,
    pub data: Memo<Shared<Data>>,
    pub state: RwSignal<State>,
    /// The rows that pass the filter.
    pub rows: Memo<Shared<Vec<RowId>>>,
    pub theme: Memo<Theme>,
    /// Something to tell the user, until their next change.
    pub notice: RwSignal<Option<String>>,
}

impl Session {
    pub fn start(published: Inputs) -> Self {
        let inputs = RwSignal::new(published);
        let data = memo(move || Shared::new(inputs.with(Data::new)));
        let state = RwSignal::new(State::default());
        let filter = memo(move || state.read().filter.clone());
        let prefers_dark = browser::media_matches("(prefers-color-scheme: dark)");
        let is_dark = move || state.read().dark.unwrap_or_else(|| prefers_dark.get());
        let session = Self {
            inputs,
            data,
            state,
            rows: memo(move || Shared::new(filter.get().rows(&data.get().dataset))),
            theme: memo(move || if is_dark() { Theme::Dark } else { Theme::Light }),
            notice: RwSignal::new(None),
        };
        session.follow_address();
        browser::watch_scrolling();
        browser::listen(&window(), "popstate", move |_| session.follow_address());
        provide_context(session);
        session
    }

    pub fn current() -> Self {
        expect_context()
    }

    fn follow_address(self) {
        let mut link = browser::fragment();
        if link.is_empty()
            && let Some(default) = &self.inputs.read_untracked().config.default_view
        {
            let default = default.rsplit('#').next().unwrap_or_default();
            link =
                if default.contains('=') { default.to_owned() } else { format!("view={default}") };
        }
        let (mut state, mut ignored) = State::from_link(&link);
        ignored.extend(state.drop_stale(&self.data.get_untracked().dataset));
        self.notice.set((!ignored.is_empty()).then(|| {
            format!(
                "This link names what these results don't have, so the page differs from the one \
                 that was shared. Ignored: {}.",
                format::list(&ignored)
            )
        }));
        if state.view() != self.state.read_untracked().view() {
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        self.state.set(state);
    }

    /// Changes the state and the address together.
    pub fn update(self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.get_untracked();
        change(&mut state);
        if state != *self.state.read_untracked() {
            browser::push_fragment(&state.to_link());
            self.state.set(state);
            self.notice.set(None);
        }
    }

    /// The address of the present state with a change, for an `href`.
    pub fn link(self, change: impl FnOnce(&mut State)) -> String {
        let mut state = self.state.get();
        change(&mut state);
        format!("#{}", state.to_link())
    }

    /// A part of the state, which wakes its readers only when that part changes.
    pub fn select<T: PartialEq + Send + Sync + 'static>(
        self,
        part: impl Fn(&State) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        memo(move || self.state.with(&part))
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
            self.inputs.update(|inputs| shared_names = inputs.add(added));
            let mut notice = match count().saturating_sub(before) {
                0 => "Those runs are here already.".to_owned(),
                rows if lacks_facts => format!(
                    "Added {} from this computer. Under Data, add what the files don't say.",
                    format::counted(rows, "run")
                ),
                rows => format!("Added {} from this computer.", format::counted(rows, "run")),
            };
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
        self.inputs.update(|inputs| {
            if let Ok(table) = &mut inputs.sources[at].content {
                facts.iter().for_each(|fact| fact.apply(table));
            }
        });
    }

    pub fn remove_source(self, at: usize) {
        self.inputs.update(|inputs| drop(inputs.sources.remove(at)));
        let data = self.data.get_untracked();
        self.update(|state| drop(state.drop_stale(&data.dataset)));
    }

    /// Tells the user if a download could not be started.
    pub fn report_download(self, result: Result<(), wasm_bindgen::JsValue>) {
        if let Err(error) = result {
            self.notice.set(Some(format!("The download could not be made: {error:?}")));
        }
    }
}
