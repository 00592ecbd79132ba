//! What a heading means, and in which unit.

use servescope_results::Field;
use servescope_results::formats::import::{Assignment, MappedColumn, Topic};

use crate::{attempt, caveats, numbers, read, rows, topics};

#[test]
fn a_heading_is_read_by_its_meaning_and_its_unit() {
    for (heading, cell, expected) in [
        ("Median TTFT (ms)", "50", "ttft_median=50"),
        ("p99_ttft_ms", "50", "ttft_p99=50"),
        ("Time to first token p50 [s]", "0.25", "ttft_median=250"),
        ("TTFT (avg)", "1.5 s", "ttft_mean=1500"),
        ("99th percentile TTFT in ms", "\"1,663.5 ± 2\"", "ttft_p99=1663.5"),
        ("Mean E2EL (ms)", "2500", "request_latency_mean=2.5"),
        ("Median TPOT (ms)", "10", "itl_median=10"),
        ("TPOT median (ms)", "10", "itl_median=10"),
        ("Median inter-token latency (ms)", "10", "itl_median=10"),
        ("Output token throughput (tok/s)", "90", "output_tok/sec=90"),
        ("Throughput (out tok/s)", "90", "output_tok/sec=90"),
        ("Total tokens/sec", "90", "total_tok/sec=90"),
        ("Throughput (req/s)", "2", "measured rps=2"),
    ] {
        let row = read(&format!("Users,{heading}\n8,{cell}\n"), &[]).remove(0);
        assert_eq!(row, format!("concurrency=8 {expected}"), "{heading}");
    }
}

#[test]
fn tpot_and_itl_together_follow_the_tool_whose_names_they_have() {
    let both = |tpot, itl| read(&format!("concurrency,{tpot},{itl}\n8,10,11\n"), &[]).remove(0);
    assert_eq!(both("p99_tpot_ms", "p99_itl_ms"), "concurrency=8 itl_p99=10 chunk_gap_p99=11");
    assert_eq!(both("tpot_p99", "itl_p99"), "concurrency=8 tpot_p99=10 itl_p99=11");
    assert_eq!(both("TPOT p99 (ms)", "ITL p99 (ms)"), "concurrency=8 tpot_p99=10 itl_p99=11");
    assert!(attempt("concurrency,TPOT p50 (ms),ITL p50 (ms)\n8,10,11\n", &[]).result.is_err());
}

#[test]
fn an_unclear_heading_is_asked_about_and_its_suggestion_works() {
    let file = "Users,Throughput (tok/s),TTFT (ms),P95 latency\n8,90,50,2.5\n";
    let refused = attempt(file, &[]);
    assert!(refused.result.unwrap_err().to_string().contains("does not say which statistic it is"));
    let suggestions = refused.mapping.iter().filter_map(MappedColumn::suggestion);
    let suggestions = Vec::from_iter(suggestions.map(|it| it.to_string()));
    let expected = [
        "Throughput (tok/s)=output_tok/sec",
        "TTFT (ms)=ttft_mean:ms",
        "P95 latency=request_latency_p95:s",
    ];
    assert_eq!(suggestions, expected);
    assert_eq!(
        read(file, &expected),
        ["concurrency=8 output_tok/sec=90 ttft_mean=50 request_latency_p95=2.5"]
    );
}

#[test]
fn the_users_word_overrides_any_heading() {
    let file = "并发,ttft_median,tpot_median,Median ITL (ms)\n8,0.5,10,11\n";
    let columns = [
        "并发=concurrency",
        "ttft_median=ttft_median:s",
        "tpot_median=itl_median",
        "Median ITL (ms)=none",
    ];
    assert_eq!(read(file, &columns), ["concurrency=8 ttft_median=500 itl_median=10"]);
    let twice = attempt("Users,a,b\n1,2,3\n", &["a=ttft_p95", "b=ttft_p95"]).result.unwrap_err();
    assert!(twice.to_string().contains("cannot both be ttft_p95"), "{twice}");
    for wrong in ["a", "a=ttft", "a=ttft_p95:tok/s", "a=model:ms", "a=error_rate"] {
        assert!(wrong.parse::<Assignment>().is_err(), "{wrong}");
    }
}

#[test]
fn a_table_of_our_columns_is_never_refused_for_its_others_and_keeps_them() {
    let file = "concurrency,output_tok/sec,gpu,tp size,Latency\n8,90,H100,two,2\n";
    let found = attempt(file, &[]);
    assert!(topics(&found).contains(&Topic::UnreadMeasurements));
    let table = found.result.unwrap().table;
    assert_eq!(rows(&table), ["accelerator=H100 concurrency=8 output_tok/sec=90"]);
    assert_eq!(Vec::from_iter(table.extras().map(|(name, _)| name)), ["gpu", "tp size", "Latency"]);
}

#[test]
fn rates_in_thousands_by_the_minute_per_gpu_and_per_user_are_converted() {
    let figure = |heading: &str, columns: &[&str], field| {
        numbers(&format!("GPU,Users,{heading}\n4xH100,8,50\n"), columns, field)[0].unwrap()
    };
    let output = Field::OutputThroughput;
    assert_eq!(figure("Output tok/s/GPU", &[], output), 200.0);
    assert_eq!(figure("Mine", &["Mine=output_tok/sec/gpu"], output), 200.0);
    assert_eq!(figure("Tok/s per GPU", &["Tok/s per GPU=output_tok/sec"], output), 200.0);
    assert_eq!(figure("Output throughput (k tok/s)", &[], output), 50_000.0);
    let per_minute = figure("Requests/min", &["Requests/min=measured rps"], Field::MeasuredRps);
    assert_eq!(per_minute, 50.0 / 60.0);
    assert_eq!(figure("Tok/s/user", &["Tok/s/user=itl_median"], Field::ItlMedian), 20.0);
    assert_eq!(figure("Wait (s)", &["Wait (s)=ttft_median"], Field::TtftMedian), 50_000.0);

    let both =
        "GPU,Users,Output tok/s/GPU,Output tok/s,Tok/s/user,Median ITL (ms)\n4xH100,8,50,201,9,7\n";
    assert_eq!(numbers(both, &[], output), [Some(201.0)]);
    let no_count = attempt("GPU,Users,Output tok/s/GPU\nH100,8,50\n", &[]).result.unwrap_err();
    assert!(no_count.to_string().contains("its row has no GPU count"), "{no_count}");
}

#[test]
fn a_figure_per_dollar_or_per_token_is_not_taken_for_the_plain_one() {
    let file = "Users,Median TTFT (ms),Output throughput (tok/s/$)\n8,90,4\n";
    assert_eq!(numbers(file, &[], Field::OutputThroughput), [None]);
    let per_token = attempt("Users,Median latency (ms/token)\n8,50\n", &[]);
    let suggestion = per_token.mapping.iter().find_map(MappedColumn::suggestion).unwrap();
    assert_eq!(suggestion.target.unwrap().field, Field::ItlMedian);
}

#[test]
fn a_header_may_take_two_rows() {
    let plain = read("Users,Median TTFT (ms),P99 TTFT (ms),Output tok/s\n8,90,200,50\n", &[]);
    for header in [
        "Users,TTFT (ms),,Output tok/s\n,p50,p99,",
        "Users,Median TTFT,P99 TTFT,Output\n-,ms,ms,tok/s",
        ",ttft_ms,ttft_ms,output_throughput\n,median,p99,mean\nconcurrency,,,",
    ] {
        assert_eq!(read(&format!("{header}\n8,90,200,50\n"), &[]), plain, "{header}");
    }
}

#[test]
fn a_column_of_prices_points_to_where_prices_are_given() {
    let found = attempt("Users,Output tok/s,Price ($/hr)\n8,600,20\n", &[]);
    assert!(caveats(&found).contains("plan --price"));
    assert_eq!(found.warnings.len(), 1);
}
