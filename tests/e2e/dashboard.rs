//! The dashboard's filters, chart, table and links, in a real browser.

use fantoccini::key::Key;
use serde_json::Value;

use crate::support::{Browser, Host, Workspace, assert_contains};

const RUNS: &str = ".runs tbody tr:not(.spacer)";

#[tokio::test]
async fn the_link_holds_filters_axes_and_order_and_back_undoes_them() {
    let (_server, browser) = Workspace::new().view("examples", "view=explore").await;
    browser.filter("Version", &["vLLM-0.23.0", "vLLM-0.24.0"]).await;
    browser.filter("Workload", &["1000/1000"]).await;
    browser.choose("X axis", "Concurrency").await;
    browser.choose("Y axis", "TTFT p95").await;
    browser.click("Output throughput").await;
    let table = browser.texts(RUNS).await;
    assert_eq!(table.len(), 10);
    assert_contains(&table[0], "vLLM-0.23.0 1000/1000 8 300 3,095.7");
    assert_eq!(
        browser.texts("button.legend-key").await,
        ["H200 · vLLM-0.23.0", "H200 · vLLM-0.24.0"]
    );

    browser.client.refresh().await.unwrap();
    browser.sees(".tally", "10 of 100 runs").await;
    assert_eq!(browser.texts(RUNS).await, table);
    assert_contains(&browser.address().await, "x=concurrency&y=ttft_p95");
    browser.click("Table").await;
    browser.sees(".chart tr", "H200 · vLLM-0.24.0 concurrency 300 300 18,757 ms").await;

    for _ in 0..5 {
        browser.client.back().await.unwrap();
    }
    browser.sees(".tally", "25 of 100 runs").await;
}

#[tokio::test]
async fn a_point_gives_its_figures_to_the_keyboard_and_the_mouse() {
    let (_server, browser) = Workspace::new()
        .view("examples", "view=explore&version=vLLM-0.20.2&where.concurrency=100")
        .await;
    assert!(browser.coloured_pixels().await > 20);
    let plot = browser.find(".plot").await;
    plot.send_keys(&Key::Right).await.unwrap();
    browser.sees(".tooltip", "concurrency 100 Throughput per GPU 277.6 tokens/s per GPU").await;

    let (ring, area) =
        (browser.find(".ring").await.rectangle().await.unwrap(), plot.rectangle().await.unwrap());
    plot.send_keys(&Key::Escape).await.unwrap();
    assert!(browser.texts(".tooltip").await.is_empty());
    let (x, y) =
        (ring.0 - area.0 + (ring.2 - area.2) / 2.0, ring.1 - area.1 + (ring.3 - area.3) / 2.0);
    browser.point_at(plot.clone(), x, y).await;
    browser.sees(".tooltip", "Output throughput 2,220.5 tokens/s").await;

    plot.send_keys(&Key::Enter).await.unwrap();
    browser.client.refresh().await.unwrap();
    browser.sees("dialog[open]", "p95 3,288.8 44.11").await;
}

#[tokio::test]
async fn invalid_runs_stay_in_the_table_and_never_lead_it_or_enter_a_chart() {
    let (_server, browser) =
        Workspace::new().view("examples", "view=explore&sort=ttft_median").await;
    let table = browser.texts(RUNS).await;
    assert!(table[91..].iter().all(|line| line.starts_with("invalid")), "{table:#?}");
    assert_contains(&table[0], "122.1");
    browser.filter("Version", &["vLLM-0.23.0"]).await;
    browser.sees(".chart", "Nothing to draw. Not drawn: 5 invalid runs.").await;
}

#[tokio::test]
async fn an_empty_result_and_a_stale_link_explain_themselves() {
    let link = "view=explore&backend=rhaiis&version=vLLM-0.24.0&model=gone&y=nothing";
    let (_server, browser) = Workspace::new().view("examples", link).await;
    browser.sees(".notice", "Ignored: y=nothing and model “gone”.").await;
    browser.click("Clear Backend: rhaiis").await;
    browser.sees(".tally", "15 of 100 runs").await;
}

#[tokio::test]
async fn downloads_hold_the_filtered_rows_and_the_chart() {
    let here = Workspace::new();
    let (_server, browser) = here.view("examples", "view=explore&version=vLLM-0.20.2").await;
    let expected = here.rows("examples --where version=vLLM-0.20.2");
    browser.click("Download").await;
    for (choice, name) in [("CSV", "results.csv"), ("Arrow", "results.arrow")] {
        browser.click(&format!("Filtered runs as {choice}")).await;
        here.write(name, std::fs::read(browser.downloaded(name)).unwrap());
        let rows = here.rows(name);
        assert_eq!(rows.len(), expected.len());
        for (row, expected) in rows.iter().zip(&expected) {
            for (key, value) in expected.as_object().unwrap() {
                // A CSV also has the table's computed columns, and its GPU count is read as stated.
                let stated = (key == "gpus" && choice == "CSV").then(|| 8.into());
                assert_eq!(row[key], stated.unwrap_or(value.clone()), "{key}");
            }
        }
    }
    browser.click("Share").await;
    let stem = "deepseek_ai_deepseek_v4_pro_1_000_tokens_in_1_000_out";
    browser.click("Download SVG").await;
    let svg = std::fs::read_to_string(browser.downloaded(&format!("{stem}.svg"))).unwrap();
    assert_contains(&svg, "H200 · vLLM-0.20.2");
    browser.click("Download PNG").await;
    assert!(
        std::fs::read(browser.downloaded(&format!("{stem}.png"))).unwrap().starts_with(b"\x89PNG")
    );
}

#[tokio::test]
async fn each_bad_file_names_its_cause_and_the_rest_still_works() {
    let here = Workspace::new();
    here.write("markup.csv", "model,concurrency,output_tok/sec,itl_median\n<img src=x>,1,50,20\n");
    for name in ["cut", "foreign", "newer", "missing"] {
        here.run(&format!("import markup.csv --set notes={name} --out bad/{name}.arrow"));
    }
    here.run("site bad markup.csv --out site");
    let manifest: Value = serde_json::from_slice(&here.read("site/servescope.json")).unwrap();
    let path =
        |source: usize| format!("site/{}", manifest["sources"][source]["path"].as_str().unwrap());
    here.write(&path(0), &here.read(&path(0))[..300]);
    here.write(&path(1), "<html>Please sign in</html>");
    std::fs::remove_file(here.path(&path(2))).unwrap();
    let mut newer = here.read(&path(3));
    let version = newer.windows(6).rposition(|bytes| bytes == b"\x01\0\0\x001\0").unwrap();
    newer[version + 4] = b'7';
    here.write(&path(3), newer);

    let host = Host::serve(here.path("site")).await;
    let browser = Browser::open(&format!("{}#view=explore", host.url)).await;
    for message in [
        "cut.arrow is left out: the file is truncated",
        "foreign.arrow is left out: not an Arrow file: it looks like a web page",
        "missing.arrow is left out: the download failed (HTTP 404)",
        "newer.arrow is left out: the file has format version 7",
    ] {
        browser.sees("[role=alert]", message).await;
    }
    assert_eq!(browser.texts(".chart h3").await, ["<img src=x>"]);
    assert!(browser.texts("img").await.is_empty() && browser.coloured_pixels().await > 20);

    std::fs::remove_file(here.path("site/servescope.json")).unwrap();
    browser.load(&host.url).await;
    browser.sees("[role=alert]", "servescope.json is left out: the download failed").await;
}
