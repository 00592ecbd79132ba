//! The figures of one measured load that the form is fitted to.

use super::form::Place;

/// Every figure is finite and above zero. Times are in milliseconds.
#[derive(Clone, Copy, Debug)]
pub struct Observed {
    pub place: Place,
    pub itl: Option<f64>,
    pub ttft: Option<f64>,
    pub throughput: Option<f64>,
    /// The slowest TTFT, if the run may have counted requests that all started at once. Those wait
    /// for each other's prompts, which tells what a prompt costs better than the median does.
    pub first_wave: Option<f64>,
}

impl Observed {
    /// The ITL, or else what the throughput implies.
    pub fn time_per_token(&self) -> Option<f64> {
        self.itl.or_else(|| Some(1000.0 * self.place.streams / self.throughput?))
    }

    /// How many of the requests were generating tokens, by Little's law.
    pub fn generating(&self) -> Option<f64> {
        let Place { streams, osl, .. } = self.place;
        match (self.itl?, self.ttft) {
            (itl, Some(ttft)) => Some(streams * osl * itl / (ttft + osl * itl)),
            (itl, None) => Some(self.throughput? * itl / 1000.0),
        }
    }
}
