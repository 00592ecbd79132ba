//! Which options a run needs, and which cannot go together. The command line hands these tables to
//! its parser, and a campaign calls [`check`].

use super::RunOption::{self, *};

/// The ways to say what the prompts are. A run has exactly one.
pub const PROMPT_SOURCES: &[RunOption] = &[Isl, Prompts, Trace, Mix];

/// Each option, and those that it cannot go with.
pub const CONFLICTS: &[(RunOption, &[RunOption])] = &[
    (Trace, &[Rate, Turns, UntilWithin]),
    (TraceUnit, &[Isl, Prompts, Mix]),
    (Column, &[Isl, Mix]),
    (Speed, &[Isl, Prompts, Mix]),
    (Mix, &[Osl, Turns, PrefixTokens, PrefixCount, Batch, Images, ImageSize]),
    (Requests, &[Duration]),
    (UntilWithin, &[Requests]),
    (NoMonitor, &[MetricsUrl, DcgmUrl, GpuIds]),
];

/// The first of each pair needs the second, unless another option rules the second out.
pub const REQUIREMENTS: &[(RunOption, RunOption)] =
    &[(PrefixCount, PrefixTokens), (Arrivals, Rate)];

/// Each list names the ways to say one thing that a run needs. A trace says both by itself.
pub const NEEDED_WITHOUT_TRACE: &[&[RunOption]] =
    &[&[Concurrency, Rate, Slo], &[Duration, Requests]];

/// Why some options do not make a run.
#[derive(Debug, PartialEq)]
pub enum Violation {
    /// The option cannot go with these others.
    Conflict(RunOption, Vec<RunOption>),
    /// One option of each list must be added.
    Missing(Vec<Vec<RunOption>>),
}

/// Whether [`CONFLICTS`] has this pair, in either order.
pub fn conflict(one: RunOption, other: RunOption) -> bool {
    CONFLICTS.iter().any(|&(option, excluded)| {
        (option == one && excluded.contains(&other)) || (option == other && excluded.contains(&one))
    })
}

/// Checks the options that were given, each named once. The first that has a conflict is blamed.
pub fn check(given: &[RunOption]) -> Result<(), Violation> {
    let is_source = |option| PROMPT_SOURCES.contains(&option);
    let rivals = |one: RunOption| {
        let is_rival = |&other: &RunOption| {
            conflict(one, other) || (one != other && is_source(one) && is_source(other))
        };
        Vec::from_iter(given.iter().copied().filter(is_rival))
    };
    if let Some(&option) = given.iter().find(|&&option| !rivals(option).is_empty()) {
        return Err(Violation::Conflict(option, rivals(option)));
    }

    let mut needed: Vec<&[RunOption]> = Vec::new();
    for (option, required) in REQUIREMENTS {
        if given.contains(option) && rivals(*required).is_empty() {
            needed.push(std::slice::from_ref(required));
        }
    }
    if !given.contains(&Trace) {
        needed.extend(NEEDED_WITHOUT_TRACE);
    }
    needed.push(PROMPT_SOURCES);
    needed.retain(|ways| !ways.iter().any(|way| given.contains(way)));
    if needed.is_empty() {
        return Ok(());
    }
    Err(Violation::Missing(needed.into_iter().map(<[_]>::to_vec).collect()))
}
