//! Keeps the output of a job up with the state and the data.

use leptos::prelude::*;
use servescope_results::RowId;
use servescope_views::jobs::{self, Job, Order};
use servescope_views::shared::Shared;

use super::Session;
use crate::data::Data;
use crate::worker;

/// A job, and what it is to be run on.
#[derive(Clone, PartialEq)]
struct Asked {
    order: Order,
    is_for_worker: bool,
    data: Shared<Data>,
    rows: Shared<Vec<RowId>>,
}

/// A job with its packed output.
type Done = Option<Shared<(Asked, Vec<u8>)>>;

/// The newest output of a job. While the worker is at the next one, the page is marked as behind.
pub struct Reply<T: Send + Sync + 'static> {
    done: Memo<Done>,
    /// There is none until the job has run once.
    pub output: Memo<Option<Shared<T>>>,
}

impl<T: Send + Sync> Clone for Reply<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Copy for Reply<T> {}

impl Session {
    /// Runs a job on the filtered rows, and again whenever either changes.
    pub fn ask<J: Job>(self, job: impl Fn() -> J + Send + Sync + 'static) -> Reply<J::Output> {
        let done = self.keep_running(Box::new(move || {
            let job = job();
            (Order::of(&job), job.most_rows_on_page())
        }));
        let output = Memo::new(move |_| Some(Shared::new(jobs::unpack(&done.get()?.1))));
        Reply { done, output }
    }

    /// Compiled once for all jobs, which shortens the download.
    fn keep_running(self, job: Box<dyn Fn() -> (Order, usize) + Send + Sync>) -> Memo<Done> {
        let asked = Memo::new(move |_| {
            let ((order, most_rows), data, rows) = (job(), self.data.get(), self.rows.get());
            Asked { order, is_for_worker: rows.len() > most_rows, data, rows }
        });
        let from_worker: RwSignal<Done> = RwSignal::new(None);
        let done = Memo::new(move |earlier: Option<&Done>| {
            let asked = asked.get();
            if asked.is_for_worker {
                from_worker.get().filter(|done| done.0 == asked).or(earlier.cloned().flatten())
            } else {
                let output = asked.order.run(&asked.data, &asked.rows);
                Some(Shared::new((asked, output)))
            }
        });
        Effect::new(move || {
            let wanted = asked.get();
            if done.get().is_some_and(|done| done.0 == wanted) {
                return;
            }
            self.jobs_waiting.update(|count| *count += 1);
            on_cleanup(move || self.jobs_waiting.update(|count| *count -= 1));
            leptos::task::spawn_local(async move {
                // The view may be gone by then.
                let is_wanted = || asked.try_get_untracked().as_ref() == Some(&wanted);
                let output = worker::run(&wanted.order, &wanted.data, &wanted.rows, &is_wanted);
                if let Some(output) = output.await.filter(|_| is_wanted()) {
                    from_worker.set(Some(Shared::new((wanted, output))));
                }
            });
        });
        done
    }
}

impl<T: Send + Sync> Reply<T> {
    /// Builds `content` once there is an output, and holds its place until then.
    ///
    /// An output names rows by their place in the data that it came from, which may have been
    /// replaced since. So within `content`, the session's data and rows are those of the output.
    pub fn show(self, content: impl Fn(Output<T>) -> AnyView + Send + Sync + 'static) -> AnyView {
        within(self.done, Box::new(move || content(Output(self.output))))
    }

    /// Like [`Self::show`], for content that is built anew for each output.
    pub fn draw(
        self,
        content: impl Fn(&Data, &T) -> AnyView + Copy + Send + Sync + 'static,
    ) -> AnyView {
        self.show(move |output| {
            let data = Session::current().data;
            (move || {
                let (data, output) = (data.get(), output.get());
                untrack(|| content(&data, &output))
            })
            .into_any()
        })
    }
}

/// The newest output of a job that has run.
pub struct Output<T: Send + Sync + 'static>(Memo<Option<Shared<T>>>);

impl<T: Send + Sync> Output<T> {
    pub fn get(self) -> Shared<T> {
        self.0.get().expect("an output is only ever replaced")
    }
}

impl<T: Send + Sync> Clone for Output<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Copy for Output<T> {}

fn within(done: Memo<Done>, content: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
    let (session, has_run) = (Session::current(), Memo::new(move |_| done.read().is_some()));
    let shown = move || {
        if !has_run.get() {
            return view! { <div class="pending" aria-busy="true"></div> }.into_any();
        }
        let done = move || done.get().expect("an output is only ever replaced");
        let data = Memo::new(move |_| done().0.data.clone());
        let rows = Memo::new(move |_| done().0.rows.clone());
        provide_context(Session { data, rows, ..session });
        untrack(&content)
    };
    shown.into_any()
}
