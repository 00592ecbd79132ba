//! Keeps the loaded files in step with the filter, and with a site that is still growing.

use leptos::prelude::*;
use leptos::task::spawn_local;
use servescope_results::Filter;
use servescope_results::dataset::manifest::Manifest;
use servescope_views::shared::Shared;

use super::Session;
use crate::browser;
use crate::data::{Data, Inputs, rows_in, site};

const ASK_EVERY_MS: i32 = 500;
/// Every answer takes longer with more rows loaded, so beyond this many unneeded ones are put aside.
const MOST_SPARE_ROWS: usize = 100_000;
/// With more rows needed than this, preparing them anew would take longer than it saves.
const MOST_ROWS_TO_PREPARE_ANEW: usize = 50_000;

impl Session {
    /// Fetches the files that each new filter needs.
    pub(super) fn follow_filter(self, filter: Memo<Filter>) {
        Effect::new(move || {
            let (filter, inputs) = (filter.get(), self.inputs.read_untracked());
            let manifest = inputs.manifest.clone();
            let needed: usize = inputs.needed(&manifest, &filter).into_iter().map(rows_in).sum();
            let loaded =
                manifest.sources.iter().map(rows_in).sum::<usize>() - inputs.rows_elsewhere();
            let has_too_many =
                loaded > needed + MOST_SPARE_ROWS && needed <= MOST_ROWS_TO_PREPARE_ANEW;
            if !self.is_covered.get() || has_too_many {
                spawn_local(async move { self.load(manifest, filter).await.unwrap_or_default() });
            }
        });
    }

    /// Fetches the list again, and the files that failed.
    pub fn load_again(self) {
        spawn_local(async move {
            let filter = self.state.read_untracked().filter.clone();
            match site::fetch_list().await.and_then(|bytes| site::read_list(&bytes)) {
                Ok(list) => {
                    let known = self.inputs.read_untracked().manifest.clone();
                    self.load(if list == *known { known } else { Shared::new(list) }, filter).await;
                }
                Err(reason) => self.tell(format!("The site cannot be reached: {reason}.")),
            }
        });
    }

    /// Asks `servescope view` for news, for as long as the page is open.
    pub(super) async fn follow_site(self) {
        let mut shown = Vec::new();
        loop {
            browser::sleep(ASK_EVERY_MS).await;
            let list = site::fetch_list().await;
            if self.is_cut_off.get_untracked() != list.is_err() {
                self.is_cut_off.set(list.is_err());
            }
            let Some(bytes) = list.ok().filter(|bytes| *bytes != shown) else { continue };
            let Ok(manifest) = site::read_list(&bytes) else { continue };
            let is_known = manifest == *self.inputs.read_untracked().manifest;
            let filter = self.state.read_untracked().filter.clone();
            if is_known || self.load(Shared::new(manifest), filter).await.is_some() {
                shown = bytes;
            }
        }
    }

    /// Loads what the filter needs of this list. Nothing comes of it if the filter or the list has
    /// changed meanwhile.
    async fn load(self, manifest: Shared<Manifest>, filter: Filter) -> Option<()> {
        let (needed, earlier) = self
            .inputs
            .with_untracked(|inputs| (inputs.needed(&manifest, &filter), inputs.manifest.clone()));
        let is_wanted = || {
            self.state.read_untracked().filter == filter
                && self.inputs.read_untracked().manifest == earlier
        };
        let goes_on = |fetched| {
            self.progress.set((fetched, needed.len()));
            is_wanted()
        };
        let sources = site::fetch_sources(&needed, &goes_on).await.filter(|_| is_wanted())?;
        // A growing site may have replaced a file since it listed it. Its next list will say.
        if manifest != earlier && sources.iter().any(|source| source.content.is_err()) {
            return None;
        }
        let replace =
            |inputs: &mut Inputs| inputs.replace_published(manifest.clone(), sources.clone());
        self.change_inputs(replace, is_wanted).await.then_some(())
    }

    /// Makes the change once its data is prepared, and returns whether it was still wanted then.
    /// If another change came first, it starts again from that.
    pub(super) async fn change_inputs(
        self,
        mut change: impl FnMut(&mut Inputs),
        is_wanted: impl Fn() -> bool,
    ) -> bool {
        while is_wanted() {
            let (mut inputs, earlier) =
                (self.inputs.get_untracked(), self.prepared.get_untracked());
            change(&mut inputs);
            let data = Data::in_steps(&inputs).await;
            if self.prepared.get_untracked() == earlier && is_wanted() {
                self.inputs.set(inputs);
                self.prepared.set(Shared::new(data));
                return true;
            }
        }
        false
    }
}
