//! Overview, Plan and Explore as someone who must choose uses them, in a real browser.

use serde_json::json;

use crate::support::{Workspace, assert_contains, two_accelerators};

fn with_two_accelerators() -> Workspace {
    let here = Workspace::new();
    here.write("table.csv", two_accelerators());
    here
}

/// The line in which the terminal names its best deployment.
fn best_in_terminal(here: &Workspace, arguments: &str) -> String {
    let text = here.run(&format!("plan {arguments}")).stdout;
    text.lines().find(|line| line.starts_with("Best: ")).unwrap().to_owned()
}

#[tokio::test]
async fn plan_takes_limits_load_and_prices_and_keeps_them_in_the_link() {
    let here = Workspace::new();
    let (_server, browser) = here.view("examples", "view=plan&workload=1000/1000").await;
    browser.filter("Choose limits", &["Interactivity", "ITL p95"]).await;
    browser.type_into("ITL p95 (ms)", "65").await;
    browser.type_into("Price of H200", "five").await;
    browser.sees("[role=alert]", "Not applied.").await;
    assert!(!browser.texts(".answer").await.concat().contains("per million"));
    browser.type_into("TTFT p95 (ms)", "soon").await;
    browser.sees("[role=alert]", "It is still 5,000.").await;
    browser.type_into("Price of H200", "5.2025").await;
    browser.choose("Unit of the load", "output tokens/s").await;
    browser.type_into("Load to serve", "10k").await;

    browser.client.refresh().await.unwrap();
    let question = "examples --where workload=1000/1000 --slo ttft_p95<=5s --slo itl_p95<=65ms \
                    --price H200=5.2025 --load 10000tok/s";
    browser.sees(".answer", &best_in_terminal(&here, question)).await;
    browser.sees(".answer", "5 replicas on 40 GPUs, for $151,913 a month.").await;
    browser.sees("tr", "TTFT p95 is 5,115.3 ms, over the limit of 5,000 ms").await;
    assert_contains(&browser.address().await, "slo=ttft_p95%3C%3D5000ms%2Citl_p95%3C%3D65ms");
}

#[tokio::test]
async fn plan_answers_for_lengths_that_were_never_run_and_prints_without_its_form() {
    let here = with_two_accelerators();
    let link = "view=plan&model=small&slo=interactivity>=30&price=H200=4&price=B200=5&load=40rps";
    let (_server, browser) = here.view("table.csv", link).await;
    browser.type_into("Prompt length", "3,000").await;
    browser.sees("[role=status]", "Give both lengths").await;
    for (label, text) in
        [("Answer length", "800"), ("Headroom", "20"), ("Prompt price", "1"), ("Answer price", "4")]
    {
        browser.type_into(label, text).await;
    }
    browser.client.refresh().await.unwrap();

    let question = "table.csv --where model=small --slo interactivity>=30 --price H200=4 --price B200=5 \
                    --load 40rps --isl 3000 --osl 800 --headroom 20% --api-price 1,4";
    let best = best_in_terminal(&here, question);
    assert_contains(&best, "with an estimated");
    browser.sees(".answer", &best).await;
    assert!(browser.coloured_pixels().await > 200);
    let terminal = here.run(&format!("plan {question}")).stdout;
    for start in ["If that load is the average", "servescope run "] {
        let line = terminal.lines().map(str::trim).find(|line| line.starts_with(start)).unwrap();
        browser.sees("main", line).await;
    }

    browser.devtools("Emulation.setEmulatedMedia", json!({ "media": "print" })).await;
    let page = browser.page_text().await;
    assert_contains(&page, "A GPU-hour costs $4.00 for H200 and $5.00 for B200.");
    assert!(page.contains(&best) && !page.contains("Choose limits"), "{page}");
}

#[tokio::test]
async fn the_first_screen_compares_accelerators_and_agrees_with_plan() {
    let here = with_two_accelerators();
    let (_server, browser) =
        here.view("table.csv", "model=small&workload=1000/1000&speed=70").await;
    let plan = here.run("plan table.csv --where model=small --where workload=1000/1000 --slo interactivity>=70 --json");
    let plan: serde_json::Value = serde_json::from_str(&plan.stdout).unwrap();
    let per_gpu = plan["estimates"][0]["output_tok/sec/gpu"].as_f64().unwrap();
    browser
        .sees(".answer", &format!("delivers an estimated {per_gpu:.0} tokens a second per GPU"))
        .await;
    assert_eq!(browser.texts("button.legend-key").await, ["B200", "H200"]);
}

#[tokio::test]
async fn explore_draws_a_frontier_per_accelerator_against_cost() {
    let here = with_two_accelerators();
    let link = "view=explore&model=small&workload=1000/1000";
    let (_server, browser) = here.view("table.csv", link).await;
    browser.choose("Lines", "One frontier per accelerator").await;
    browser.choose("Y axis", "Cost per million output tokens").await;
    browser.type_into("Price of H200", "3.60").await;
    browser.client.refresh().await.unwrap();
    browser.click("Table").await;
    // At 4 streams, 8 GPUs make 950 × 4 / 6.5 tokens a second for 0.8 cents.
    browser.sees(".chart tr", "13.68").await;
    browser.sees("main", "B200").await;
}
