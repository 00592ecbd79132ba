//! `servescope site` and `servescope view`, short of a browser.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use crate::support::{Process, SERVESCOPE, Workspace, assert_contains};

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

fn all_files(here: &Workspace, folder: &str) -> Vec<std::path::PathBuf> {
    let walk = walkdir::WalkDir::new(here.path(folder)).sort_by_file_name();
    let relative =
        |entry: walkdir::DirEntry| entry.path().strip_prefix(here.path(folder)).unwrap().to_owned();
    walk.into_iter().map(|entry| relative(entry.unwrap())).collect()
}

#[test]
fn a_narrower_build_leaves_nothing_of_one_that_was_killed() {
    let here = Workspace::new();
    let narrow = |out: &str| here.run(&format!("site examples --where backend=rhaiis --out {out}"));
    // The system kills it in the middle of its first large file.
    let kill_while_writing = |out: &str| {
        let script = format!("ulimit -c 0 -f 200; exec {SERVESCOPE} site examples --out {out}");
        let killed = Command::new("bash").args(["-c", &script]).current_dir(here.path("")).output();
        assert_eq!(killed.unwrap().status.code(), None);
    };
    narrow("fresh");
    // This one stops once the data is written, and before the list of it is.
    std::fs::create_dir_all(here.path("site/servescope.json")).unwrap();
    here.refusal("site examples --out site");
    std::fs::remove_dir(here.path("site/servescope.json")).unwrap();
    assert_eq!(data_files(&here).len(), 1);
    kill_while_writing("site");
    narrow("site");
    assert_eq!(all_files(&here, "site"), all_files(&here, "fresh"));

    narrow("fresh-page/a.html");
    kill_while_writing("page/a.html");
    narrow("page/a.html");
    assert_eq!(all_files(&here, "page"), all_files(&here, "fresh-page"));
}

#[test]
fn data_files_that_no_list_names_are_removed_only_if_a_site_wrote_them() {
    let here = Workspace::new();
    here.run("site examples --out site");
    let wide = data_files(&here).remove(0);
    for list in ["site/servescope.json", "site/index.html"] {
        std::fs::remove_file(here.path(list)).unwrap();
    }
    let mine = "0123456789abcdef.arrow".to_owned();
    here.write(&format!("site/data/{mine}"), here.read("examples/examples.arrow"));
    here.run("site examples --where backend=rhaiis --out site");
    let left = data_files(&here);
    assert!(left.len() == 2 && left.contains(&mine) && !left.contains(&wide), "{left:?}");
}
