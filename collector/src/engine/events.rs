//! What the engine has to tell while it works. It prints nothing: a front end words these events.

use std::sync::Arc;

use super::{monitor, probe};

/// Something that happened during a run, and that its user may want to know.
#[derive(Debug)]
pub enum Event {
    /// A file is being fetched from Hugging Face.
    Downloading { model: String, file_name: String },
    /// A probe or a trial request found something out about the server.
    Probe(probe::Notice),
    /// Some of the deployment's metrics or GPUs are not recorded.
    Monitor(monitor::Notice),
}

impl From<probe::Notice> for Event {
    fn from(notice: probe::Notice) -> Self {
        Self::Probe(notice)
    }
}

impl From<monitor::Notice> for Event {
    fn from(notice: monitor::Notice) -> Self {
        Self::Monitor(notice)
    }
}

/// Where events go. It is cheap to clone, and is passed to whatever has something to tell.
pub struct Events<E = Event>(Arc<dyn Fn(E) + Send + Sync>);

impl<E> Clone for Events<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<E: 'static> Events<E> {
    /// `sink` is called with each event as it happens.
    pub fn new(sink: impl Fn(E) + Send + Sync + 'static) -> Self {
        Self(Arc::new(sink))
    }

    /// Drops every event.
    #[cfg(test)]
    pub fn ignored() -> Self {
        Self::new(drop)
    }

    pub fn report(&self, event: impl Into<E>) {
        (self.0)(event.into());
    }
}
