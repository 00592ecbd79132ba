//! Runs a step on the simulator's batch with no clock and no sockets, for tests that take thousands.

use std::num::NonZeroU32;
use std::time::Duration;

use servescope_results::measure::{Outcome, RequestRecord, Sample, Window, summarize};
use servescope_results::{Field, Record};

use super::batch::{Batch, Sequence};
use super::{Capacity, Costs};
use crate::engine::load::Load;

/// A server, and the lengths of its requests.
#[derive(Clone, Copy, Debug)]
pub struct Offline {
    pub capacity: Capacity,
    pub costs: Costs,
    pub isl: u32,
    pub osl: u32,
    /// Each length varies by up to this share either way.
    pub spread: f64,
}

impl Offline {
    /// A server with costs, knees and lengths of all kinds. Padding, powers and pieces of prompts
    /// have no term in the model.
    pub fn varied(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut between = |low: f64, high: f64| low * (high / low).powf(random.f64());
        let (isl, osl) = (between(200.0, 3000.0) as u32, between(50.0, 200.0) as u32);
        let costs = Costs {
            pass_ms: between(4.0, 20.0),
            sequence_ms: between(0.05, 0.4),
            batch_power: between(0.8, 1.15),
            batch_step: NonZeroU32::new([1, 1, 8][seed as usize % 3]).unwrap(),
            prompt_token_us: between(5.0, 50.0),
            cached_token_us: between(0.001, 0.03),
            prompt_tokens_per_pass: NonZeroU32::new([2048, 8192][seed as usize % 2]).unwrap(),
        };
        let kv_cache_tokens =
            (seed % 4 == 1).then(|| (between(20.0, 50.0) * f64::from(isl + osl)) as u64);
        let max_num_seqs = [32, 64, 256, 48, 256][seed as usize % 5];
        let spread = [0.0, 0.2, 0.5][seed as usize / 2 % 3];
        Self { capacity: Capacity { max_num_seqs, kv_cache_tokens }, costs, isl, osl, spread }
    }

    /// Measures about this many requests after a warm-up, as `run` would.
    pub fn measure(&self, load: Load, requests: usize, seed: u64) -> Record {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut length =
            |mean: u32| (f64::from(mean) * (1.0 + self.spread * (2.0 * random.f64() - 1.0))) as u32;
        let (streams, mut due) = match load {
            Load::Rate { per_second, arrivals, .. } => {
                (0, Some(arrivals.due_times(per_second, seed).peekable()))
            }
            _ => (load.level() as usize, None),
        };
        let warmup = if streams > 0 { 2 * streams } else { requests / 5 };
        let mut batch = Batch::new(self.capacity, self.costs);
        let mut records: Vec<RequestRecord> = Vec::new();
        let (mut now, mut start, mut passes, mut finished) = (Duration::ZERO, None, 0, 0);
        while finished < warmup + requests {
            // Streams start one after another, over the time of one request.
            let started = streams.min(1 + passes * streams / self.osl as usize);
            let mut sent =
                vec![now; (started + finished).saturating_sub(records.len()) * streams.min(1)];
            if let Some(due) = &mut due {
                now = if batch.is_idle() { now.max(*due.peek().unwrap()) } else { now };
                sent.extend(std::iter::from_fn(|| due.next_if(|&time| time <= now)));
            }
            for sent in sent {
                let (prompt, output) = (length(self.isl), length(self.osl));
                batch.submit(Sequence::new(prompt, output, records.len()));
                let request = RequestRecord {
                    sent,
                    requested_output_tokens: output,
                    ..RequestRecord::default()
                };
                records.push(RequestRecord { prompt_tokens: Some(prompt), ..request });
            }
            now += batch.begin_pass();
            passes += 1;
            batch.end_pass(|&number| {
                let record = &mut records[number];
                record.first_token.get_or_insert(now);
                (record.last_token, record.ended) = (Some(now), now);
                record.chunks += 1;
                record.chunks_in_window += u32::from(start.is_some());
                if record.chunks == record.requested_output_tokens {
                    (record.outcome, record.output_tokens) =
                        (Outcome::Success, Some(record.chunks));
                    finished += 1;
                }
            });
            start = start.or((finished >= warmup).then_some(now));
        }
        records
            .iter_mut()
            .filter(|record| !record.succeeded())
            .for_each(|record| record.ended = now);
        let window = Window { start: start.unwrap(), end: now, sample: Sample::EndedInside };
        let mut row =
            summarize(&records, window).with(Field::Isl, self.isl).with(Field::Osl, self.osl);
        row.extend(load.columns().with(Field::MaxNumSeqs, self.capacity.max_num_seqs));
        row
    }
}
