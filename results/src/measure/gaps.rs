//! The gaps between a stream's chunks, in a space that does not grow with its length.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Distribution;

/// A bucket is the upper half of a 32-bit float of milliseconds, which is right to 0.4%.
const DROPPED_BITS: u32 = 16;

/// A histogram of the times between a stream's chunks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gaps(Vec<(u16, u32)>);

impl Gaps {
    /// Counts one gap.
    pub fn add(&mut self, gap: Duration) {
        self.add_many(gap.as_secs_f32() * 1e3, 1);
    }

    /// Counts several gaps of one length.
    pub fn add_many(&mut self, milliseconds: f32, count: u32) {
        let rounded = milliseconds.to_bits().saturating_add(1 << (DROPPED_BITS - 1));
        let bucket = (rounded >> DROPPED_BITS) as u16;
        match self.0.binary_search_by_key(&bucket, |&(bucket, _)| bucket) {
            Ok(at) => self.0[at].1 = self.0[at].1.saturating_add(count),
            Err(at) => self.0.insert(at, (bucket, count)),
        }
    }

    /// Lists each length in milliseconds, the shortest first, with the number of gaps that had it.
    pub fn counts(&self) -> impl Iterator<Item = (f32, u32)> {
        self.0.iter().map(|&(bucket, count)| (milliseconds(bucket), count))
    }

    /// Each stream comes with the number of streams that it stands for.
    pub(super) fn pool<'a>(streams: impl Iterator<Item = (&'a Self, f64)>) -> Distribution {
        let mut pooled = BTreeMap::<u16, f64>::new();
        for (gaps, weight) in streams {
            for &(bucket, count) in &gaps.0 {
                *pooled.entry(bucket).or_default() += f64::from(count) * weight;
            }
        }
        let sample = |(bucket, count)| (milliseconds(bucket).into(), count);
        Distribution::weighted(pooled.into_iter().map(sample))
    }
}

fn milliseconds(bucket: u16) -> f32 {
    f32::from_bits(u32::from(bucket) << DROPPED_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_gaps_take_little_room_and_keep_their_percentiles() {
        let mut gaps = Gaps::default();
        (0..1_000_000).for_each(|n| gaps.add(Duration::from_nanos(10_000_000 + n * 20)));
        assert!(gaps.counts().count() < 250);
        for (quantile, expected) in [(0.5, 20.0), (0.99, 29.8)] {
            let found = Gaps::pool([(&gaps, 1.0)].into_iter()).quantile(quantile).unwrap();
            assert!((found / expected - 1.0).abs() < 0.004, "{found}");
        }
    }
}
