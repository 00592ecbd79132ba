//! `servescope site` and `servescope view`, short of a browser.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::{Process, Workspace, assert_contains};

fn data_files(here: &Workspace) -> Vec<String> {
    let entries = here.path("site/data").read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_rebuild_replaces_our_files_and_no_others() {
    let here = Workspace::new();
    here.write("site/CNAME", "ours to keep");
    here.run("site examples --out site");
    let first = data_files(&here);
    here.run("site examples --where backend=rhaiis --out site");
    let second = data_files(&here);
    assert!(second.len() == 1 && second != first);
    assert_eq!(here.read("site/CNAME"), b"ours to keep");

    assert_contains(&String::from_utf8_lossy(&here.read("site/index.html")), &second[0]);
    let published = here.read(&format!("site/data/{}", second[0]));
    assert!(!String::from_utf8_lossy(&published).contains("vLLM-0.24.0"), "a filtered name leaked");
    here.run("site examples --out examples");
    assert_eq!(here.rows(".").len(), 100, "the site's copies count as results");

    here.write("blog/index.html", "my blog");
    assert_contains(&here.refusal("site examples --out blog"), "not part of a servescope site");
    assert_eq!(here.read("blog/index.html"), b"my blog");
}

#[test]
fn view_answers_only_under_a_loopback_name() {
    let here = Workspace::new();
    let (_view, url) = Process::serving(&mut here.command("view examples --port 0"));
    let reply = |host: &str| {
        let mut stream =
            TcpStream::connect(url.trim_start_matches("http://").trim_end_matches('/')).unwrap();
        write!(
            stream,
            "GET /servescope.json HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
        )
        .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        reply
    };
    assert_contains(&reply("localhost:8787"), "examples.arrow");
    assert_contains(&reply("rebound.example"), "403 Forbidden");
}
