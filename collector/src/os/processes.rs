//! What Linux's `/proc` says of this machine's processes. Elsewhere, nothing is found.

use std::collections::HashSet;
use std::fs;

struct Process {
    id: u32,
    parent: u32,
    /// In clock ticks since the machine started.
    started: u64,
}

fn process(id: u32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name before these may hold spaces and brackets.
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let (parent, started) = (fields.get(1)?.parse().ok()?, fields.get(19)?.parse().ok()?);
    // While its other threads end, a dead process still holds its ports and its GPUs.
    (fields[0] != "Z" || fields[17] != "1").then_some(Process { id, parent, started })
}

fn ids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// These processes' children, their children, and so on.
pub fn descendants(roots: &[u32]) -> Vec<u32> {
    let mut others: Vec<Process> = ids().filter_map(process).collect();
    let (mut found, mut parents) = (Vec::new(), roots.to_vec());
    while !parents.is_empty() {
        let children = others.extract_if(.., |process| parents.contains(&process.parent));
        parents = children.map(|process| process.id).collect();
        found.extend(&parents);
    }
    found
}

/// Unlike its id, this is never given to another process. `None` once it has ended.
pub fn identity(id: u32) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{id} {} {}", process(id)?.started, boot.trim()))
}

/// The processes that listen on a TCP port, among those that we may look into.
pub fn listening_on(port: u16) -> Vec<u32> {
    const LISTENING: &str = "0A";
    let tables = ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("/proc/net/{name}")));
    let socket = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTENING, _, _, _, _, _, inode, ..] => {
            local.ends_with(&format!(":{port:04X}")).then(|| format!("socket:[{inode}]"))
        }
        _ => None,
    };
    let sockets: HashSet<String> =
        tables.iter().flatten().flat_map(|table| table.lines()).filter_map(socket).collect();
    let holds_one = |id: &u32| {
        let files = fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
        let mut targets = files.filter_map(|file| fs::read_link(file.path()).ok());
        targets.any(|target| target.to_str().is_some_and(|target| sockets.contains(target)))
    };
    ids().filter(|id| !sockets.is_empty() && holds_one(id)).collect()
}
