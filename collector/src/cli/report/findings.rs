//! Findings about rows, with alike ones said once.

use servescope_results::analysis::curves;
use servescope_results::dataset::validity::Severity;
use servescope_results::model::format;
use servescope_results::model::table::group_by;
use servescope_results::{Dataset, RowId};

use super::one_line;

/// A paragraph per kind of finding among the steps of one run.
pub fn by_load(steps: &Dataset, rows: &[RowId]) -> String {
    let of_row = |row| steps.findings(row).into_iter().map(move |finding| (row, finding));
    let findings = rows.iter().copied().flat_map(of_row);
    let mut text = String::new();
    for alike in
        group_by(findings, |(_, finding)| (finding.problem.code(), finding.problem.remedy()))
    {
        for same in group_by(&alike, |(_, finding)| finding.problem.reason()) {
            let finding = &same[0].1;
            let severity = match finding.severity {
                Severity::Caution => "Caution",
                Severity::Invalid => "Invalid",
            };
            let loads = curves::describe_loads(steps, same.iter().map(|(row, _)| *row));
            let everywhere = same.len() == rows.len();
            let place = if everywhere { String::new() } else { format!(" at {loads}") };
            text += &format!("{severity}{place}: {}\n", one_line(&finding.problem.reason()));
        }
        text += &format!("  {}\n", alike[0].1.problem.remedy());
    }
    text
}

/// A warning for output that cannot mark invalid rows itself.
pub fn warn_of_invalid(dataset: &Dataset, rows: &[RowId]) {
    let invalid = Vec::from_iter(rows.iter().copied().filter(|&row| !dataset.is_valid(row)));
    let Some(&first) = invalid.first() else { return };
    let (verb, which) = if invalid.len() == 1 { ("is", "It") } else { ("are", "The first") };
    super::warning(format_args!(
        "{} {verb} invalid, and kept as measured. {which} is {} at {} ({}). \
         `servescope export FILE --format json` gives every row's findings",
        format::counted(invalid.len(), "row"),
        dataset.deployment_label(first),
        dataset.row(first).load(),
        dataset.findings(first)[0].problem.title()
    ));
}
