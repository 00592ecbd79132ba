//! The flags of `run` that split one load among machines.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use servescope_results::measure::merge::MOST_SHARDS;

use crate::engine::load::Shard;

/// A start further off than this is a mistake, such as milliseconds for seconds.
const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(clap::Args)]
#[command(next_help_heading = "Shards")]
pub struct ShardFlags {
    /// Make one part of the load: 0/4 to 3/4. `auto` takes both numbers from Slurm, and `auto/4`
    /// the first from Slurm or Kubernetes. {shard} in --out becomes the part's number
    #[arg(long, value_name = "INDEX/COUNT", requires = "start_at", value_parser = numbers)]
    #[arg(conflicts_with_all = ["slo", "until_within", "until_saturated"])]
    shard: Option<Numbers>,

    /// When every shard begins: seconds since 1970, or a time such as 2026-03-01T14:00:00Z
    #[arg(long, value_name = "UNIX_SECONDS", requires = "shard", value_parser = time)]
    start_at: Option<SystemTime>,
}

/// What is not given comes from the scheduler.
#[derive(Clone, Copy, Debug)]
struct Numbers {
    index: Option<u32>,
    count: Option<u32>,
}

impl ShardFlags {
    pub fn shard(&self) -> Result<Option<Shard>> {
        let Some((given, start_at)) = self.shard.zip(self.start_at) else { return Ok(None) };
        let scheduled = scheduled(|name| std::env::var(name).ok()?.trim().parse().ok());
        let index = given.index.or(scheduled.index).context(
            "--shard auto: neither Slurm nor Kubernetes has numbered this process. Start it with \
             srun or in an Indexed Job, or write the numbers: --shard 0/4",
        )?;
        let count = given.count.or(scheduled.count).context(
            "--shard auto: the scheduler doesn't tell how many shards there are. Write --shard auto/4",
        )?;
        ensure!(index < count, "--shard: there is no shard {index} of {count}. They count from 0");
        ensure!(count <= MOST_SHARDS, "--shard: at most {MOST_SHARDS} shards can be merged");
        ensure!(
            start_at < SystemTime::now() + LONGEST_WAIT,
            "--start-at is over a week away. Give it in seconds: $(( $(date +%s) + 60 ))"
        );
        Ok(Some(Shard { index, count, start_at }))
    }
}

fn scheduled(variable: impl Fn(&str) -> Option<u32>) -> Numbers {
    if let Some(index) = variable("JOB_COMPLETION_INDEX") {
        return Numbers { index: Some(index), count: None };
    }
    let tasks = variable("SLURM_STEP_NUM_TASKS").or(variable("SLURM_NTASKS"));
    match variable("SLURM_ARRAY_TASK_ID") {
        // An array of jobs with several tasks each is an array of whole runs.
        Some(id) if tasks <= Some(1) => Numbers {
            index: (id.checked_sub(variable("SLURM_ARRAY_TASK_MIN").unwrap_or(0))).and_then(
                |offset| offset.checked_div(variable("SLURM_ARRAY_TASK_STEP").unwrap_or(1)),
            ),
            count: variable("SLURM_ARRAY_TASK_COUNT"),
        },
        _ => Numbers { index: variable("SLURM_PROCID"), count: tasks },
    }
}

fn numbers(text: &str) -> Result<Numbers, &'static str> {
    let parse = || match text.split_once('/') {
        None => (text == "auto").then_some(Numbers { index: None, count: None }),
        Some((index, count)) => {
            let index = if index == "auto" { None } else { Some(index.parse().ok()?) };
            Some(Numbers { index, count: Some(count.parse().ok()?) })
        }
    };
    parse().ok_or("write 0/4, auto/4 or auto")
}

fn time(text: &str) -> Result<SystemTime, &'static str> {
    let parsed = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)
            .ok()
            .and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since)),
        Err(_) => humantime::parse_rfc3339(text).ok(),
    };
    parsed.ok_or("write seconds since 1970, or a time such as 2026-03-01T14:00:00Z")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_scheduler_numbers_its_shards() {
        let array = [
            ("SLURM_ARRAY_TASK_ID", 3),
            ("SLURM_ARRAY_TASK_MIN", 1),
            ("SLURM_ARRAY_TASK_COUNT", 4),
            ("SLURM_PROCID", 0),
        ];
        for (variables, expected) in [
            (&[("JOB_COMPLETION_INDEX", 2)][..], (Some(2), None)),
            (
                &[("SLURM_PROCID", 1), ("SLURM_NTASKS", 8), ("SLURM_STEP_NUM_TASKS", 4)],
                (Some(1), Some(4)),
            ),
            (&array, (Some(2), Some(4))),
            (&[], (None, None)),
        ] {
            let found =
                scheduled(|name| Some(variables.iter().find(|(known, _)| *known == name)?.1));
            assert_eq!((found.index, found.count), expected);
        }
    }
}
