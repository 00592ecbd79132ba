//! One machine's part of a load. Shards never talk: each works out its part from the same numbers.

use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use servescope_results::{Field, Record};
use twox_hash::XxHash64;

use super::{Extent, Length, Load, Schedule};

/// Between two steps, for the server to fall idle and for each shard to save its row.
pub const PAUSE: Duration = Duration::from_secs(3);
/// A timer's usual lateness is not worth shortening a step for.
const ON_TIME: Duration = Duration::from_millis(50);

/// Part `index` of `count`, counted from 0. All parts begin at `start_at`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
    pub start_at: SystemTime,
}

impl Shard {
    /// When the step at this position, from 1, begins.
    pub fn begins(self, position: u32, extent: Extent) -> SystemTime {
        let length = extent.time().unwrap_or_default() + PAUSE;
        self.start_at + length * (position - 1)
    }

    /// A small load keeps fewer shards busy than there are.
    pub fn share(self, load: Load, extent: Extent) -> Share {
        let requests = match extent.length {
            Length::Requests(requests) => Some(requests),
            Length::Time(_) => None,
        };
        let count =
            [load.most_at_once(), requests].into_iter().flatten().fold(self.count, u32::min);
        Share { index: self.index, count }
    }

    /// A seed that is the same in every shard of a run, and new for every run.
    pub fn shared_seed(self) -> u32 {
        let since_epoch = self.start_at.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        XxHash64::oneshot(0, &since_epoch.as_millis().to_le_bytes()) as u32
    }

    /// Refuses steps whose beginnings the shards could not all work out beforehand.
    pub fn check_plan(self, schedule: &Schedule, extent: Extent) -> Result<()> {
        let Schedule::List { loads, .. } = schedule else { return Ok(()) };
        let Some(time) = extent.time() else {
            ensure!(
                loads.len() == 1,
                "--shard: a count of requests or a trace ends at no known time, so the shards could not \
             begin a second step together. Use --duration, or one load"
            );
            return Ok(());
        };
        let end = self.begins(loads.len() as u32, extent) + time;
        ensure!(
            SystemTime::now() < end,
            "--start-at is so long ago that the run would be over. Give a time to come"
        );
        Ok(())
    }

    pub fn columns(self) -> Record {
        Record::default().with(Field::Shard, self.index).with(Field::Shards, self.count)
    }
}

/// What is left of a timed step for a shard that is late, so that it still ends with the others.
pub fn rest_of(extent: Extent, late: Duration) -> Option<Extent> {
    match extent.length {
        Length::Time(length) if late > ON_TIME => {
            let length = length.checked_sub(late.saturating_sub(extent.warmup))?;
            let warmup = extent.warmup.saturating_sub(late);
            Some(Extent { warmup, length: Length::Time(length), ..extent })
        }
        _ => Some(extent),
    }
}

/// Every `count`-th stream, arrival and prompt of the whole load, from `index` on.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    index: u32,
    count: u32,
}

impl Share {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn is_idle(self) -> bool {
        self.index >= self.count
    }

    pub fn of(self, total: u32) -> u32 {
        if self.is_idle() { 0 } else { total.saturating_sub(self.index).div_ceil(self.count) }
    }

    /// In proportion to its streams, so that all shards end together.
    pub fn of_requests(self, requests: u32, load: Load) -> u32 {
        match load {
            Load::Streams(streams) => {
                requests / streams * self.of(streams) + self.of(requests % streams)
            }
            Load::Rate { .. } => self.of(requests),
            // A trace ends by itself, and its warm-up need not be shared evenly.
            Load::Trace { .. } => requests,
        }
    }

    pub fn pick<T>(self, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        all.skip(self.index as usize).step_by(self.count as usize)
    }

    /// The number in the whole load of this shard's request.
    pub fn number(self, in_shard: u64) -> u64 {
        in_shard * u64::from(self.count) + u64::from(self.index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const EXTENT: Extent = Extent {
        warmup: SECOND,
        warms_until_steady: false,
        length: Length::Time(Duration::from_secs(4)),
        precision: None,
    };

    #[test]
    fn the_shares_make_up_the_whole_load_however_small() {
        for (streams, expected) in [(10, [3, 3, 2, 2]), (2, [1, 1, 0, 0])] {
            let shard = |index| Shard { index, count: 4, start_at: SystemTime::UNIX_EPOCH };
            let shares =
                [0, 1, 2, 3].map(|index| shard(index).share(Load::Streams(streams), EXTENT));
            assert_eq!(shares.map(|share| share.of(streams)), expected);
        }
    }

    #[test]
    fn every_stream_gets_as_many_requests_whichever_shard_it_is_on() {
        let requests = |index| Share { index, count: 4 }.of_requests(62, Load::Streams(6));
        assert_eq!([0, 1, 2, 3].map(requests), [21, 21, 10, 10]);
    }

    #[test]
    fn a_late_shard_gives_up_its_warmup_first_and_ends_on_time() {
        let rest =
            |late| rest_of(EXTENT, late).map(|extent| (extent.warmup, extent.time().unwrap()));
        assert_eq!(rest(SECOND / 2), Some((SECOND / 2, SECOND * 9 / 2)));
        assert_eq!(rest(SECOND * 3), Some((Duration::ZERO, SECOND * 2)));
        assert_eq!(rest(SECOND * 6), None);
    }
}
