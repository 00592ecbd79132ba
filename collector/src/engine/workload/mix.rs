//! A workload whose conversations are of several classes, each a workload of its own.

use std::sync::Arc;

use servescope_results::model::limit::Limit;

use super::Workload;
use crate::digest;

/// The multiples of this spread evenly, so that even a short step has each class's share. It is not
/// the golden ratio, which chooses the requests that are timed in full.
const STRIDE: f64 = std::f64::consts::SQRT_2 - 1.0;

pub struct Mix {
    pub file_name: String,
    pub classes: Vec<Class>,
}

pub struct Class {
    pub name: Arc<str>,
    /// Its part of the requests. The shares of a mix add up to 1.
    pub share: f64,
    /// The model or adapter that it asks, if that is not the run's.
    pub model: Option<String>,
    pub limits: Vec<Limit>,
    pub workload: Workload,
}

impl Mix {
    /// The file's name and a hash of what it sends, so that only like is compared with like.
    pub fn name(&self) -> String {
        let describe = |class: &Class| {
            let model = class.model.as_deref().unwrap_or_default();
            format!("{}\0{:.6}\0{model}\0{}\0", class.name, class.share, class.workload.name())
        };
        let mut parts = Vec::from_iter(self.classes.iter().map(describe));
        parts.sort();
        format!("{} #{:.6}", self.file_name, digest::of(parts.concat().as_bytes()))
    }

    /// The place of the class that this conversation is of. `offset` is from 0 to 1.
    pub fn class_of(&self, conversation: u64, offset: f64) -> usize {
        // A class of long conversations begins fewer of them.
        let weights = || self.classes.iter().map(|class| class.share / class.workload.mean_turns());
        let mut left = (offset + conversation as f64 * STRIDE).fract() * weights().sum::<f64>();
        let is_reached = |weight| {
            left -= weight;
            left < 0.0
        };
        weights().position(is_reached).unwrap_or(self.classes.len() - 1)
    }
}
