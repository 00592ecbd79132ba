//! `servescope run CAMPAIGN.toml`

mod document;
mod edits;
mod flags;
pub mod launch;
mod launch_keys;
mod limits;
mod listing;
mod matrix;
mod plan;
mod progress;
mod runner;

use std::fs::{self, File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use servescope_results::{Field, Table};
use tokio::signal::ctrl_c;

use crate::cli::Exit;
use crate::cli::arguments::ResultOutput;
use crate::cli::report;
use crate::files::{self, Existing, ResultFile, records};
use edits::Edits;
use progress::Progress;
use runner::Runner;

pub async fn execute(path: &Path, output: Option<&ResultOutput>, is_dry_run: bool) -> Result<Exit> {
    let deployments = plan::read(path)?;
    // A launch command may name the result file, but no input of a campaign is an Arrow file.
    if let Some(output) = output.filter(|output| !files::holds_arrow(&output.out)) {
        let inputs = deployments.iter().flat_map(plan::Deployment::input_files);
        files::check_not_input(&output.out, inputs.chain([path.to_owned()]))?;
    }
    let edits = Edits::new(
        &deployments,
        output.is_some_and(|output| output.existing() == Existing::Append),
    );
    let read_progress = || {
        let stored = output.map_or(Ok(Table::default()), stored_rows)?;
        edits.warning(&stored).into_iter().for_each(report::warning);
        let (rows, has_changed) = edits.apply(&stored);
        anyhow::Ok((Progress(rows), has_changed))
    };
    let Some(output) = output.filter(|_| !is_dry_run) else {
        let (steps, cost) = listing::steps(&deployments, &read_progress()?.0);
        report::print(&format!("{steps}\n{}", cost.describe()))?;
        return Ok(Exit::Done);
    };

    let replaces_a_file = output.existing() == Existing::Replace && output.out.exists();
    let existing = if replaces_a_file { Existing::Replace } else { Existing::Append };
    let mut file = ResultFile::open(&output.out, existing)?;
    let logs = records::path_beside(&output.out, "logs");
    let _lock = lock(&logs)?;
    let (progress, has_changed) = read_progress()?;
    if has_changed {
        file.add_revising(
            &Table::default(),
            |stored| edits.revise(&stored, &Table::default()),
            &report::notices::files,
        )?;
    }
    report::note(listing::steps(&deployments, &progress).1.describe());

    let mut runner = Runner::new(&deployments, edits, file, logs.clone(), progress);
    let ending = tokio::select! {
        biased;
        Ok(()) = ctrl_c() => Ok(Exit::Interrupted),
        finished = runner.run() => finished.map(|()| Exit::Done),
    };
    tokio::select! {
        () = runner.stop_server() => {}
        // Its supervisor goes on stopping it.
        Ok(()) = ctrl_c() => {}
    }
    // Remove the log folder if it is empty.
    let _ = fs::remove_dir(&logs);

    let keeps_old_file = runner.is_yet_to_replace();
    let has_replaced = output.existing() == Existing::Replace && !keeps_old_file;
    let again = if has_replaced { "without --overwrite" } else { "again" };
    match ending {
        Err(error) => bail!(
            "{error:#}. The finished steps are kept: mend that, and run this {again} to go on"
        ),
        Ok(Exit::Interrupted) => {
            report::note(format_args!(
                "\nInterrupted: any step in flight is dropped. Run this {again} to go on."
            ));
            Ok(Exit::Interrupted)
        }
        Ok(_) => {
            let (results, is_good) = listing::results(&deployments, &runner.progress);
            report::note("");
            report::print(&results)?;
            if keeps_old_file {
                let name = output.out.display();
                report::note(format_args!("No step was measured, so {name} was not replaced."));
            } else {
                report::saved(&output.out);
            }
            Ok(if is_good { Exit::Done } else { Exit::BadAnswer })
        }
    }
}

fn stored_rows(output: &ResultOutput) -> Result<Table> {
    if output.existing() == Existing::Replace {
        return Ok(Table::default());
    }
    let rows = files::stored_rows(&output.out)?;
    ensure!(
        rows.is_empty()
            || !rows.column(Field::CampaignKey).is_empty()
            || output.existing() == Existing::Append,
        "{} holds results of no campaign. Pass --append to add to it or --overwrite to replace it, \
         or choose another --out",
        output.out.display()
    );
    Ok(rows)
}

/// Two campaigns on one file would each measure every step, and disturb each other's.
fn lock(logs: &Path) -> Result<Option<File>> {
    fs::create_dir_all(logs).with_context(|| format!("cannot make {}", logs.display()))?;
    let folder = File::open(logs).ok();
    if let Some(Err(TryLockError::WouldBlock)) = folder.as_ref().map(File::try_lock) {
        bail!("another campaign is writing to this --out. Wait for it, or stop it");
    }
    Ok(folder)
}
