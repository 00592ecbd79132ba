use super::*;

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

fn window(start_ms: u64, end_ms: u64) -> Window {
    Window { start: ms(start_ms), end: ms(end_ms), sample: Sample::EndedInside }
}

/// 50 tokens in, and 11 out: the first after 100 ms, then one every 10 ms.
fn success(sent_ms: u64) -> RequestRecord {
    RequestRecord {
        sent: ms(sent_ms),
        first_token: Some(ms(sent_ms + 100)),
        last_token: Some(ms(sent_ms + 200)),
        ended: ms(sent_ms + 200),
        outcome: Outcome::Success,
        chunks: 11,
        chunks_in_window: 11,
        prompt_tokens: Some(50),
        output_tokens: Some(11),
        requested_output_tokens: 11,
        ..RequestRecord::default()
    }
}

#[track_caller]
fn assert_figures(row: &Record, expected: &[(Field, f64)]) {
    for &(field, expected) in expected {
        let actual = row.number(field).unwrap_or(f64::NAN);
        assert!((actual - expected).abs() < 1e-9, "{}: {actual} is not {expected}", field.key());
    }
}

#[test]
fn two_requests_give_the_figures_worked_out_by_hand() {
    let row = summarize(&[success(0), success(200)], window(0, 500));
    assert_figures(
        &row,
        &[
            (Field::TtftP95, 100.0),
            (Field::ItlMedian, 10.0),
            (Field::TpotMedian, 200.0 / 11.0),
            (Field::LatencyMax, 0.2),
            (Field::OutputThroughput, 44.0),
            (Field::TotalThroughput, 244.0),
            (Field::MeasuredRps, 4.0),
            (Field::MeasuredConcurrency, 0.8),
            (Field::Short, 0.0),
        ],
    );
}

#[test]
fn failures_are_counted_by_cause_and_add_no_tokens() {
    let failed = |cause, message| RequestRecord {
        outcome: Outcome::Failed(Failure::new(cause, message)),
        ..success(0)
    };
    let busy = failed(Cause::Status(503), "busy");
    let row = summarize(&[success(0), failed(Cause::Cut, ""), busy.clone(), busy], window(0, 1000));
    assert_figures(&row, &[(Field::Errors, 3.0), (Field::OutputThroughput, 11.0)]);
    assert_eq!(row.get(Field::ErrorSummary), "2 × HTTP 503 (busy); 1 × stream cut".into());
}

#[test]
fn a_step_without_successes_has_no_latency_or_throughput() {
    let refused = Outcome::Failed(Failure::new(Cause::Status(400), ""));
    let row = summarize(&[RequestRecord { outcome: refused, ..success(0) }], window(0, 1000));
    for field in [Field::TtftMedian, Field::ItlMean, Field::TotalThroughput, Field::LatencyMin] {
        assert_eq!(row.number(field), None, "{}", field.key());
    }
}

#[test]
fn warm_up_gives_neither_tokens_nor_a_ttft_sample() {
    let straddling = RequestRecord {
        first_token: Some(ms(50)),
        last_token: Some(ms(9950)),
        ended: ms(9950),
        chunks: 100,
        chunks_in_window: 50,
        output_tokens: Some(100),
        ..success(0)
    };
    let row = summarize(&[straddling], window(5000, 10_000));
    assert_figures(&row, &[(Field::OutputThroughput, 10.0), (Field::TotalThroughput, 10.0)]);
    assert_eq!(row.number(Field::TtftMedian), None);
}

#[test]
fn an_unfinished_stream_is_no_error_and_its_tokens_count() {
    let finished = RequestRecord { output_tokens: Some(22), ..success(0) };
    let unfinished = RequestRecord {
        outcome: Outcome::Unfinished,
        chunks: 4,
        chunks_in_window: 4,
        prompt_tokens: None,
        output_tokens: None,
        ..success(800)
    };
    assert_figures(
        &summarize(&[finished, unfinished], window(0, 1000)),
        &[
            (Field::Errors, 0.0),
            (Field::Incomplete, 1.0),
            (Field::OutputThroughput, 30.0),
            (Field::TotalThroughput, 130.0),
        ],
    );
}

#[test]
fn without_usage_chunks_are_counted_and_the_row_says_so() {
    let uncounted = RequestRecord { prompt_tokens: None, output_tokens: None, ..success(0) };
    let row = summarize(&[uncounted], window(0, 1000));
    assert_figures(&row, &[(Field::OutputTokensMean, 11.0)]);
    assert_eq!(row.get(Field::TokenSource), TOKENS_FROM_CHUNKS.into());
    assert_eq!(row.number(Field::TotalThroughput), None);
}

#[test]
fn goodput_counts_each_request_against_the_loosest_limit_on_its_latencies() {
    let slow_start = RequestRecord { first_token: Some(ms(160)), ..success(0) };
    let slow_stream = RequestRecord { last_token: Some(ms(400)), ended: ms(400), ..success(0) };
    let failed =
        RequestRecord { outcome: Outcome::Failed(Failure::new(Cause::Cut, "")), ..success(0) };
    let requests = [success(0), success(100), slow_start, slow_stream, failed];
    let limits =
        ["ttft_median<=50ms", "ttft_p99<=150ms", "interactivity>=50"].map(|l| l.parse().unwrap());
    let row = goodput(&requests, window(0, 1000), &summarize(&requests, window(0, 1000)), &limits);
    assert_figures(
        &row,
        &[(Field::GoodputRps, 2.0), (Field::Goodput, 22.0), (Field::SloAttainment, 40.0)],
    );
}

#[test]
fn a_request_starved_of_its_first_token_is_overdue_beside_long_answers() {
    let long = RequestRecord { last_token: Some(ms(9000)), ended: ms(9000), ..success(0) };
    let waiting =
        |sent| RequestRecord { sent: ms(sent), ended: ms(10_000), ..RequestRecord::default() };
    let row = summarize(&[long, waiting(5000), waiting(9500)], window(0, 10_000));
    assert_figures(&row, &[(Field::Incomplete, 2.0), (Field::Overdue, 1.0)]);
}

#[test]
fn a_timeline_holds_every_token_and_the_requests_in_flight() {
    let requests = vec![success(0), success(100)];
    let table = profile::of(&StepRequests {
        run_id: "a".into(),
        step: 1,
        window: window(0, 600),
        requests,
    });
    let values = |trace| {
        Vec::from_iter(
            profile::points(&table, table.row(0), profile::TIME, trace).iter().map(|p| p.1),
        )
    };
    let [tokens, starts, in_flight, failures] = profile::TIMELINES.map(values);
    assert!((tokens.iter().sum::<f64>() * 0.01 - 22.0).abs() < 1e-9);
    assert_eq!([5, 15, 25, 35].map(|slice| in_flight[slice].round()), [1.0, 2.0, 1.0, 0.0]);
    assert_eq!((starts, failures), (vec![100.0, 100.0], vec![]));
}

#[test]
fn a_request_that_hung_in_the_warm_up_is_overdue_among_counted_ones() {
    let hung = RequestRecord { ended: ms(1200), ..RequestRecord::default() };
    let row = summarize(
        &[hung, success(1000)],
        Window { sample: Sample::BegunInside, ..window(1000, 1200) },
    );
    assert_figures(&row, &[(Field::Successes, 1.0), (Field::Overdue, 1.0)]);
}
