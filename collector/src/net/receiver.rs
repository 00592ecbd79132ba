//! What a reader of responses tells the client, and what it gets from it.

use servescope_results::measure::Failure;
use tokio::time::Instant;

use super::Head;

/// Takes a response as it arrives.
pub trait Receiver {
    fn head(&mut self, head: Head);
    fn body(&mut self, bytes: &[u8], arrived: Instant) -> Result<Progress, Failure>;
    /// When to give up. It may move later as the response makes progress.
    fn deadline(&self) -> Instant;
    /// The request is being sent again, because its connection was already closed.
    fn resending(&mut self) {}
    /// Turning false ends a batch as soon as the task is woken.
    fn may_batch(&self) -> bool {
        false
    }
    /// Asked whenever all that has come is read, if the connection can batch.
    fn next_batch(&mut self) -> Option<Batch> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    NeedsMore,
    Finished,
}

/// Lets bytes gather unread until there are this many, or until this time. All of them then carry
/// the arrival time of the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Batch {
    pub bytes: usize,
    pub until: Instant,
}
