//! Spends few steps on finding the best load, and the best of several deployments.
//!
//! Like a [search](crate::analysis::plan::search), a tuning keeps no state of its own. The steps so
//! far decide the next, so it resumes wherever it stopped. The model only chooses what to measure:
//! every verdict rests on measurements.

mod candidate;
mod guess;

pub use candidate::Candidate;
pub use guess::next_load;

use crate::analysis::faults;
use crate::dataset::Dataset;
use crate::dataset::config::Config;
use crate::model::schema::Field;
use crate::model::table::{Column, Table};

/// A deployment is dropped once it cannot beat the best by this factor.
const TOLERANCE: f64 = 1.025;
/// A rival is measured where it would beat the best by this factor. That is less than the tolerance,
/// so that a miss there drops it in spite of noise.
const CHALLENGE: f64 = 1.012;
/// Each deployment is first measured only until it is known this well, as a later one may be far
/// better.
const FIRST_LOOK: f64 = 1.2;
/// The winner's load is measured at least this often, because the best of many steps is partly luck.
const LEAST_RUNS_OF_WINNER: usize = 2;

/// The deployments that compete under one workload.
#[derive(Debug)]
pub struct Tuning(pub Vec<Candidate>);

/// What became of a deployment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It gives the most output per GPU within the limits.
    Winner,
    /// It is within a few percent of the winner.
    Tie,
    /// It was dropped, because it could not beat the winner.
    Behind,
    /// No load is within the limits.
    Outside,
    /// It could not be measured.
    Failed,
    /// Its answers are degenerate, or far worse than another's.
    BrokenAnswers,
}

impl Tuning {
    /// Returns the place of the best candidate so far, if any is within the limits.
    pub fn leader(&self) -> Option<usize> {
        let broken = self.broken_answers();
        let merit = |at: usize| {
            let candidate = Some(&self.0[at]).filter(|_| !broken[at])?;
            let is_confirmed = self.is_confirmed(at);
            let score = candidate.score().filter(|_| is_confirmed || !candidate.has_failed)?;
            // Otherwise equals would take turns in being confirmed.
            Some((at, score * if is_confirmed { TOLERANCE } else { 1.0 }))
        };
        (0..self.0.len())
            .rev()
            .filter_map(merit)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(at, _)| at)
    }

    /// For each candidate, whether its answers rule it out.
    fn broken_answers(&self) -> Vec<bool> {
        if !self.0.iter().any(|candidate| candidate.steps.has_scores()) {
            return vec![false; self.0.len()];
        }
        let tables =
            Vec::from_iter(self.0.iter().map(|candidate| candidate.steps.stored().clone()));
        let (all, mut end) = (Dataset::new(Table::concat(&tables), Config::default()), 0);
        let of = |candidate: &Candidate| {
            let rows = Vec::from_iter((end..).take(candidate.steps.len()));
            end += rows.len() as u32;
            faults::ruled_out(&all, &rows, &candidate.search.limits).is_some()
        };
        self.0.iter().map(of).collect()
    }

    fn is_confirmed(&self, at: usize) -> bool {
        self.0[at].best_steps().len() >= self.0[at].search.repeats.max(LEAST_RUNS_OF_WINNER)
    }

    fn best_score(&self) -> Option<f64> {
        self.0[self.leader()?].score()
    }

    /// Returns the candidate to measure next, or `None` when the winner is confirmed or there is
    /// none. The one whose server is `running` is preferred, because a start takes minutes.
    pub fn next_candidate(&self, running: Option<usize>) -> Option<usize> {
        let (best, bounds) =
            (self.best_score().unwrap_or(0.0), Vec::from_iter(self.0.iter().map(Candidate::bound)));
        let broken = self.broken_answers();
        let open = |margin: f64| {
            let is_open = |&at: &usize| !broken[at] && bounds[at] > best * margin;
            running.into_iter().chain(0..bounds.len()).find(is_open)
        };
        open(FIRST_LOOK)
            .or_else(|| open(TOLERANCE))
            .or_else(|| self.leader().filter(|&at| !self.is_confirmed(at)))
    }

    /// Returns the load at which to measure the [next candidate](Self::next_candidate).
    pub fn next_load(&self, at: usize) -> f64 {
        let (candidate, best) = (&self.0[at], self.best_score());
        let is_settled = best.is_some_and(|best| candidate.bound() <= best * TOLERANCE);
        let to_beat = best.map(|best| best * CHALLENGE);
        match candidate.best() {
            _ if candidate.steps.is_empty() => self.first_load(candidate, to_beat),
            Some(row) if is_settled => candidate.load(row),
            _ => candidate.next_load(to_beat),
        }
    }

    /// Takes a new deployment to behave as the leader does, and measures it where it would beat the
    /// leader. If that was held back by its own cap alone, the other steps so far tell how much
    /// higher to go.
    fn first_load(&self, candidate: &Candidate, to_beat: Option<f64>) -> f64 {
        let (search, highest) = (&candidate.search, candidate.highest_load());
        let middle = (search.rungs.iter().copied().fold(highest, f64::min) * highest).sqrt();
        // A server that serves its whole batch within the limits is settled in one step.
        let is_capped = candidate.most_streams == Some(highest);
        let unguided = if is_capped { highest.min(middle * 8.0) } else { middle };

        let leader =
            self.leader().map(|at| &self.0[at]).filter(|leader| leader.search.load == search.load);
        let learnt = leader.zip(to_beat).and_then(|(leader, score)| {
            let above_leader = search.step_up(leader.load(leader.best()?));
            let needed = leader.load_for(score)?.max(above_leader);
            let has_missed = guess::gap(search, &leader.steps).1.is_some();
            let expected = if has_missed {
                needed
            } else {
                self.shared_guess(leader).unwrap_or(f64::INFINITY)
            };
            Some(expected.clamp(needed, needed * 4.0) * candidate.size() / leader.size())
        });
        search.rounded_down(learnt.unwrap_or(unguided).min(highest)).max(search.lowest_load())
    }

    /// Where the limits bind, by one model of all the deployments of the leader's size.
    fn shared_guess(&self, leader: &Candidate) -> Option<f64> {
        // A step that queued for its own server's cap says nothing about another cap.
        let uncapped = |other: &Candidate| {
            let rows = other
                .steps
                .table()
                .row_ids()
                .filter(|&row| other.load(row) <= other.highest_load());
            other.steps.stored().take(&Vec::from_iter(rows))
        };
        let alike = self.0.iter().filter(|other| other.size() == leader.size());
        let mut pooled = Table::concat(&Vec::from_iter(alike.map(uncapped)));
        pooled.set(Field::MaxNumSeqs, Column::Empty);
        guess::binding_load(&leader.search, &Dataset::new(pooled, Config::default()))
    }

    /// Says what became of a candidate, once there is no next one.
    pub fn fate(&self, at: usize) -> Fate {
        let (candidate, best) = (&self.0[at], self.best_score().unwrap_or(0.0));
        match candidate.score() {
            _ if self.leader() == Some(at) => Fate::Winner,
            _ if self.broken_answers()[at] => Fate::BrokenAnswers,
            _ if candidate.has_failed => Fate::Failed,
            Some(score) if score * TOLERANCE >= best => Fate::Tie,
            None if candidate.bound() == 0.0 => Fate::Outside,
            _ => Fate::Behind,
        }
    }
}
