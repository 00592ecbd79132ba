//! Decides when the default warm-up has made the load steady. Pure arithmetic: no clock, no HTTP.
//!
//! Streams that start together stay together: their prompts come in a bunch, once in every request's
//! time, and a window holds more or fewer bunches than its share. So each stream's first conversation
//! is cut short by a different amount, which spreads the streams evenly however long a request takes.

use std::time::Duration;

/// A warm-up that is not steady by then ends anyway, and its row gets a finding.
pub const LONGEST: Duration = Duration::from_secs(600);
/// So does one in which the server has been silent for this long.
pub const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A request that is still running when the load has turned over this often has hung, or is unusual.
const TURNOVERS_TO_GIVE_UP_ON_STRAGGLERS: u64 = 3;
/// The multiples of the golden ratio spread evenly, and keep step with nothing.
const GOLDEN_FRACTION: f64 = 0.618_033_988_749_895;

/// The requests that were sent while the load was still building up.
pub struct Ramp {
    /// When the last stream starts. Arrivals build up until a request ends, however long that takes.
    ends: Duration,
    is_open_loop: bool,
    has_any_ended: bool,
    running: u64,
    /// Streams that are still in their first conversation.
    opening_streams: u64,
    /// About as many requests as end while the load turns over once.
    turnover: u64,
    later_ended: u64,
}

impl Ramp {
    pub fn of_streams(streams: u32, turns: u32, ends: Duration) -> Self {
        Self {
            is_open_loop: false,
            opening_streams: streams.into(),
            turnover: u64::from(streams) * u64::from(turns),
            ..Self::of_arrivals(ends)
        }
    }

    pub fn of_arrivals(ends: Duration) -> Self {
        Self {
            ends,
            is_open_loop: true,
            has_any_ended: false,
            running: 0,
            opening_streams: 0,
            turnover: 0,
            later_ended: 0,
        }
    }

    /// Notes that a request is sent at this time. Returns whether it is part of the ramp.
    pub fn begin(&mut self, at: Duration) -> bool {
        let is_in_ramp = at < self.ends || (self.is_open_loop && !self.has_any_ended);
        self.running += u64::from(is_in_ramp);
        self.turnover = self.turnover.max(self.running);
        is_in_ramp
    }

    pub fn end(&mut self, was_in_ramp: bool, ends_opening: bool) {
        self.has_any_ended = true;
        self.running -= u64::from(was_in_ramp);
        self.later_ended += u64::from(!was_in_ramp);
        self.opening_streams -= u64::from(ends_opening);
    }

    /// Whether every request that is in flight began under the full load.
    pub fn is_over(&self, now: Duration) -> bool {
        let has_turned_over =
            self.later_ended >= TURNOVERS_TO_GIVE_UP_ON_STRAGGLERS * self.turnover;
        now >= self.ends
            && self.has_any_ended
            && (self.running + self.opening_streams == 0 || has_turned_over)
    }
}

/// What is left of a stream's first conversation, in turns.
#[derive(Clone, Copy)]
pub struct Opening(f64);

impl Opening {
    pub fn of_stream(index: u32, turns: u32) -> Self {
        Self(((f64::from(index) + 1.0) * GOLDEN_FRACTION).fract() * f64::from(turns))
    }

    /// The length to ask for in place of `output_tokens`, and what is left after that turn.
    pub fn next_turn(self, output_tokens: u32) -> (u32, Option<Self>) {
        let tokens = (f64::from(output_tokens) * self.0.min(1.0)).ceil() as u32;
        (tokens, (self.0 > 1.0).then_some(Self(self.0 - 1.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn first_conversations_end_evenly_through_a_whole_one() {
        let length = |index| {
            let (mut opening, mut total) = (Some(Opening::of_stream(index, 4)), 0);
            while let Some((tokens, rest)) = opening.map(|opening| opening.next_turn(100)) {
                (opening, total) = (rest, total + tokens);
            }
            total
        };
        let mut in_each_turn = [0; 4];
        (0..40).for_each(|index| in_each_turn[(length(index) as usize - 1) / 100] += 1);
        assert!(in_each_turn.iter().all(|count| (9..=11).contains(count)), "{in_each_turn:?}");
    }

    #[test]
    fn the_ramp_is_over_when_its_last_request_has_ended() {
        let mut ramp = Ramp::of_streams(2, 1, 5 * SECOND);
        assert!(ramp.begin(Duration::ZERO) && ramp.begin(2 * SECOND));
        ramp.end(true, true);
        assert!(!ramp.begin(9 * SECOND) && !ramp.is_over(20 * SECOND));
        ramp.end(true, true);
        assert!(ramp.is_over(20 * SECOND) && !ramp.is_over(4 * SECOND));
    }

    #[test]
    fn arrivals_build_up_until_the_first_request_ends() {
        let mut ramp = Ramp::of_arrivals(5 * SECOND);
        assert!(ramp.begin(Duration::ZERO) && ramp.begin(30 * SECOND));
        ramp.end(true, false);
        assert!(!ramp.begin(41 * SECOND) && !ramp.is_over(60 * SECOND));
        ramp.end(true, false);
        assert!(ramp.is_over(70 * SECOND));
    }

    #[test]
    fn one_request_that_hangs_does_not_hold_the_warmup() {
        let mut ramp = Ramp::of_streams(2, 1, SECOND);
        assert!(ramp.begin(Duration::ZERO) && ramp.begin(SECOND / 2));
        ramp.end(true, true);
        for _ in 0..6 {
            assert!(!ramp.is_over(9 * SECOND));
            ramp.end(false, false);
        }
        assert!(ramp.is_over(9 * SECOND));
    }
}
