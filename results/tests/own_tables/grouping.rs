//! Rows that leave out their names, repeat others or sum them up.

use servescope_results::analysis::Query;
use servescope_results::analysis::timeline::TimelineQuery;
use servescope_results::formats::import::Topic;
use servescope_results::{Config, Dataset};

use crate::{attempt, caveats, read, topics};

#[test]
fn rows_that_only_an_unknown_column_tells_apart_do_not_become_repeats_silently() {
    let file = "Users,Output tok/s,Router\n8,90,round robin\n8,120,kv\n";
    assert!(topics(&attempt(file, &[])).contains(&Topic::FalseRepeats));
    assert!(!topics(&attempt(file.replace("Router", "Trial"), &[])).contains(&Topic::FalseRepeats));
    assert!(read(file, &["Router=other_settings"])[0].ends_with("Router=round-robin"));
}

#[test]
fn a_name_that_is_written_once_holds_for_the_rows_below_it() {
    let file = "Engine,ISL/OSL,Users,Quant,Output tok/s\nvLLM,128/64,1,fp8,9\n,,8,,50\nSGLang,256/64,1,,10\n";
    assert_eq!(
        read(file, &[])[1],
        read("Engine,ISL,OSL,Users,Output tok/s\nvLLM,128,64,8,50\n", &[])[0]
    );
    assert!(caveats(&attempt(file, &[])).contains("filled from the row above"));
}

#[test]
fn a_row_of_averages_does_not_become_a_run() {
    for last in [",,1200", ",Average,1200"] {
        let file = format!("Model,Users,Output tok/s\nllama,8,600\n,32,1800\n{last}\n");
        let error = attempt(file, &[]).result.unwrap_err().to_string();
        assert!(error.starts_with("line 4") && error.contains("row of totals"), "{error}");
    }
}

#[test]
fn names_are_filled_in_after_a_date_and_other_gaps_in_them_are_warned_of() {
    let dated = "Date,Model,Users,Output tok/s\n2026-03-01,llama,1,9\n2026-03-02,,8,50\n";
    assert!(read(dated, &[])[1].contains("model=llama"));
    let found = attempt("Users,Model,Output tok/s\n1,llama,9\n8,,50\n", &[]);
    assert!(caveats(&found).contains("some rows name no model"));
}

#[test]
fn the_repeats_of_one_day_are_one_run_in_any_order() {
    for loads in [[1, 1, 8, 8], [1, 8, 1, 8]] {
        let rows = (0..).zip(loads).map(|(at, load)| format!("2026-03-01,{load},{}\n", 50 + at));
        let file = "Date,Users,Output tok/s\n".to_owned() + &String::from_iter(rows);
        let dataset = Dataset::new(attempt(file, &[]).result.unwrap().table, Config::default());
        let timeline = TimelineQuery::default().answer(&dataset, &[0, 1, 2, 3]);
        assert_eq!(timeline.all[0].series.runs.len(), 1, "{loads:?}");
    }
}
