//! The request file beside a run's results, and the charts that are drawn from it.

use fantoccini::key::Key;
use servescope_results::formats::codec;
use servescope_results::{Field, measure};

use crate::support::{Browser, Host, Mock, Workspace, assert_contains, figure};

fn run(here: &Workspace, more: &str) {
    let mock = Mock::start(|request, reply| match request.number {
        10 => reply.refuse(429, "slow down"),
        number => reply.steady(if number % 4 == 0 { 90 } else { 30 }, 5),
    });
    here.run(&format!("run --url {} --isl 20 --osl 5 --concurrency 2,4 --requests 30 --warmup 100ms --out runs/a.arrow {more}", mock.url));
}

#[test]
fn the_request_file_follows_its_results_and_gives_their_figures_again() {
    let here = Workspace::new();
    for (more, steps) in [("", 2), ("--append", 4), ("--overwrite", 2)] {
        run(&here, more);
        let (rows, requests) = (
            here.rows("runs"),
            codec::requests::decode(here.read("runs/a.requests.arrow")).unwrap(),
        );
        assert_eq!((rows.len(), requests.len()), (steps, steps));
        for (row, step) in rows.iter().zip(&requests) {
            assert_eq!(
                (&row["run_id"], &row["run_step"]),
                (&step.run_id.as_str().into(), &step.step.into())
            );
            let again = measure::summarize(&step.requests, step.window);
            for field in Field::stored().filter(|&field| again.number(field).is_some()) {
                assert_eq!(again.number(field), Some(figure(row, field.key())), "{}", field.key());
            }
        }
    }
    assert_eq!(here.rows("runs/a.arrow runs/a.requests.arrow").len(), 2);
    here.run("import runs --out all.arrow");
    assert_contains(
        &here.refusal("export runs/a.requests.arrow --format csv"),
        "Use the result file beside it",
    );

    here.write("runs/a.requests.arrow", "someone else's");
    run(&here, "--overwrite");
    assert_eq!(here.read("runs/a.requests.arrow"), b"someone else's");
}

#[tokio::test]
async fn a_runs_detail_shows_its_distribution_and_timeline() {
    let here = Workspace::new();
    run(&here, "");
    here.run("site runs --out site");
    let slowest =
        servescope_results::model::format::number(figure(&here.rows("runs")[0], "ttft_p999"));
    let open_first_run = async |browser: &Browser| {
        browser.click("Explore").await;
        browser.open_first_run().await;
    };
    let check_charts = async |browser: &Browser| {
        browser.sees("dialog h3", "Timeline").await;
        assert_eq!(browser.texts("dialog .plot").await.len(), 7);
        let distribution = browser.find("dialog .plot").await;
        distribution.send_keys(&format!("{}{}", Key::Right, Key::Left)).await.unwrap();
        browser.sees(".tooltip", &format!("Time to first token {slowest} ms Percentile 100")).await;
    };

    let host = Host::serve(here.path("site")).await;
    let browser = Browser::open(&format!("{}#sort=concurrency", host.url)).await;
    open_first_run(&browser).await;
    check_charts(&browser).await;
    drop(browser);

    let (_server, browser) = here.view("examples", "view=data&sort=concurrency").await;
    let files = ["a.arrow", "a.requests.arrow"]
        .map(|name| here.path("runs").join(name).display().to_string());
    browser.find("input[type=file]").await.send_keys(&files.join("\n")).await.unwrap();
    browser.sees(".file-head", "a.requests.arrow for charts").await;
    browser.filter("Model", &["org/model"]).await;
    open_first_run(&browser).await;
    check_charts(&browser).await;
}
