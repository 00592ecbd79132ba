//! The signals that every view shares, and the link between them and the address bar.

mod asking;
mod files;
mod loading;

use std::collections::BTreeMap;
use std::io;

use leptos::prelude::*;
use leptos::text_prop::TextProp;
use servescope_results::model::format;
use servescope_results::{Field, Filter, RowId};
use servescope_views::palette::Theme;
use servescope_views::shared::Shared;
use servescope_views::state::{State, Text};

use crate::browser;
use crate::data::{Data, DataSource, Inputs};
pub use asking::{Output, Reply};

const THEME_KEY: &str = "servescope.dark";

/// Something to tell the user, until they dismiss it or make their next change.
#[derive(Clone, Default)]
pub struct Notice {
    pub lines: Vec<String>,
    pub is_error: bool,
    /// Whether the Data view has more on it.
    pub is_about_files: bool,
}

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
    /// The theme that this reader last chose, which holds where a link names none.
    chosen_dark: RwSignal<Option<bool>>,
    pub notice: RwSignal<Option<Notice>>,
    /// What the user has typed about their files and not applied, by the file and the column.
    pub drafts: RwSignal<BTreeMap<(u32, Field), String>>,
    has_had_files: StoredValue<bool>,
}

impl Session {
    /// Creates the signals, and provides them to every component below the caller.
    pub fn start(published: Inputs, data: Data) -> Self {
        let inputs = RwSignal::new(published);
        let prepared = RwSignal::new(Shared::new(data));
        let data = Memo::new(move |_| prepared.get());
        let state = RwSignal::new(State::default());
        let filter = Memo::new(move |_| state.read().filter.clone());
        let prefers_dark = browser::media_matches("(prefers-color-scheme: dark)");
        let chosen_dark =
            RwSignal::new(browser::remembered(THEME_KEY).and_then(|it| bool::parse(&it)));
        let is_dark =
            move || state.read().dark.or(chosen_dark.get()).unwrap_or_else(|| prefers_dark.get());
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
            chosen_dark,
            notice: RwSignal::new(None),
            drafts: RwSignal::default(),
            has_had_files: StoredValue::new(false),
        };
        session.follow_address();
        session.follow_filter(filter);
        if inputs.read_untracked().manifest.is_live {
            leptos::task::spawn_local(session.follow_site());
        }
        browser::watch_scrolling();
        browser::listen(&window(), "popstate", move |_| session.follow_address());
        provide_context(session);
        session
    }

    pub fn current() -> Self {
        expect_context()
    }

    /// Sets the state from the address bar, and tells the user what had to be ignored.
    fn follow_address(self) {
        let inputs = self.inputs.read_untracked();
        let (mut state, mut ignored) = State::on_site(&browser::fragment(), &inputs.manifest);
        // What a link names may be in a file that is not loaded, or still to be measured.
        let is_complete = inputs.covers(&Filter::default())
            && !(inputs.manifest.is_live && inputs.sources.is_empty());
        drop(inputs);
        // It may also be in the sender's files, and applies once those are added here.
        let awaits_files = state.own_files.is_some() && !self.has_had_files.get_value();
        if is_complete && !awaits_files {
            ignored.extend(state.drop_stale(&self.data.get_untracked().dataset));
        }
        let mut lines = Vec::from_iter((!ignored.is_empty()).then(|| {
            format!(
                "This link names what these results don't have, so the page differs from the one \
                 that was shared. Ignored: {}.",
                format::list(&ignored)
            )
        }));
        let senders_files = state.own_files;
        self.complete(&mut state);
        // Going back to before a file was removed is no other reader's page.
        if let Some(count) = senders_files.filter(|_| !self.has_had_files.get_value()) {
            lines.push(format!(
                "This link was made with {} added from its sender's computer. A link does not carry \
                 files, so those runs are missing here. Ask for them, and drop them on this page.",
                format::counted(count, "file")
            ));
        } else if senders_files != state.own_files {
            browser::replace_fragment(&state.to_link());
        }
        self.notice.set((!lines.is_empty()).then(|| Notice { lines, ..Notice::default() }));
        if state.view != self.state.read_untracked().view {
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        self.state.set(state);
    }

    /// Changes the state and the address together.
    pub fn update(self, change: impl FnOnce(&mut State)) {
        if let Some(state) = self.changed(change) {
            browser::push_fragment(&state.to_link());
            self.state.set(state);
            self.notice.set(None);
        }
    }

    /// Like [`Self::update`], for a change that Back is not to undo.
    pub fn amend(self, change: impl FnOnce(&mut State)) {
        if let Some(state) = self.changed(change) {
            browser::replace_fragment(&state.to_link());
            self.state.set(state);
        }
    }

    /// Adds to the address what the state leaves to a default, and does so again as that changes.
    pub fn spell_out(self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.get();
        change(&mut state);
        if state != *self.state.read_untracked() {
            browser::replace_fragment(&state.to_link());
        }
    }

    /// The state after a change, unless that changes nothing.
    fn changed(self, change: impl FnOnce(&mut State)) -> Option<State> {
        let earlier = self.state.get_untracked();
        let mut state = earlier.clone();
        change(&mut state);
        // Filters that the user has touched are their own.
        if state.filter != earlier.filter {
            state.wider_filter = None;
        }
        self.complete(&mut state);
        (state != earlier).then_some(state)
    }

    pub fn choose_dark(self, is_dark: bool) {
        browser::remember(THEME_KEY, &is_dark.print());
        self.chosen_dark.set(Some(is_dark));
        self.update(|state| state.dark = Some(is_dark));
    }

    pub fn tell(self, text: String) {
        self.notice.set(Some(Notice { lines: vec![text], is_error: true, is_about_files: false }));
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
        self.complete(&mut state);
        format!("#{}", state.to_link())
    }

    /// Adds what a link must say of the page, besides the user's choices.
    fn complete(self, state: &mut State) {
        let inputs = self.inputs.read_untracked();
        // A link with no filter would otherwise get the one that a large site opens with.
        state.is_whole = state.filter.is_empty() && !inputs.manifest.opening.is_empty();
        let has_rows =
            |source: &&DataSource| source.content.as_ref().is_ok_and(|it| !it.is_empty());
        state.own_files = Some(inputs.local_files().filter(has_rows).count()).filter(|&n| n > 0);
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

    /// Saves what `write` gives as a file.
    pub fn download(
        self,
        name: &str,
        media_type: &str,
        write: &dyn Fn(&mut Vec<u8>) -> io::Result<()>,
    ) {
        let mut bytes = Vec::new();
        let written = write(&mut bytes).map_err(|error| error.to_string().into());
        self.report_download(written.and_then(|()| browser::download(name, media_type, &bytes)));
    }

    /// Tells the user if a download could not be started.
    pub fn report_download(self, result: Result<(), wasm_bindgen::JsValue>) {
        if let Err(error) = result {
            self.tell(format!("The download could not be made: {error:?}"));
        }
    }
}
