//! `servescope show`

use anyhow::Result;
use servescope_results::model::table::group_by;
use servescope_results::{Dataset, Field, RowId};

use super::Exit;
use super::arguments::{Selected, Selection};
use crate::cli::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub fn execute(args: Args) -> Result<Exit> {
    let Selected { dataset, rows, .. } = args.selection.load()?;
    let runs = runs(&dataset, rows);
    let summary = |run: &Vec<RowId>| {
        let text = report::steps::summary_of(&dataset, run).trim_end().to_owned();
        // One deployment's runs would look alike without their times.
        match dataset.row(run[0]).value(Field::StartedAt) {
            time if runs.len() > 1 && !time.is_null() => format!("{time}\n{text}"),
            _ => text,
        }
    };
    report::print(&Vec::from_iter(runs.iter().map(summary)).join("\n\n"))?;
    Ok(Exit::Done)
}

/// The rows that one table shows. A mix's table lists its classes, so their own rows are left out.
fn runs(dataset: &Dataset, mut rows: Vec<RowId>) -> Vec<Vec<RowId>> {
    let run_id = |row: RowId| dataset.row(row).text(Field::RunId);
    let wholes = rows.iter().filter(|&&row| dataset.row(row).is_whole_mix());
    let mixes = Vec::from_iter(wholes.map(|&row| run_id(row)));
    rows.retain(|&row| !dataset.row(row).is_part_of_mix() || !mixes.contains(&run_id(row)));
    let run = |&id: &RowId| {
        let row = dataset.row(id);
        let is_rate = row.number(Field::RequestRate).is_some();
        (run_id(id), dataset.deployment_id(id), row.text(Field::WorkloadName), is_rate)
    };
    group_by(rows, run)
}
