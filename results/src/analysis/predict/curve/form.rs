//! How a batching server's latencies follow from its costs. docs/prediction.md has the equations.

use std::ops::{Index, IndexMut};

/// A load and a workload.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// The requests in flight.
    pub streams: f64,
    pub isl: f64,
    pub osl: f64,
}

impl Place {
    /// The tokens that a request holds in the KV cache, on average over its life.
    pub fn context(self) -> f64 {
        self.isl + self.osl / 2.0
    }

    pub fn tokens_in_flight(self) -> f64 {
        self.streams * self.context()
    }

    /// How unlike two workloads are. Doubling one length makes 0.69.
    pub fn workload_distance(self, other: Self) -> f64 {
        (self.isl / other.isl).ln().hypot((self.osl / other.osl).ln())
    }
}

/// One of the numbers that describe a server. All are positive, and times are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    /// A decode pass, however small the batch.
    Pass,
    /// What the batch adds to a pass, times its size to the power of `BatchPower`.
    Batch,
    BatchPower,
    /// What each token in the KV cache adds to a pass.
    CachedToken,
    PromptToken,
    /// The prompt length at which attention doubles the cost of a prompt token.
    LongPrompt,
    /// The share of other requests' prefills that interrupts a stream.
    Interruption,
    /// What a first token takes besides its prefill and its passes.
    Overhead,
    /// The passes that a request waits through for its first token.
    FirstPasses,
    /// The prefills that it waits for, times the other requests to the power of `CrowdingPower`.
    Crowding,
    CrowdingPower,
    /// Measured throughput as a share of what Little's law gives.
    Efficiency,
    /// The prefills of each other stream that throughput pays for and median latencies miss.
    Ramp,
    /// The prefills of each other stream that the slowest request of a first wave waits for.
    Wave,
    /// The most requests that run at once.
    MostStreams,
    /// The size of the KV cache.
    MostTokens,
}

pub const COSTS: usize = Cost::MostTokens as usize + 1;
/// The costs before this one change the figures smoothly. The rest make knees.
pub const SMOOTH_COSTS: usize = Cost::MostStreams as usize;
/// Stands for a limit that no load reaches.
pub const UNLIMITED: f64 = 1e15;

/// A value for each [`Cost`].
#[derive(Clone, Copy, Debug)]
pub struct Costs(pub [f64; COSTS]);

impl Index<Cost> for Costs {
    type Output = f64;

    fn index(&self, cost: Cost) -> &f64 {
        &self.0[cost as usize]
    }
}

impl IndexMut<Cost> for Costs {
    fn index_mut(&mut self, cost: Cost) -> &mut f64 {
        &mut self.0[cost as usize]
    }
}

/// What the form gives at one place.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    pub itl: f64,
    pub ttft: f64,
    /// The part of the TTFT that is spent waiting for a place in the batch.
    pub queue: f64,
    /// In output tokens per second.
    pub throughput: f64,
    /// The slowest TTFT if all streams start at once.
    pub first_wave: f64,
    /// The time that one prompt adds to the server's work.
    pub prefill: f64,
}

impl Costs {
    pub fn at(&self, place: Place) -> Figures {
        use Cost::*;
        let Place { streams, isl, osl } = place;
        let room = self[MostStreams].min(self[MostTokens] / place.context()).max(1.0);
        let running = streams.min(room);
        let others = (running - 1.0).max(0.0);

        let prefill = self[PromptToken] * isl * (1.0 + isl / self[LongPrompt]);
        let pass = self[Pass]
            + self[Batch] * running.powf(self[BatchPower])
            + self[CachedToken] * running * place.context();
        let itl = pass + self[Interruption] * others * prefill / osl;
        let crowd = self[Crowding] * others.powf(self[CrowdingPower]);
        let first_token = self[Overhead] + prefill * (1.0 + crowd) + self[FirstPasses] * pass;
        let service = first_token + (osl - 1.0) * itl;
        let queue = (streams / running - 1.0) * service;
        let cycle = queue + service + self[Ramp] * others * prefill;
        Figures {
            itl,
            ttft: first_token + queue,
            throughput: self[Efficiency] * 1000.0 * streams * osl / cycle,
            first_wave: first_token + queue + self[Wave] * others * prefill,
            queue,
            prefill,
        }
    }

    /// The costs with the one in this place times `factor`.
    pub fn scaled(mut self, place: usize, factor: f64) -> Self {
        self.0[place] *= factor;
        self
    }
}

impl Figures {
    /// The time of a whole request.
    pub fn latency(self, place: Place) -> f64 {
        self.ttft + (place.osl - 1.0) * self.itl
    }
}
