//! Replies that redirect, are compressed, or echo the address.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::stand_in::{StandIn, chunk, events, model_list, reply, serve};
use super::{REQUESTS, assert_all_succeeded, measure, refusal, run};
use crate::support::{Workspace, assert_contains, figure};

const KEY: [(&str, &str); 1] = [("SERVESCOPE_API_KEY", "sk-secret")];

#[test]
fn a_redirect_is_followed_once_and_never_timed() {
    for status in [301, 307, 308] {
        let server =
            StandIn::start(move |request, out| match request.target.starts_with("/New/") {
                true => serve(request, out),
                false => reply(
                    out,
                    &format!("{status} Moved\r\nLocation: /New{}", request.target),
                    "moved",
                ),
            });
        let here = Workspace::new();
        assert_contains(&measure(&here, &run(&server.url()), &KEY), "The server redirects");
        assert_all_succeeded(&here);
        let requests = server.requests();
        let redirected = requests.iter().filter(|request| request.target == "/v1/chat/completions");
        assert_eq!(redirected.count(), 1);
        assert!(
            requests.iter().all(|request| request.headers["authorization"] == "Bearer sk-secret")
        );
    }
}

#[test]
fn a_redirect_that_begins_under_load_is_a_failure_and_not_a_slow_request() {
    let server = StandIn::start(|request, out| {
        match (&*request.target, request.body["max_tokens"].as_u64()) {
            ("/v1/chat/completions", Some(4)) => reply(out, "307 Moved\r\nLocation: /other", ""),
            _ => serve(request, out),
        }
    });
    let terminal = measure(&Workspace::new(), &run(&server.url()), &[]);
    assert_contains(&terminal, "HTTP 307");
    assert!(server.requests().iter().all(|request| request.target != "/other"));
}

#[test]
fn a_redirect_to_another_origin_or_in_a_circle_is_reported() {
    let (elsewhere, here) = (StandIn::start(serve), Workspace::new());
    for (origin, message) in [
        (elsewhere.url(), format!("it redirects to {},", elsewhere.url())),
        (String::new(), "it redirects more than 5 times".to_owned()),
    ] {
        let server = StandIn::start(move |request, out| {
            reply(out, &format!("307 Moved\r\nLocation: {origin}{}", request.target), "")
        });
        for model in ["", " --model m"] {
            assert_contains(&refusal(&here, &(run(&server.url()) + model), &KEY), &message);
        }
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn compressed_replies_are_read_and_each_token_keeps_its_time() {
    const GAP_MS: u64 = 30;
    let server = StandIn::start(|request, out| {
        out.set_nodelay(true)?;
        out.write_all(
            b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n",
        )?;
        let parts = if request.method == "POST" { events(request) } else { vec![model_list()] };
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        for (number, part) in parts.iter().enumerate() {
            sleep(Duration::from_millis(if number == 0 { 0 } else { GAP_MS }));
            encoder.write_all(part.as_bytes()).and_then(|()| encoder.flush())?;
            out.write_all(&chunk(std::mem::take(encoder.get_mut())))?;
        }
        out.write_all(&[chunk(encoder.finish()?), chunk("")].concat())
    });
    let here = Workspace::new();
    measure(&here, &run(&server.url()), &[]);
    assert_all_succeeded(&here);
    let itl = figure(&here.rows("run.arrow")[0], "itl_median");
    assert!(itl > GAP_MS as f64 * 0.8, "{itl} ms");
    assert!(
        server.requests().iter().all(|request| request.headers["accept-encoding"] == "identity")
    );
}

#[test]
fn a_key_in_the_path_is_neither_shown_nor_stored() {
    let measured = AtomicUsize::new(0);
    let server = StandIn::start(move |request, out| {
        let is_measured = request.body["max_tokens"] == 4;
        if request.target.contains("/wrong/")
            || (is_measured && measured.fetch_add(1, SeqCst) < REQUESTS / 2)
        {
            reply(out, "404 Not Found", format!("Cannot reach {}", request.target))
        } else {
            serve(request, out)
        }
    });
    let here = Workspace::new();
    let error = refusal(&here, &run(&format!("{}/wrong/hush4Zq81x7T", server.url())), &[]);
    let terminal = measure(&here, &run(&format!("{}/k/hush4Zq81x7T/v1", server.url())), &[]);
    assert!(error.contains("Cannot reach") && terminal.contains("Cannot reach"));
    let files = ["run.arrow", "run.requests.arrow"].map(|name| here.read(name)).concat();
    assert!(!(error + &terminal + &String::from_utf8_lossy(&files)).contains("hush"));
}
