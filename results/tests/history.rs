//! Versions over time, and deployments at equal interactivity.

use servescope_results::analysis::Query;
use servescope_results::analysis::compare::Verdict;
use servescope_results::analysis::history::{histories, likely_question, trends};
use servescope_results::analysis::leaders::LeadersQuery;
use servescope_results::analysis::standings::{Basis, standings};
use servescope_results::formats::import;
use servescope_results::{Config, Dataset, Field, RowId};

fn dataset(csv: &str) -> (Dataset, Vec<RowId>) {
    let dataset = Dataset::new(import::read(csv.into()).unwrap().table, Config::default());
    let rows = dataset.table().row_ids().collect();
    (dataset, rows)
}

const VERSIONS: &str = "backend,version,isl,concurrency,output_tok/sec,max_seq_len,spec_decoding
a,0.10.0,100,1,70,,
a,0.10-tuned,100,1,200,,
a,0.9.0,100,1,100,8192,
a,0.9.0-tuned,100,1,150,4096,
a,0.2.0,100,1,90,8192,
a,0.2.0,900,1,10,8192,
a,0.10.0,900,1,20,,
a,0.10.0,100,1,300,,mtp
";

#[test]
fn a_version_is_compared_with_the_last_plain_release_that_ran_the_same() {
    let (dataset, rows) = dataset(VERSIONS);
    let history = &histories(&dataset, &rows)[0];
    let labels: Vec<&str> = history.versions.iter().map(|version| &*version.label).collect();
    assert_eq!(labels, ["0.2.0", "0.9.0", "0.9.0-tuned", "0.10.0", "0.10-tuned"]);
    let before = |at, workload| history.predecessor(&dataset, at, workload).map(|at| labels[at]);
    assert_eq!(
        [before(0, None), before(3, None), before(4, None)],
        [None, Some("0.9.0"), Some("0.10.0")]
    );
    assert_eq!(before(3, Some("900/?")), Some("0.2.0"));
    assert_eq!(history.change(&dataset, 3, Some("900/?")).unwrap().verdict, Verdict::Improvement);

    let question = likely_question(&dataset, &rows, None).unwrap();
    assert_eq!((&*question.baseline, &*question.candidate), ("0.9.0", "0.10.0"));
}

#[test]
fn a_trend_line_joins_no_unlike_settings_and_no_tagged_variants() {
    let (dataset, rows) = dataset(VERSIONS);
    let is_short = |row| dataset.row(row).number(Field::Isl) == Some(100.0);
    let trends =
        trends(&dataset, &histories(&dataset, &rows)[0], Field::OutputThroughput, is_short);
    let paths: Vec<_> = trends.iter().map(|trend| &trend.path[..]).collect();
    assert_eq!(paths, [&[(0.0, 90.0), (1.0, 100.0), (3.0, 70.0)][..], &[], &[(3.0, 300.0)]]);
}

#[test]
fn a_deployment_that_is_faster_throughout_still_wins_at_lower_speeds() {
    let (dataset, rows) = dataset(
        "accelerator,gpus,concurrency,output_tok/sec,itl_median
slow,1,10,400,25
slow,1,60,600,100
fast,1,20,2000,10
fast,1,100,5000,20
",
    );
    let standings = standings(&dataset, &rows);
    let at_20 = standings.speeds.iter().position(|&speed| speed == 20.0).unwrap();
    let readings: Vec<_> =
        standings.deployments.iter().map(|standing| standing.readings[at_20].unwrap()).collect();
    assert_eq!((readings[0], readings[1].1), ((5000.0, Basis::AtLeast), Basis::Interpolated));
    // The ITL rises by 1.5 ms a stream, so it reaches 50 ms at 26 streams and 531 tokens/s.
    assert!((490.0..531.0).contains(&readings[1].0), "{readings:?}");
}

#[test]
fn a_trend_chart_starts_with_every_accelerator_and_names_it() {
    let (dataset, rows) = dataset(
        "backend,version,accelerator,concurrency,output_tok/sec
a,1.0,L4,4,100
a,1.0,L4,16,300
a,1.1,H100,64,4400
",
    );
    let trends = histories(&dataset, &rows)[0].trend_charts(&dataset, Field::OutputThroughput, 1);
    let chart = &trends.charts[0];
    let featured = chart.lines.iter().filter(|line| line.featured.is_some());
    let labels = Vec::from_iter(featured.map(|line| chart.label_of(&dataset, line)));
    assert_eq!(labels, ["L4 · a, concurrency 16", "H100 · a, concurrency 64"]);
}

#[test]
fn a_lead_over_an_estimate_names_that_estimate() {
    let (dataset, rows) = dataset(
        "accelerator,gpus,concurrency,output_tok/sec,itl_median
slow,1,10,400,25
slow,1,60,600,100
fast,1,50,1000,50
",
    );
    let leader = LeadersQuery { speed: 20.0 }.answer(&dataset, &rows).remove(0);
    let lead = leader.advice.measured.unwrap().lead(&dataset, 20.0).unwrap();
    assert_eq!((lead.fraction, lead.estimated_next), (1.0, Some((0, 500.0))));
}
