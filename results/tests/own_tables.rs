//! Tables whose headings are their authors' own.

use std::io::Write;

use servescope_results::analysis::Query;
use servescope_results::analysis::compare::{Question, Verdict, compare};
use servescope_results::analysis::timeline::TimelineQuery;
use servescope_results::formats::import::{
    self, Assignment, Attempt, MappedColumn, Override, Topic,
};
use servescope_results::{Config, Dataset, Field, Table};

fn attempt(file: impl Into<Vec<u8>>, columns: &[&str]) -> Attempt {
    let columns: Vec<Assignment> = columns.iter().map(|text| text.parse().unwrap()).collect();
    import::read_with_columns(file.into(), &columns, &[])
}

/// Each row's known columns that have a value.
fn rows(table: &Table) -> Vec<String> {
    let filled = |row: servescope_results::Row| {
        let fields = Field::stored().filter(|&field| !row.value(field).is_null());
        Vec::from_iter(fields.map(|field| format!("{}={}", field.key(), row.value(field))))
            .join(" ")
    };
    table.rows().map(filled).collect()
}

fn read(file: &str, columns: &[&str]) -> Vec<String> {
    rows(&attempt(file, columns).result.unwrap().table)
}

fn topics(attempt: &Attempt) -> Vec<Topic> {
    attempt.warnings.iter().map(|warning| warning.topic()).collect()
}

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
fn counts_give_the_gpus_the_failures_and_the_lengths() {
    let file = "gpu,num_prompts,completed,total_input_tokens,output_throughput\n\
        8x H100,100,40,4000,90\nMI300X,10,10,,80\nMI300X x4,10,10,,70\n";
    assert_eq!(
        read(file, &[]),
        [
            "accelerator=H100 output_tok/sec=90 prompt_token_count_mean=100 successful_requests=40 errored_requests=60 gpus=8",
            "accelerator=MI300X output_tok/sec=80 successful_requests=10 errored_requests=0",
            "accelerator=MI300X output_tok/sec=70 successful_requests=10 errored_requests=0 gpus=4",
        ]
    );
}

#[test]
fn rows_that_only_an_unknown_column_tells_apart_do_not_become_repeats_silently() {
    let file = "Users,Output tok/s,Router\n8,90,round robin\n8,120,kv\n";
    assert!(topics(&attempt(file, &[])).contains(&Topic::FalseRepeats));
    assert!(!topics(&attempt(file.replace("Router", "Trial"), &[])).contains(&Topic::FalseRepeats));
    assert!(read(file, &["Router=other_settings"])[0].ends_with("Router=round-robin"));
}

#[test]
fn a_document_gives_each_of_its_tables_and_errors_name_its_lines() {
    let table = |figure| format!("| Users | Output<br>tok/s |\n|--|--:|\n| 8 | **{figure}** |\n\n");
    let document = format!(
        "# FP8\n\n{}# FP4\n\n{}# Cost\n\n| a | b |\n|-|-|\n| 1 | 2 |\n",
        table("90"),
        table("120")
    );
    let found = attempt(&*document, &[]);
    assert!(topics(&found).contains(&Topic::OtherTables));
    assert_eq!(
        rows(&found.result.unwrap().table),
        ["90 other_settings=table=FP8", "120 other_settings=table=FP4"]
            .map(|rest| format!("concurrency=8 output_tok/sec={rest}"))
    );
    let error = attempt(document.replace("120", "lots"), &[]).result.unwrap_err().to_string();
    assert!(
        error.starts_with("line 11, column Output tok/s of \"FP4\": \"lots\" is not"),
        "{error}"
    );
}

#[test]
fn a_page_of_the_data_viewer_gives_its_rows_and_says_if_it_has_only_some() {
    let page = "Datasets:\nSplit (1)\nmodel stringclasses 2\nvalues | isl int64 0 8k | output_tok/sec float64 90 1.2k ⌀ |\n\
        |---|---|---|\na | 1,000 | 1,200 |\nb, c | 8,000 | null |\nEnd of preview. Expand\n";
    let found = attempt(page, &[]);
    assert!(found.warnings[0].to_string().contains("only a part"));
    assert_eq!(
        rows(&found.result.unwrap().table),
        ["model=a isl=1000 output_tok/sec=1200", "model=b, c isl=8000"]
    );
}

#[test]
fn gzip_and_json_give_what_the_plain_table_gives() {
    let plain = "Users;Median TTFT (s)\n8;0,25\n";
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(plain.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    for file in
        [plain.into(), packed.clone(), br#"[{"Users": 8, "Median TTFT (s)": 0.25}]"#.to_vec()]
    {
        assert_eq!(
            rows(&attempt(file, &[]).result.unwrap().table),
            ["concurrency=8 ttft_median=250"]
        );
    }
    assert!(attempt(&packed[..20], &[]).result.unwrap_err().to_string().contains("gzip"));
}

#[test]
fn a_refusal_names_the_real_cause() {
    for (file, cause) in [
        (&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], "it is a .png file"),
        (b"PK\x03\x04\x14\0\0\0\0\0", "it is a .zip file, which is not read here. Unpack it"),
        (b"```json\n{\"completed\": 1}\n```\n", "line 1: \"```json\" is no JSON"),
        (
            br#"{"hw": "b200", "infmax_model_prefix": "m", "figures": {}}"#,
            "a layout that this servescope",
        ),
        (b"Input,Output tok/s\n1K,90\n", "\"1K\" could count in 1,000s or in 1,024s"),
    ] {
        let error = attempt(file, &[]).result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn caveats(attempt: &Attempt) -> String {
    String::from_iter(attempt.warnings.iter().map(ToString::to_string))
}

fn numbers(file: &str, columns: &[&str], field: Field) -> Vec<Option<f64>> {
    attempt(file, columns).result.unwrap().table.rows().map(|row| row.number(field)).collect()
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
fn only_a_count_of_gpus_is_read_as_one() {
    for (cell, gpus) in [
        ("2x8xH100", Some(16.0)),
        ("2 x 8 H100", Some(16.0)),
        ("4x8 H200", Some(32.0)),
        ("2x 4090", Some(2.0)),
        ("2x MI300X", Some(2.0)),
        ("8xH100 PCIe", Some(8.0)),
        ("2x DGX H100", None),
        ("8xH100 (2 nodes)", None),
        ("1x p5.48xlarge", None),
        ("H100 PCIe x16", None),
        ("8xH100 + 8xH20", None),
        ("4x8", None),
    ] {
        let file = format!("GPU,Users,Output tok/s\n{cell},8,50\n");
        assert_eq!(numbers(&file, &[], Field::Gpus), [gpus], "{cell}");
    }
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
fn the_tables_of_one_document_are_joined_or_kept_apart() {
    let table =
        |title, heading, row| format!("## {title}\n|Users|{heading}|\n|--|--|\n|{row}|\n\n");
    let models = table("70B", "Output tok/s", "1|9") + &table("8B", "Output tok/s", "8|500");
    assert!(read(&models, &[])[1].contains("other_settings=table=8B"));
    assert!(read(&models, &["table=model"])[1].contains("model=8B"));
    let figures = table("Output", "Output tok/s", "1|9") + &table("Wait", "P99 TTFT (ms)", "1|80");
    assert_eq!(read(&figures, &[]), read("Users,Output tok/s,P99 TTFT (ms)\n1,9,80\n", &[]));
    let malformed = models + "|Users|Output tok/s|Note|\n|--|--|\n|1|2|3|\n";
    assert!(caveats(&attempt(malformed, &[])).contains("some of its tables were left out"));
}

#[test]
fn a_markdown_cell_is_not_read_as_another_number() {
    for (rows, cause) in [
        ("|1|455|\n|8|1.312|", "could be a decimal or a number of thousands"),
        ("|1|1500[3](#note)|", "is not a number"),
        ("|1|2|90|", "the header has 2 cells and this row 3"),
    ] {
        let file = format!("|Users|Output tok/s|\n|--|--|\n{rows}\n");
        let error = attempt(file, &[]).result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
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
fn a_figure_per_gpu_stays_what_it_was_when_the_gpus_are_given() {
    for (file, (column, value)) in [
        ("Users,Output tok/s per GPU\n8,300\n", ("gpus", "8")),
        ("TP,Users,Output tok/s per GPU\n2,8,300\n", ("gpus", "8")),
        ("TP,Users,Output tok/s per GPU\n2,8,300\n", ("dp", "4")),
    ] {
        let facts = [Override::new(column, value).unwrap()];
        let table = import::read_with_columns(file.into(), &[], &facts).result.unwrap().table;
        assert_eq!(table.row(0).number(Field::OutputThroughput), Some(2400.0), "{file}");
    }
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
fn errors_out_of_so_many_requests_give_the_error_rate() {
    let found = attempt("Users,Output tok/s,Errors,Requests\n8,600,40,100\n", &[]);
    assert_eq!(topics(&found), []);
    let dataset = Dataset::new(found.result.unwrap().table, Config::default());
    assert_eq!(dataset.row(0).number(Field::ErrorRate), Some(40.0));
}

#[test]
fn a_column_of_prices_points_to_where_prices_are_given() {
    let found = attempt("Users,Output tok/s,Price ($/hr)\n8,600,20\n", &[]);
    assert!(caveats(&found).contains("plan --price"));
    assert_eq!(found.warnings.len(), 1);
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

#[test]
fn nodes_and_replicas_give_the_gpu_count_or_leave_it_unknown() {
    for (headings, cells, gpus, warned) in [
        ("Nodes,GPUs per node", "2,8", Some(16.0), &[][..]),
        ("Nodes,Replicas", "1,1", Some(8.0), &[]),
        ("Nodes,Replicas", "1,4", None, &[Topic::GpuDoubt]),
        ("GPU,Nodes,PP", "8xH100,2,2", Some(16.0), &[]),
        ("GPU,Nodes", "8xH100,2", None, &[Topic::GpuDoubt]),
        ("GPU,Nodes", "8xH100,1", Some(8.0), &[]),
        ("# Nodes,Engine", "2,vLLM", None, &[Topic::GpuDoubt]),
    ] {
        let found = attempt(format!("TP,Users,Output tok/s,{headings}\n8,1,9,{cells}\n"), &[]);
        assert_eq!(topics(&found), warned, "{headings}");
        let dataset = Dataset::new(found.result.unwrap().table, Config::default());
        assert_eq!(dataset.row(0).number(Field::GpuCount), gpus, "{headings}");
    }
    let stated = attempt("GPUs,Nodes,Users,Output tok/s\n8,2,1,9\n", &[]);
    assert!(caveats(&stated).contains("that of all of them together"));
}

#[test]
fn fewer_gpus_than_the_parallelism_takes_get_a_caution() {
    let table =
        attempt("GPU,TP,PP,Output tok/s\n8xH100,8,2,9\n8xH100,8,1,9\n", &[]).result.unwrap().table;
    let dataset = Dataset::new(table, Config::default());
    assert_eq!(dataset.findings(0)[0].problem.code(), "too_few_gpus");
    assert!(dataset.findings(1).is_empty());
}

#[test]
fn names_are_filled_in_after_a_date_and_other_gaps_in_them_are_warned_of() {
    let dated = "Date,Model,Users,Output tok/s\n2026-03-01,llama,1,9\n2026-03-02,,8,50\n";
    assert!(read(dated, &[])[1].contains("model=llama"));
    let found = attempt("Users,Model,Output tok/s\n1,llama,9\n8,,50\n", &[]);
    assert!(caveats(&found).contains("some rows name no model"));
}

#[test]
fn a_documents_tables_share_its_decimal_mark_and_keep_their_outer_titles() {
    let table = |model, row| {
        format!("## {model}\n### H100\n|Engine|Users|Output tok/s|\n|--|--|--|\n|{row}|\n\n")
    };
    let page =
        "# Results\n".to_owned() + &table("8B", "vllm[^1]|8|2,500") + &table("70B", "vllm|8|13.5");
    let rows = read(&page, &[]);
    for part in ["backend=vllm ", "table=8B-H100", "output_tok/sec=2500"] {
        assert!(rows[0].contains(part), "{rows:?}");
    }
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
