//! What Linux's `/proc` says of this machine's processes.

use std::collections::HashSet;

use procfs::net::TcpState;
use procfs::process::{FDTarget, Process, Stat};

fn all() -> impl Iterator<Item = Process> {
    procfs::process::all_processes().into_iter().flatten().flatten()
}

/// `None` once the process has ended.
fn status_while_alive(process: &Process) -> Option<Stat> {
    // While its other threads end, a dead process still holds its ports and its GPUs.
    process.stat().ok().filter(|status| status.state != 'Z' || status.num_threads != 1)
}

/// These processes' children, their children, and so on.
pub fn descendants(roots: &[u32]) -> Vec<u32> {
    let mut others = Vec::from_iter(all().filter_map(|process| status_while_alive(&process)));
    let (mut found, mut parents) = (Vec::new(), roots.to_vec());
    while !parents.is_empty() {
        let children = others.extract_if(.., |status| parents.contains(&(status.ppid as u32)));
        parents = children.map(|status| status.pid as u32).collect();
        found.extend(&parents);
    }
    found
}

/// A text that, unlike the id, is never given to another process. `None` once the process has ended.
///
/// Lock files store it, so its form must stay: the id, the start in clock ticks since the machine
/// started, and the id of that start of the machine.
pub fn identity(id: u32) -> Option<String> {
    let status = status_while_alive(&Process::new(id.try_into().ok()?).ok()?)?;
    let boot = procfs::sys::kernel::random::boot_id().ok()?;
    Some(format!("{id} {} {}", status.starttime, boot.trim()))
}

/// The processes that listen on a TCP port, among those that we may look into.
pub fn listening_on(port: u16) -> Vec<u32> {
    let sockets = [procfs::net::tcp(), procfs::net::tcp6()].into_iter().flatten().flatten();
    let inodes: HashSet<u64> = sockets
        .filter(|socket| socket.state == TcpState::Listen && socket.local_address.port() == port)
        .map(|socket| socket.inode)
        .collect();
    let holds_one = |process: &Process| {
        let mut files = process.fd().into_iter().flatten().flatten();
        files.any(|file| matches!(file.target, FDTarget::Socket(inode) if inodes.contains(&inode)))
    };
    let listeners = all().filter(|process| !inodes.is_empty() && holds_one(process));
    listeners.map(|process| process.pid as u32).collect()
}

#[cfg(test)]
mod tests {
    use std::fs::read_to_string;

    use super::*;

    #[test]
    fn an_identity_has_the_form_that_earlier_versions_stored() {
        let id = std::process::id();
        let status = read_to_string("/proc/self/stat").unwrap();
        let started = status.rsplit_once(") ").unwrap().1.split(' ').nth(19).unwrap();
        let boot = read_to_string("/proc/sys/kernel/random/boot_id").unwrap();
        assert_eq!(identity(id), Some(format!("{id} {started} {}", boot.trim())));
    }

    #[test]
    fn this_process_is_found_by_its_port_and_by_its_parent() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let id = std::process::id();
        assert!(listening_on(listener.local_addr().unwrap().port()).contains(&id));
        assert!(descendants(&[std::os::unix::process::parent_id()]).contains(&id));
    }
}
