//! What a table says of the runs that failed.

use servescope_results::analysis::compare::{Question, Verdict, compare};
use servescope_results::formats::import::Topic;
use servescope_results::{Config, Dataset, Field};

use crate::{attempt, topics};

#[test]
fn a_run_that_the_table_says_has_failed_is_a_failed_run() {
    for (heading, cells) in [
        ("Status", ["ok", "FAILED"]),
        ("Status", ["✅", "❌"]),
        ("Status", ["200", "503"]),
        ("Result", ["no errors", "OOM killed"]),
        ("Outcome", ["OK", "not ok"]),
        ("Success", ["TRUE", "FALSE"]),
        ("Valid", ["yes", "no"]),
        ("Failed", ["FALSE", "TRUE"]),
        ("OOM", ["0", "1"]),
        ("OOM", ["N", "Y"]),
        ("Valid", ["Y", "N"]),
        ("Error", ["", "device-side assert triggered"]),
        ("Exit code", ["0", "137"]),
        ("Error rate", ["0%", "crashed"]),
        ("Median TTFT (ms)", ["80", "CUDA out of memory"]),
        ("Error rate (%)", ["0.5", "25"]),
        ("Error rate", ["0.01", "0.25"]),
        ("Success rate", ["95%", "60%"]),
        ("Median TTFT (ms)", ["80", "OOM"]),
    ] {
        let file = format!("Users,Output tok/s,{heading}\n1,9,{}\n8,50,{}\n", cells[0], cells[1]);
        let table = attempt(file, &[]).result.unwrap().table;
        let failed = Vec::from_iter(table.rows().map(|row| row.is_failed_deployment()));
        assert_eq!(failed, [false, true], "{heading}");
    }
}

#[test]
fn a_candidate_whose_status_is_failed_is_a_regression() {
    let file = "Version,Users,Output tok/s,Status\n1,1,9,ok\n1,8,50,ok\n2,1,9,ok\n2,8,50,FAILED\n";
    let dataset = Dataset::new(attempt(file, &[]).result.unwrap().table, Config::default());
    let question = Question::new("version", "1", "2");
    let comparison = compare(&dataset, &[0, 1, 2, 3], &question).unwrap();
    assert_eq!((comparison.verdict, comparison.failures.len()), (Verdict::Regression, 1));
}

#[test]
fn a_column_that_tells_how_runs_went_does_not_hide_a_failure_by_splitting_the_comparison() {
    for (heading, good, bad) in [
        ("Failure rate", "0%", "40%"),
        ("Errors (%)", "0.0", "40.0"),
        ("Request success rate", "100%", "60%"),
        ("Run status", "ok", "crashed"),
    ] {
        let rows = format!("1,1,9,{good}\n1,8,50,{good}\n2,1,9,{good}\n2,8,50,{bad}\n");
        let file = format!("Version,Users,Output tok/s,{heading}\n{rows}");
        let dataset = Dataset::new(attempt(file, &[]).result.unwrap().table, Config::default());
        let comparison =
            compare(&dataset, &[0, 1, 2, 3], &Question::new("version", "1", "2")).unwrap();
        assert_eq!(comparison.verdict, Verdict::Regression, "{heading}");
        assert_eq!(comparison.failures.len(), 1, "{heading}");
    }
}

#[test]
fn a_status_that_is_not_understood_is_named() {
    let found = attempt("Users,Output tok/s,Status\n1,9,ok\n2,15,\n8,50,flaky\n", &[]);
    assert_eq!(topics(&found), [Topic::UnknownOutcomes]);
    assert!(found.warnings[0].to_string().contains("of them: Status = flaky. If"));
}

#[test]
fn errors_out_of_so_many_requests_give_the_error_rate() {
    let found = attempt("Users,Output tok/s,Errors,Requests\n8,600,40,100\n", &[]);
    assert_eq!(topics(&found), []);
    let dataset = Dataset::new(found.result.unwrap().table, Config::default());
    assert_eq!(dataset.row(0).number(Field::ErrorRate), Some(40.0));
}

#[test]
fn a_throughput_that_its_own_row_contradicts_gets_a_caution() {
    // 32 streams at 20 ms a token give 1,600 tokens/s, and half that if each waits 2 s for 100.
    for (output, ttft, is_off) in [
        ("1500", "", false),
        ("9000", "", true),
        ("50", "", true),
        ("300", "", false),
        ("300", "2000", false),
        ("300", "100", true),
    ] {
        let file = format!(
            "concurrency,osl,itl_median,output_tok/sec,ttft_median\n32,100,20,{output},{ttft}\n"
        );
        let dataset = Dataset::new(attempt(file, &[]).result.unwrap().table, Config::default());
        let codes = Vec::from_iter(dataset.findings(0).iter().map(|it| it.problem.code()));
        assert_eq!(codes, if is_off { vec!["throughput_off"] } else { vec![] }, "{output}, {ttft}");
    }
}

#[test]
fn neither_a_figure_nor_a_no_is_taken_for_a_failure() {
    for (heading, cell, columns) in [
        ("Result", "450", &[][..]),
        ("Error", "12.5", &[]),
        ("Error", "None", &[]),
        ("Error", "±1.2", &[]),
        ("Median TTFT (ms)", "TBD", &[]),
        ("Duration", "5 min", &[]),
        ("Broke", "no", &["Broke=deployment_failure"]),
    ] {
        let file = format!("Users,Output tok/s,{heading}\n1,9,{cell}\n");
        let table = attempt(file, columns).result.unwrap().table;
        assert!(!table.row(0).is_failed_deployment(), "{heading}");
    }
}
