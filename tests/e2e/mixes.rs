//! Several classes of request in one load.

use serde_json::Value;

use crate::support::{
    Mock, Request, Workspace, assert_contains, assert_near, figure, median, milliseconds, timed,
};

const MIX: &str = r#"
osl = 4

[[class]]
name = "chat"
share = "97%"
isl = 50

[[class]]
name = "retrieval"
share = "3%"
isl = 900
model = "adapter"
"#;

fn is_retrieval(request: &Request) -> bool {
    request.body["model"] == "adapter"
}

/// Measures the mix on a server whose retrievals have this TTFT. That of chat is 150 ms.
fn measure(here: &Workspace, retrieval_ms: u64, flags: &str) -> Vec<Request> {
    let mock = Mock::start(move |request, reply| {
        reply.steady(if is_retrieval(request) { retrieval_ms } else { 150 }, 20)
    });
    let load = "--concurrency 25 --requests 300 --warmup 0s --tp 1 --accelerator H200";
    here.run(&format!("run --url {} --mix mix.toml {load} {flags}", mock.url));
    mock.record()
}

#[test]
fn timed_each_class_has_its_share_and_its_own_figures_and_the_whole_counts_once() {
    timed(|| {
        let here = Workspace::new();
        here.write("mix.toml", MIX);
        let record = measure(&here, 400, "--out a.arrow");
        let [whole, chat, retrieval] = &here.rows("a.arrow")[..] else { panic!("not three rows") };
        for (row, name, prompt, share) in
            [(chat, "chat", 50, 291.0), (retrieval, "retrieval", 900, 9.0)]
        {
            let own = Vec::from_iter(record.iter().filter(|it| it.prompt_tokens() == prompt));
            assert!(own.iter().all(|request| is_retrieval(request) == (name == "retrieval")));
            assert!((own.len() as f64 - share).abs() <= 2.0, "{} of {name}", own.len());
            assert_eq!(
                (&row["mix_class"], &row["successful_requests"]),
                (&name.into(), &own.len().into())
            );
            let ttft = median(own.iter().map(|it| milliseconds(it.received, it.tokens_sent[0])));
            assert_near(name, figure(row, "ttft_median"), ttft, 0.02);
        }
        let sum = figure(chat, "output_tok/sec") + figure(retrieval, "output_tok/sec");
        assert_near("the whole", figure(whole, "output_tok/sec"), sum, 1e-9);

        let plan: Value = serde_json::from_str(&here.run("plan a.arrow --json").stdout).unwrap();
        for list in ["choices", "estimates"] {
            let [only] = &plan[list].as_array().unwrap()[..] else { panic!("{}", plan[list]) };
            assert_eq!(only["output_tok/sec"], whole["output_tok/sec"]);
        }
    });
}

#[test]
fn timed_a_small_class_cannot_hide_behind_the_others() {
    timed(|| {
        let here = Workspace::new();
        here.write("mix.toml", MIX);
        measure(&here, 150, "--label old --out old.arrow");
        measure(&here, 600, "--label new --out new.arrow");
        assert!(figure(&here.rows("new.arrow")[0], "ttft_p95") < 300.0);
        let gate =
            "compare old.arrow new.arrow --baseline old --candidate new --metric ttft_median";
        assert_contains(
            &here.exits(1, &format!("{gate} --fail-on-regression")).stdout,
            "class retrieval",
        );
        let plan = here.exits(1, "plan new.arrow --slo ttft_p95<=300ms");
        assert_contains(&plan.stdout, "in class retrieval, TTFT p95 is 60");

        // A class's own limit replaces the general one, in a search, in a plan and on a site.
        here.write("mix.toml", format!("{MIX}slo = 'ttft_p95<=1s'"));
        measure(&here, 600, "--slo ttft_p95<=300ms --out own.arrow");
        assert_eq!(figure(&here.rows("own.arrow")[0], "slo_attainment_percent"), 100.0);
        here.run("site own.arrow --out site");
        let published = here.published_results("site");
        here.run(&format!("plan {published} --slo ttft_p95<=300ms"));
        here.exits(1, &format!("plan {published} --slo ttft_p95<=100ms"));
    });
}

#[test]
fn a_campaign_resumes_a_mix_of_adapters_by_its_steps_and_not_by_its_rows() {
    let here = Workspace::new();
    let (_simulator, url) = here.simulator("--model base --adapter sql --adapter legal");
    let classes =
        "[[class]]\nmodel = 'sql'\nshare = 3\n[[class]]\nmodel = 'legal'\nshare = 1\nturns = 2";
    here.write("in/mix.toml", format!("isl = 30\nosl = 4\n{classes}"));
    for repeat in [1, 2, 2] {
        let workload = format!(
            "mix = 'mix.toml'\nconcurrency = 2\nrequests = 80\nwarmup = 0\nrepeat = {repeat}"
        );
        here.write(
            "in/c.toml",
            format!("[[deployment]]\nurl = '{url}'\nmodel = 'base'\n[[workload]]\n{workload}"),
        );
        here.run("run in/c.toml --out a.arrow");
        assert_eq!(here.rows("a.arrow").len(), 3 * repeat);
    }
    // The shares are of requests, however many turns a conversation has.
    assert_near("legal", figure(&here.rows("a.arrow")[2], "successful_requests"), 20.0, 0.35);
}

#[test]
fn a_mistake_in_a_mix_is_refused_with_its_place_and_remedy() {
    let here = Workspace::new();
    let (_simulator, url) = here.simulator("");
    for (from, to, complaint) in [
        ("97%", "70%", "the shares add up to 73%"),
        ("isl = 900", "ils = 900", "the class on line 9: a class has no key ils"),
        ("isl = 900", "isl = 'long'", "isl is long: write 1000"),
        ("osl = 4", "", "line 4, class chat: --isl needs --osl"),
        ("\"retrieval\"", "'chat'", "lines 4 and 9 are both named chat"),
        ("isl = 50", "isl = 50\nslo = 'output_tok/sec>=5'", "Pass it as --slo"),
        ("adapter", "missing", "class retrieval: "),
    ] {
        here.write("mix.toml", MIX.replace(from, to));
        let run =
            format!("run --url {url} --mix mix.toml --concurrency 1 --requests 1 --out a.arrow");
        assert_contains(&here.refusal(&run), complaint);
    }
}
