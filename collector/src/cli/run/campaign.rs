//! `servescope run CAMPAIGN.toml`

use std::path::Path;

use anyhow::{Result, bail};

use super::interrupt;
use crate::campaign::{Campaign, Ending, LiveHost, Outcome, Output, Verdict};
use crate::cli::{Exit, report};
use crate::files::Existing;

pub async fn execute(path: &Path, output: Option<Output<'_>>, is_dry_run: bool) -> Result<Exit> {
    let events = report::campaign::events();
    let campaign = Campaign::read(path, &[], &events)?;
    let Some(output) = output.filter(|_| !is_dry_run) else {
        report::print(&report::campaign::estimate(&campaign.estimate(output, &events)?))?;
        return Ok(Exit::Done);
    };

    let outcome = campaign.run(output, &mut LiveHost::new(&events), interrupt, &events).await?;
    conclude(outcome, output, |jobs| {
        report::print(&report::campaign::results(&jobs))?;
        Ok(jobs.iter().all(|job| job.verdict == Verdict::Done))
    })
}

/// Says how a campaign ended. `print` shows its result, and returns whether that is a good answer.
pub fn conclude<T>(
    outcome: Outcome<T>,
    output: Output,
    print: impl FnOnce(T) -> Result<bool>,
) -> Result<Exit> {
    let Outcome { ending, keeps_old_file, has_saved } = outcome;
    let has_replaced = output.existing == Existing::Replace && !keeps_old_file;
    let again = match (has_replaced, output.is_again && has_saved) {
        (true, _) => "without --overwrite",
        (_, true) => "without --again",
        _ => "again",
    };
    match ending {
        Ending::CannotSave(error) => bail!(
            "{error:#}. The finished steps are kept: mend that, and run this {again} to go on"
        ),
        Ending::Interrupted => {
            report::note(format_args!(
                "\nInterrupted: any step in flight is dropped. Run this {again} to go on."
            ));
            Ok(Exit::Interrupted)
        }
        Ending::Finished(result) => {
            report::note("");
            let is_good = print(result)?;
            let name = output.path.display();
            if keeps_old_file {
                report::note(format_args!("No step was measured, so {name} was not replaced."));
            } else if !has_saved {
                report::note(format_args!(
                    "Nothing was measured, because {name} already has every step. To measure them anew and keep the earlier rows, add --again."
                ));
            } else {
                report::saved(output.path);
            }
            Ok(if is_good { Exit::Done } else { Exit::BadAnswer })
        }
    }
}
