//! A published site holds no prompt, key, internal address or home folder, and users' text stays
//! text wherever it is printed.

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use servescope_results::dataset::manifest::Manifest;
use servescope_results::formats::codec;
use servescope_results::formats::import;
use servescope_results::{Config, Dataset, Field, Table};

use crate::support::{Mock, Process, Workspace, assert_contains};

/// Every private text in these tests holds one of these.
const PRIVATE: [&str; 5] = ["diary", "hush", "annika", "10.7.7.", "acme"];

#[track_caller]
fn assert_clean(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).to_lowercase();
    for private in PRIVATE {
        let line = text.split(char::is_control).find(|line| line.contains(private));
        assert_eq!(line, None, "{private} was published");
    }
}

/// Checks every file of results or settings that `fetch` gives, and opens them as a browser does.
fn published(fetch: impl Fn(&str) -> Vec<u8>) -> (Manifest, Dataset) {
    let checked = |path: &str| {
        let bytes = fetch(path);
        assert_clean(&bytes);
        bytes
    };
    let manifest: Manifest = serde_json::from_slice(&checked("servescope.json")).unwrap();
    let mut tables = Vec::new();
    for source in &manifest.sources {
        source.profiles.as_deref().map(checked);
        tables.push(codec::decode(checked(&source.path)).unwrap());
    }
    let dataset = Dataset::new(Table::concat(&tables), manifest.config.clone());
    (manifest, dataset)
}

fn site(here: &Workspace, selection: &str) -> (Manifest, Dataset) {
    here.run(&format!("site {selection} --out site"));
    published(|path| here.read(&format!("site/{path}")))
}

fn texts(dataset: &Dataset, field: Field) -> Vec<&str> {
    dataset.table().rows().map(|row| row.text(field).unwrap_or_default()).collect()
}

#[test]
fn what_a_server_says_of_a_prompt_or_of_itself_is_not_published() {
    let here = Workspace::new();
    let server = Mock::start_with(
        |settings| {
            let model = json!({ "id": "/home/annika/models/llama", "owned_by": "vllm" });
            settings.routes.insert("/v1/models", json!({ "data": [model] }));
        },
        |request, reply| {
            reply.refuse(500, &format!("Out of memory on 10.7.7.1 for {}", request.prompt()))
        },
    );
    here.write("prompts.jsonl", r#"{"prompt": "Dear diary, today I"}"#);
    let workload = "prompts = 'prompts.jsonl'\nosl = 20\nconcurrency = 1\nrequests = 3\nwarmup = 0";
    here.write(
        "campaign.toml",
        format!(
            "[[deployment]]\nurl = '{}'\naccelerator = 'H200'\n[[workload]]\n{workload}",
            server.url
        ),
    );
    here.exits(1, "run campaign.toml --out a.arrow");
    assert_contains(here.rows("a.arrow")[0]["error_summary"].as_str().unwrap(), "diary");

    let (manifest, site) = site(&here, "a.arrow");
    assert!(manifest.sources[0].profiles.is_some());
    assert_eq!(
        [Field::Model, Field::PairId].map(|field| texts(&site, field)[0]),
        ["llama", "llama__h200"]
    );
    assert_contains(texts(&site, Field::ErrorSummary)[0], "× HTTP 500 (out of memory)");
    assert_contains(texts(&site, Field::DeploymentFailure)[0], "every request failed");
}

const ROWS: &str = r#"model,version,tp,concurrency,output_tok/sec,server_args,notes,hostname,api_key,prompt,target,launch cmd,seen on 10.7.7.9
/home/annika/a/llama,v1,1,8,100,"--api-key hush1234 --header ""Authorization: hush"" --db-pass hush",tried hush1234,annika-pc,hush,diary,https://llm.acme.com/hush/v1,serve --pw hush,x
/home/annika/b/llama,v1,1,8,200,"--api-key hush1234 --header ""Authorization: hush"" --db-pass hush",,annika-pc,,,10.7.7.1:8000,,
llama,v1,1,8,300,HF_TOKEN=hush --otlp https://u:hush@host,,annika-pc2,,,gpu.acme.internal,,
llama,v1,1,8,400,HF_TOKEN=hush2 --otlp https://u:hush@host,,,,,,,
llama,v1 on 10.7.7.2,1,8,500,,,,,,,,
llama,v1 on 10.7.7.3,1,8,600,,,,,,,,
"#;

const SETTINGS: &str = r#"
notes = "From https://example.org/blog, measured in /home/annika."
default_view = "view=explore&model=%2Fhome%2Fannika%2Fb%2Fllama"
reruns = { "v1 on 10.7.7.2" = ["v1 on 10.7.7.3"] }
[[rows]]
where = { model = "/home/annika/b/llama" }
gpus = 4
[[rows]]
where = { hostname = "annika-pc2" }
exclude = "Its link to 10.7.7.4 was down"
"#;

/// The rows as an earlier version or a data frame library stored them, with nothing hidden.
fn stored_earlier(here: &Workspace) -> Dataset {
    let table = import::read(ROWS.replace("server_args", "held").into()).unwrap().table;
    let mut stored = Table::with_len(table.len());
    for (name, column) in table.stored_columns() {
        stored.insert(&name.replace("held", "server_args"), column.clone()).unwrap();
    }
    here.write("old/on-10.7.7.8.arrow", codec::encode(&stored).unwrap());
    here.write("old/servescope.toml", SETTINGS);
    Dataset::new(stored, toml::from_str::<Config>(SETTINGS).unwrap())
}

#[test]
fn hiding_merges_no_deployments_and_changes_no_answer() {
    let here = Workspace::new();
    let stored = stored_earlier(&here);
    let (manifest, site) = site(&here, "old");
    let answers = |dataset: &Dataset| {
        let of_row = |row| {
            let per_gpu = dataset.row(row).number(Field::OutputPerGpu);
            (dataset.deployment_id(row), dataset.status(row), per_gpu)
        };
        Vec::from_iter(dataset.table().row_ids().map(of_row))
    };
    assert_eq!(answers(&site), answers(&stored));
    assert_eq!(site.row(1).number(Field::OutputPerGpu), Some(50.0));
    assert!(!site.is_valid(2));
    assert!((0..4).all(|row| site.fingerprint(row) == stored.fingerprint(row)));

    assert_eq!(texts(&site, Field::Model)[..3], ["llama (2)", "llama (3)", "llama"]);
    let versions = texts(&site, Field::Version);
    assert_eq!(site.config().original_version(versions[5]), versions[4]);
    assert_eq!(
        manifest.config.notes.unwrap(),
        "From https://example.org/blog, measured in [folder]."
    );
    assert_eq!(manifest.config.default_view.unwrap(), "view=explore&model=llama+%283%29");
}

#[test]
fn logins_mail_prompts_and_folders_are_hidden_in_every_spelling() {
    let here = Workspace::new();
    let rows = "model,output_tok/sec,notes,other_settings,endpoint,launch_image
$HOME/annika/m,1,curl -u annika:hush,system_prompt=Dear diary a=1,annika:8000/v1,~/annika/a.sif
%2Fhome%2Fannika%2Fm,2,ask annika@example.com,system_prompt=diary,acme.com,$HOME/annika/a.sif
";
    here.write("rows.csv", rows);
    let (_, site) = site(&here, "rows.csv");
    assert_eq!(texts(&site, Field::Notes), ["curl -u ***", "ask [address]"]);
    assert_eq!(texts(&site, Field::OtherSettings), ["system_prompt=*** a=1", "system_prompt=***"]);
}

#[test]
fn a_page_and_view_hide_the_same() {
    let here = Workspace::new();
    stored_earlier(&here);
    assert_contains(
        &here.run("site old --out a.html").stderr,
        "Hid what may be private in model, ",
    );
    let page = String::from_utf8(here.read("a.html")).unwrap();
    let (_, files) = page.split_once(r#"id="servescope-files" type="application/json">"#).unwrap();
    let files: Value = serde_json::from_str(files.split_once("</script>").unwrap().0).unwrap();
    let (in_page, _) = published(|path| {
        let compressed = BASE64_STANDARD.decode(files[path].as_str().unwrap()).unwrap();
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(&compressed[..]).read_to_end(&mut bytes).unwrap();
        bytes
    });

    let (_view, url) = Process::serving(&mut here.command("view old --port 0"));
    let (in_view, _) = published(|path| {
        let address = url.trim_start_matches("http://").trim_end_matches('/');
        let (mut stream, mut reply) = (std::net::TcpStream::connect(address).unwrap(), Vec::new());
        write!(stream, "GET /{path} HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
        stream.read_to_end(&mut reply).unwrap();
        reply.split_off(memchr::memmem::find(&reply, b"\r\n\r\n").unwrap() + 4)
    });
    assert_eq!(in_page, Manifest { is_live: false, ..in_view });
    assert_eq!(in_page, site(&here, "old").0);
}

#[test]
fn a_site_folder_that_holds_the_results_themselves_gets_a_warning() {
    let here = Workspace::new();
    stored_earlier(&here);
    let warning = "lies inside the site's folder";
    assert_contains(&here.run("site old --out .").stderr, warning);
    assert!(!here.run("site old --out old/site").stderr.contains(warning));
}

#[test]
fn settings_about_rows_that_are_left_out_are_left_out_too() {
    let here = Workspace::new();
    let (manifest, _) = site(&here, "examples --where version=vLLM-0.24.0");
    assert!(manifest.config.rows.is_empty() && manifest.config.reruns.is_empty());
}

#[test]
fn ordinary_results_are_published_as_they_are() {
    let here = Workspace::new();
    let said = here.run("site examples --out site").stderr;
    assert!(!said.contains("Hid"), "{said}");
    let (_, site) = site(&here, "examples");
    let stored = codec::decode(here.read("examples/examples.arrow")).unwrap();
    assert_eq!(codec::encode(site.stored()).unwrap(), codec::encode(&stored).unwrap());
}

#[test]
fn import_stores_no_key_among_a_servers_arguments() {
    let here = Workspace::new();
    here.write("rows.csv", ROWS);
    here.run("import rows.csv --out a.arrow");
    let rows = here.rows("a.arrow");
    assert_eq!(rows[0]["server_args"], r#"--api-key *** --header "***" --db-pass ***"#);
    assert_eq!(rows[2]["server_args"], "HF_TOKEN=*** --otlp ***");
}

#[test]
fn a_label_stays_text_whichever_command_prints_it() {
    const LABEL: &str = "::error::a\nforged\n       ::error::b\u{1b}[2J\u{9b}##[error]c";
    let here = Workspace::new();
    let row = |version, speed| {
        json!({ "model": LABEL, "accelerator": LABEL, "version": version, "tp": 1, "isl": 9, "osl": 9,
            "concurrency": 8, "output_tok/sec": speed, "itl_median": 8000 / speed })
    };
    here.write("rows.json", json!([row("old", 400), row(LABEL, 200)]).to_string());
    let server = Mock::start(|_, reply| reply.refuse(500, LABEL));
    let quoted = json!(LABEL);
    let workload = "isl = 20\nosl = 20\nconcurrency = 1\nrequests = 2\nwarmup = 0";
    here.write(
        "campaign.toml",
        format!("[[deployment]]\nurl = '{}'\nlabel = {quoted}\n[[workload]]\nname = {quoted}\n{workload}", server.url),
    );
    let run = format!(
        "run --url {} --isl 20 --osl 20 --concurrency 1 --requests 2 --warmup 0",
        server.url
    );
    for arguments in [
        "compare rows.json --baseline old --candidate LABEL",
        "compare rows.json --baseline old --candidate LABEL --markdown",
        "compare rows.json --baseline old --candidate LABEL --json",
        "compare rows.json --baseline old --candidate misspelt",
        "compare rows.json --baseline old --candidate old --threshold LABEL",
        "plan rows.json",
        "plan rows.json --markdown",
        "export rows.json --format json",
        "export LABEL",
        "run campaign.toml --dry-run",
        "run campaign.toml --out a.arrow",
        &format!("{run} --label LABEL --out b.arrow"),
    ] {
        let words = arguments.split(' ').map(|word| word.replace("LABEL", LABEL));
        let output = Workspace::output(here.command("").args(words));
        let said = output.stdout + &output.stderr;
        assert_contains(&said, "forged");
        for line in said.lines().map(str::trim_start) {
            let acts =
                line.starts_with("::") || line.contains("##[") || line.contains(char::is_control);
            assert!(!acts && !line.starts_with("forged"), "{arguments}\n{said}");
        }
    }
    assert_eq!(here.rows("rows.json")[1]["version"], LABEL);
}
