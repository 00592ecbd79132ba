//! Each view's answers, in a real browser.

use fantoccini::Locator;
use fantoccini::key::Key;
use serde_json::json;

use crate::support::{
    Browser, Host, Process, Workspace, assert_contains, fleet, repository, two_accelerators,
};

const VIEWS: [&str; 6] = ["overview", "explore", "compare", "trends", "plan", "data"];

#[tokio::test]
async fn overview_answers_in_sentences_that_link_to_their_evidence() {
    let (_server, browser) = Workspace::new().view("examples", "").await;
    browser
        .sees(
            ".answer",
            "H200 · vLLM-0.20.2 delivers an estimated 305 tokens a second per GPU, about 23% more than H200 · vLLM-0.22.0",
        )
        .await;
    browser
        .sees(".card", "vLLM-0.24.0 against vLLM-0.23.0 ▼ Regression Output is typically 5.2% lower, and 8.9% lower at concurrency 300")
        .await;
    for earlier in ["vLLM-0.21.0", "vLLM-0.21.0-zeus"] {
        browser.sees(".card", &format!("against {earlier} ▲ Improvement")).await;
    }
    browser.sees(".answer", "91 of 100 runs can be used.").await;
    assert!(!browser.page_text().await.contains("TTFT") && browser.coloured_pixels().await > 500);

    browser.type_into("Tokens per second per user", "30").await;
    browser.sees(".answer", "vLLM-0.20.2 delivers an estimated 192 tokens a second per GPU").await;
    browser.click("Full ranking").await;
    browser.sees(".answer", "tokens/s (192 per GPU)").await;
    assert_contains(&browser.address().await, "slo=interactivity%3E%3D30");
    browser.client.back().await.unwrap();
    browser.click("See the comparison").await;
    browser.sees(".banner", "vLLM-0.24.0 against vLLM-0.23.0").await;
}

#[tokio::test]
async fn compare_gives_the_terminals_verdict_and_figures() {
    let here = Workspace::new();
    let (_server, browser) = here.view("examples", "view=compare").await;
    browser.sees("tr", "concurrency 1 85.80 → 88.78 +3.5%").await;
    browser.sees("tr", "8000/1000, H200 ▲ Improvement").await;
    browser.choose("Baseline", "vLLM-0.23.0").await;
    browser
        .sees("tr", "8000/1000, H200 candidate concurrency 1, 25, 50, 75 and 100 no valid baseline")
        .await;
    assert!(browser.coloured_pixels().await > 200);

    browser.choose("Baseline", "vLLM-0.21.0").await;
    browser.choose("Candidate", "RHAIIS-3.5-EA2").await;
    let terminal =
        here.run("compare examples --baseline vLLM-0.21.0 --candidate RHAIIS-3.5-EA2").stdout;
    browser
        .sees(
            ".banner .answer",
            terminal.lines().next().unwrap().strip_prefix("Regression: ").unwrap(),
        )
        .await;
    browser.sees("tr", "Run length about 240 s").await;
    browser.click("Swap").await;
    browser.client.refresh().await.unwrap();
    browser.sees(".banner", "vLLM-0.21.0 against RHAIIS-3.5-EA2 ▲ Improvement").await;

    browser.choose("By", "Backend").await;
    browser
        .sees("main", "Frontiers at equal interactivity, because there are several configurations")
        .await;
}

#[tokio::test]
async fn a_cell_of_the_trends_matrix_opens_its_comparison() {
    let (_server, browser) = Workspace::new().view("examples", "view=trends").await;
    browser
        .sees(".matrix tr", "vLLM-0.24.0 ▼ Regression -5.2%, at worst -8.9% vs vLLM-0.23.0")
        .await;
    browser.click("Table").await;
    browser.sees(".chart tr", "concurrency 100 concurrency 100 0.20.2 2,220.5 tokens/s").await;

    let cell = browser
        .client
        .find(Locator::XPath("//tr[td[1]='vLLM-0.23.0']//a[contains(., '5 failed')]"))
        .await;
    cell.unwrap().click().await.unwrap();
    browser
        .sees(".banner", "vLLM-0.23.0 against vLLM-0.21.0-zeus ▼ Regression The candidate fails")
        .await;
    browser.sees(".filters", "Workload 8000/1000").await;
}

#[tokio::test]
async fn data_explains_exclusions_and_takes_local_files_without_sending_them() {
    let here = Workspace::new();
    // A published site, because `view` keeps asking for news and every request is counted below.
    here.run("site examples --out site");
    let host = Host::serve(here.path("site")).await;
    let browser = Browser::start().await;
    browser.load(&format!("{}#view=data", host.url)).await;
    browser
        .sees("tr", "No request succeeded; 13,071 failed. Prompt plus output is 9,000 tokens")
        .await;
    browser.sees("tr", "Interactivity How fast one user's answer streams").await;

    let header =
        "accelerator,model,version,isl,osl,gpus,concurrency,output_tok/sec,itl_median,power_w";
    here.write(
        "mine.csv",
        format!("{header}\nH200,deepseek-ai/DeepSeek-V4-Pro,mine,1000,1000,8,100,4000,25,6000\n"),
    );
    here.write("bad.csv", "model,ttft_median\na,12ms\n");
    // The reader's own two files are all that adding results may ask the host for.
    let requests = "performance.getEntriesByType('resource').filter(e => !/reader[^/?]*$/.test(e.name)).length";
    let requests_before = browser.evaluate(requests).await;
    let paths = format!("{}\n{}", here.path("mine.csv").display(), here.path("bad.csv").display());
    browser.find("input[type=file]").await.send_keys(&paths).await.unwrap();
    browser.sees(".tally", "101 runs").await;
    browser.sees(".latest", "bad.csv is left out: line 2, column ttft_median").await;

    let drop = "(files => (files.items.add(new File(['model,output_tok/sec\\nm,1'], 'dropped.csv')),
        document.body.dispatchEvent(new DragEvent('drop', { dataTransfer: files, bubbles: true }))))(new DataTransfer())";
    browser.evaluate(drop).await;
    browser.sees(".file-head", "dropped.csv 1 run").await;
    browser.click("Explore").await;
    browser.sees(".legend", "H200 · mine (your file)").await;
    browser.click("Plan").await;
    browser.filter("Choose limits", &["TTFT p95"]).await;
    browser.sees("tr", "1 H200 · mine 500.0 486 to 514 4,000.0 100 1.500").await;
    assert_eq!(browser.evaluate(requests).await, requests_before);

    browser.click("Data").await;
    browser.click("Remove").await;
    browser.sees(".tally", "101 runs").await;
}

#[tokio::test]
async fn explore_zooms_toggles_resizes_and_tabulates_at_equal_interactivity() {
    let (_server, browser) =
        Workspace::new().view("examples", "view=explore&workload=1000/1000").await;
    let with_all = browser.coloured_pixels().await;
    browser.click("H200 · vLLM-0.20.2").await;
    browser.point_at(browser.find("h1").await, 0.0, 0.0).await;
    browser.painted().await;
    assert!(browser.coloured_pixels().await < with_all);
    browser.find(".plot").await.send_keys("+").await.unwrap();
    browser.client.refresh().await.unwrap();
    browser.sees("[aria-pressed=false]", "H200 · vLLM-0.20.2").await;
    browser.click("Reset zoom").await;
    assert!(!browser.address().await.contains("zoom="));

    browser.set_screen(600, 900, 2).await;
    let css_width =
        browser.evaluate("document.querySelector('.plot').clientWidth").await.as_u64().unwrap();
    assert!(css_width < 600);
    browser.find(&format!("canvas[width='{}']", 2 * css_width)).await;

    browser.click("At equal interactivity").await;
    browser
        .sees(
            "tr",
            "H200 · vLLM-0.20.2 ≥ 397 tie 381 best so far ≈ 305 best so far ≈ 192 best so far",
        )
        .await;
}

#[tokio::test]
async fn a_chart_can_be_embedded_alone() {
    let here = Workspace::new();
    here.run("site examples --out site");
    let host = Host::serve(here.path("site")).await;
    let browser = Browser::start().await;
    for view in &VIEWS[..4] {
        browser.load(&format!("{}#view={view}", host.url)).await;
        let title = browser.texts(".chart figcaption > div").await.remove(0);
        browser.click("Share").await;
        let code = browser.find("input[readonly]").await.prop("value").await.unwrap().unwrap();
        here.write("site/blog.html", format!("<main>{code}</main>"));
        browser.load(&format!("{}blog.html?{view}", host.url)).await;
        browser.find("iframe").await.enter_frame().await.unwrap();
        assert!(browser.coloured_pixels().await > 200);
        assert_eq!(
            (browser.texts(".chart figcaption > div").await.remove(0), browser.texts("nav").await),
            (title, vec![])
        );
    }
}

#[tokio::test]
async fn no_view_has_an_accessibility_violation_or_overflows_a_phone() {
    let here = Workspace::new();
    let (_server, url) = Process::serving(&mut here.command("view examples --port 0"));
    let browser = Browser::start().await;
    let axe = std::fs::read_to_string(repository(".tools/node/node_modules/axe-core/axe.min.js"))
        .unwrap();
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": axe })).await;
    let check = async |state: &str| {
        browser.painted().await;
        let violations =
            "axe.run().then(r => r.violations.map(v => v.id + ': ' + v.nodes[0].html))";
        assert_eq!(browser.evaluate(violations).await, json!([]), "{state}");
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth <= innerWidth").await,
            true,
            "{state}"
        );
    };
    for (width, dark) in [(1440, 0), (390, 1)] {
        browser.set_screen(width, 900, 1).await;
        for view in VIEWS {
            browser.load(&format!("{url}#view={view}&dark={dark}")).await;
            check(&format!("{view} at {width}")).await;
        }
        browser.load(&format!("{url}#view=explore&dark={dark}&version=vLLM-0.24-hera")).await;
        for control in ["Table", "Version", "invalid"] {
            browser.control(control).await.send_keys(&Key::Enter).await.unwrap();
            check(&format!("{control} at {width}")).await;
        }
        browser.sees("dialog[open]", "Only 1 request finished at concurrency 50").await;
    }
}

#[tokio::test]
async fn every_view_starts_with_an_answer_on_a_large_fleet() {
    let here = Workspace::new();
    here.write("fleet.arrow", fleet(100_000));
    let (_server, browser) = here.view("fleet.arrow", "whole=1").await;
    browser.sees(".tally", "100,000 runs").await;
    browser.sees(".card", "heron-0.19.0 against heron-0.18.0 ▼ Regression").await;
    assert_eq!(browser.texts(".answer .link").await.len(), 8);

    browser.click("Explore").await;
    assert!(browser.texts(".chart:first-child button.legend-key").await.len() <= 7);
    assert!(browser.texts(".runs tr").await.len() < 50);
    browser.evaluate("document.querySelector('.scroller').scrollTo(0, 1e9)").await;
    browser.find("tr[aria-rowindex='100001']").await;
    for (view, css, answer) in [
        // The loads that failed in 0.18.0 are compared with the release before it.
        ("Compare", ".banner", "heron-0.19.0 against heron-0.18.0 and heron-0.17.0 ▼ Regression"),
        ("Trends", ".matrix tr", "heron-0.11.0 "),
        ("Plan", "th", "Energy J/token"),
        ("Data", "tr", "No request succeeded; 900 failed."),
    ] {
        browser.click(view).await;
        browser.sees(css, answer).await;
    }
}

#[tokio::test]
async fn results_without_versions_are_compared_by_accelerator() {
    let here = Workspace::new();
    here.write("table.csv", two_accelerators());
    let (_server, browser) = here.view("table.csv", "view=trends").await;
    browser.click("Compare accelerators").await;
    browser.sees(".banner", "B200 against H200 ▲ Improvement").await;
}
