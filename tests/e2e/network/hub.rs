//! `--tokenizer NAME`, against a stand-in for Hugging Face's hub and cache.

use serde_json::json;

use super::stand_in::{StandIn, reply, serve};
use super::{measure, refusal, run};
use crate::support::{Workspace, assert_contains};

/// Every word is one token.
fn tokenizer() -> String {
    let model = json!({ "type": "WordLevel", "vocab": { "?": 0 }, "unk_token": "?" });
    json!({ "pre_tokenizer": { "type": "Whitespace" }, "model": model }).to_string()
}

#[test]
fn the_cache_is_found_where_hugging_faces_variables_put_it() {
    let (server, here) = (StandIn::start(serve), Workspace::new());
    let model = "home/.cache/huggingface/hub/models--org--model";
    here.write(&format!("{model}/refs/main"), "abc");
    here.write(&format!("{model}/snapshots/abc/tokenizer.json"), tokenizer());
    let arguments = run(&server.url()) + " --tokenizer org/model";
    let offline = ("HF_HUB_OFFLINE", "True");
    for variable in [
        ("HF_HUB_CACHE", "home/.cache/huggingface/hub"),
        ("HUGGINGFACE_HUB_CACHE", "home/.cache/huggingface/hub"),
        ("HF_HOME", "home/.cache/huggingface"),
        ("XDG_CACHE_HOME", "home/.cache"),
    ] {
        measure(&here, &arguments, &[offline, variable]);
    }
    let terminal = refusal(&here, &arguments, &[offline, ("HF_HUB_CACHE", "empty")]);
    assert_contains(&terminal, "HF_HUB_OFFLINE is set");
}

#[test]
fn the_token_follows_a_redirect_within_the_hub_and_no_further() {
    let store = StandIn::start(|_, out| reply(out, "200 OK", tokenizer()));
    let file = format!("302 Found\r\nLocation: {}/blob", store.url());
    let hub = StandIn::start(move |request, out| match &*request.target {
        _ if request
            .headers
            .get("authorization")
            .is_none_or(|value| value != "Bearer hf_secret") =>
        {
            reply(out, "401 Unauthorized", "")
        }
        "/org/gated/resolve/main/tokenizer.json" => reply(out, "307 Moved\r\nLocation: /cache", ""),
        _ => reply(out, &file, ""),
    });
    let (server, here) = (StandIn::start(serve), Workspace::new());
    here.write("hf/token", "hf_secret\n");
    let variables = [("HF_ENDPOINT", &*hub.url()), ("HF_HOME", "hf"), ("HF_HUB_OFFLINE", "false")];
    measure(&here, &(run(&server.url()) + " --tokenizer org/gated"), &variables);
    let [download] = &store.requests()[..] else { panic!("{:?}", store.requests()) };
    assert!(!download.headers.contains_key("authorization"));
}
