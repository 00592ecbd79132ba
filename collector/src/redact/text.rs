//! Takes prompts, keys, addresses and folders out of free text, by their shape.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use super::{addresses, folders, keys, pattern, prompts};

static ENCODED_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\S*%[0-9A-Fa-f]{2}\S*"));

/// Who wrote a text, which decides what gets the benefit of the doubt.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// A server's log. Anything that may be an address is one.
    Server,
    /// A value in the results. `0.6.3.1` is a version there, and links to well-known sites stay.
    Results,
    /// `servescope.toml`, which is written to be read. Links stay unless they look internal.
    Maintainer,
}

pub fn clean(text: &str, origin: Origin) -> String {
    // A word stays encoded unless it hides something.
    let clean_decoded = |found: &Captures| {
        let plain = decoded(&found[0]);
        let cleaned = clean_plain(&plain, origin);
        if cleaned == plain { found[0].to_owned() } else { cleaned }
    };
    ENCODED_WORD.replace_all(&clean_plain(text, origin), clean_decoded).into_owned()
}

/// Undoes percent-encoding, which a link inside a link has more than once. It stays one word, so
/// that an encoded space does not end a path or a key.
fn decoded(word: &str) -> String {
    const MOST_LAYERS: usize = 3;
    let decode = |text: String, _| percent_decode_str(&text).decode_utf8_lossy().into_owned();
    (0..MOST_LAYERS).fold(word.to_owned(), decode).replace(char::is_whitespace, "_")
}

fn clean_plain(text: &str, origin: Origin) -> String {
    let text = &prompts::hide(text);
    let between_urls = |text: &str| {
        let text = addresses::hide_mail(&addresses::hide_logins(&keys::hide_user_flags(text)));
        addresses::hide_bare(&folders::hide(&keys::hide(&text)), origin)
    };
    let (mut cleaned, mut end) = (String::new(), 0);
    for url in addresses::urls(text) {
        cleaned += &between_urls(&text[end..url.start]);
        end = url.end;
        let url = &text[url];
        // A public site's link may carry something private as a parameter.
        let parameters = url.split_once(['?', '#']).map_or("", |(_, parameters)| parameters);
        let is_harmless = addresses::hide_mail(&folders::hide(parameters)) == parameters;
        cleaned +=
            if is_harmless && addresses::is_public(url, origin) { url } else { addresses::ADDRESS };
    }
    cleaned + &between_urls(&text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn private_text_is_hidden_wherever_it_stands() {
        for (text, cleaned) in [
            ("at https://llm.acme.com/k3y/v1, twice", "at [address], twice"),
            ("https://me:pw@github.com/a/b", "[address]"),
            ("https://github.com/a/b?token=abc", "[address]"),
            ("postgres:pw@db/results", "[address]"),
            ("vLLM-0.24.0 on node-10.0.0.5", "vLLM-0.24.0 on node-[address]"),
            ("('192.168.1.7', 8000) or 54.1.2.3.", "('[address]', 8000) or [address]."),
            ("[fd00::12]:8000 and fe80::1", "[address] and [address]"),
            ("vllm.ns.svc.cluster.local and gpu7.acme.com", "[address] and [address]"),
            ("gpu7.acme.de and gpu7.acme.co.uk", "[address] and [address]"),
            ("gpu-node:8000, ip-10-0-0-5, db.acme:5432", "[address], [address], [address]"),
            ("Pool(host='minio', port=9000)", "Pool(host='***', port=9000)"),
            ("H200-/home/ann/models/m-8", "H200-…/m-8"),
            ("in /home/ann/, ~/work and ~bo", "in [folder], …/work and ~bo"),
            ("/Users/Ann Lee/m.gguf", "…/m.gguf"),
            (r"C:\Users\ann\m.gguf", "…/m.gguf"),
            ("../../ann/m and nfs/home/ann/m", "…/m and …/m"),
            ("/root/.cache/hub/models--org--m/snapshots/0a1b", "org/m"),
            ("$HOME/ann/m, ${HOME}/ann/m and ~ann.lee2/x/m", "…/m, …/m and …/m"),
            (r"%USERPROFILE%\ann\m and ~\ann\m", "…/m and …/m"),
            ("at %2Fhome%2Fann%2Fm or %252Fhome%252Fann", "at …/m or [folder]"),
            ("http%3A%2F%2Fgpu7%2Fv1 and http://gpu7/a%20b", "[address] and [address]"),
            ("https://github.com/a/b?path=%2Fhome%2Fann", "[address]"),
            (
                "ask ann.lee+x@acme.com, ann%40acme.io or ann@10.0.0.5.",
                "ask [address], [address] or [address].",
            ),
            ("curl -u admin:pw -su 'admin:p w' -uadmin:pw", "curl -u *** -su *** -u***"),
            ("curl --user=admin:p@w --proxy-user admin:pw", "curl --user=*** --proxy-user ***"),
            ("a=1 system_prompt=Solve x=1 for Ann b=2", "a=1 system_prompt=*** b=2"),
            (r#"with prompt="Hi, Ann" twice"#, "with prompt=*** twice"),
            ("--system-prompt 'Be brief' -n 2", "--system-prompt *** -n 2"),
            ("system_prompt: No jokes about Ann", "system_prompt: ***"),
            ("HF_TOKEN=abc --db-pass abc", "HF_TOKEN=*** --db-pass ***"),
            (r#"{"apiKey": "a b", "n": 1}"#, r#"{"apiKey": "***", "n": 1}"#),
            ("Authorization: Bearer abc, password: abc", "Authorization: ***, password: ***"),
            ("with Bearer abcd1234 or key abcd1234", "with Bearer *** or key ***"),
            ("used sk-proj-abc123 and hf_aBcDeFgHiJkLmNoPqRsT", "used *** and ***"),
        ] {
            assert_eq!(clean(text, Origin::Results), cleaned);
            assert_eq!(clean(cleaned, Origin::Results), cleaned);
        }
    }

    #[test]
    fn ordinary_text_stays() {
        for text in [
            "vLLM-0.6.3.1, TensorRT-10.0.1.6, v10.0.1.6, 550.54.15, vLLM-0.24.local",
            "meta-llama/Llama-3.3-70B-Instruct, hf.co/org/m:Q4_K_M, llama3:8192, llama.cpp",
            "accounts/fireworks/models/m on api.together.xyz, quay.io/org/vllm:0.9.1",
            "python -u serve.py, claude@20240229, 50%25 at $2/hour, a%20b, long prompt: slow",
            "num_prompts=100 cache_prompt=true system_prompt_len=2000 prompt=512",
            "/v1/chat/completions, 1000/1000, ~512/~128, tokens/s/gpu, either / or",
            "prompts.local.jsonl #0a1b2c, 5d4cbe12-c876-4946-8264-6d1bfb612f67",
            "first token: late, second pass vLLM-0.24.0, max_token=128, isl:8000, hf_transfer",
            "2026-03-01T14:00:00Z, std::bad_alloc, model.py:1973, task-specific, Basic setup",
            "see https://github.com/org/repo/commit/5d4cbe12c876494682646d1bfb612f675d4cbe12.",
        ] {
            assert_eq!(clean(text, Origin::Results), text);
        }
    }

    #[test]
    fn a_maintainers_links_stay_unless_they_look_internal() {
        let credit = "From https://blog.acme.com/2026/llama-3-benchmarks?page=2.";
        assert_eq!(clean(credit, Origin::Maintainer), credit);
        for link in [
            "http://wiki/page",
            "https://wiki.corp.acme.com/page",
            "http://10.0.0.5/",
            "https://acme.com:8443/",
            "https://acme.com/0a1b2c3d4e5f6a7b8c9d/v1",
        ] {
            assert_eq!(clean(link, Origin::Maintainer), "[address]");
        }
    }
}
