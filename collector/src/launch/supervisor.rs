//! `servescope supervise`: runs one server, and leaves none of its processes behind.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use tokio::net::TcpStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep, timeout};

use super::{Orders, STARTED, log};
use crate::processes;

const LOOK_EVERY: Duration = Duration::from_millis(25);
/// From the request to stop until the kill, as in Docker.
const GRACE: Duration = Duration::from_secs(10);
/// For a `stop` command, and for killed processes to give back their GPU memory.
const LONG_WAIT: Duration = Duration::from_secs(120);
/// A container engine gives a port back a moment after the container has gone.
const PORT_WAIT: Duration = Duration::from_secs(2);

pub async fn supervise() -> Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let orders: Orders = serde_json::from_str(&line).context("only `run` can use this command")?;
    if let Err(error) = keep(&orders).await {
        tell(&format!("{error:#}"));
    }
    Ok(())
}

/// The campaign may be gone already.
fn tell(news: &str) {
    let _ = writeln!(io::stdout(), "{news}");
}

async fn keep(orders: &Orders) -> Result<()> {
    let mut terminated = signal(SignalKind::terminate())?;
    // Orphans become our children, so that a server which detaches its workers loses none.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    let mut lock = log::open(&orders.lock)?;
    // A killed campaign's supervisor may still be stopping its server. Not every file system locks.
    let _ = lock.lock();
    stop_leftover(orders, &mut lock).await;
    until_free(&orders.launch.address).await?;

    let server = spawn(orders, &orders.launch.command.words)?;
    // Without the record, only a kill of both our processes is not recovered from.
    let _ =
        lock.write_all(processes::identity(server.as_raw() as u32).unwrap_or_default().as_bytes());
    tell(STARTED);
    let may_be_elsewhere =
        orders.launch.stop.is_some() && !orders.launch.command.is_attached_container();
    let campaign_ended = tokio::task::spawn_blocking(|| io::stdin().read(&mut [0]));
    tokio::select! {
        ending = ending(server, may_be_elsewhere) => tell(&ending),
        _ = campaign_ended => {}
        _ = terminated.recv() => tell("it was stopped by a signal"),
    }
    run_stop_command(orders).await;
    stop(server, || processes::descendants(&[std::process::id()]), || reap(server).has_children)
        .await;
    Ok(lock.set_len(0)?)
}

async fn until_free((host, port): &(String, u16)) -> Result<()> {
    let deadline = Instant::now() + PORT_WAIT;
    while matches!(timeout(PORT_WAIT, TcpStream::connect((&**host, *port))).await, Ok(Ok(_))) {
        ensure!(
            Instant::now() < deadline,
            "another program listens on port {port}, and would be measured in its place. Stop it, \
             or use another port"
        );
        sleep(super::LOOK_EVERY).await;
    }
    Ok(())
}

fn spawn(orders: &Orders, words: &[String]) -> Result<Pid> {
    let log = log::open(&orders.log)?;
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .envs(orders.launch.command.env.clone())
        .current_dir(&orders.launch.folder);
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
    let child = command.spawn().with_context(|| format!("cannot start {}", words[0]))?;
    Ok(Pid::from_raw(child.id() as i32))
}

struct Reaped {
    /// The wanted process's, if it has ended since the last look.
    status: Option<WaitStatus>,
    has_children: bool,
}

fn reap(wanted: Pid) -> Reaped {
    let mut status = None;
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return Reaped { status, has_children: true },
            Ok(ended) if ended.pid() == Some(wanted) => status = Some(ended),
            Ok(_) => {}
            Err(_) => return Reaped { status, has_children: false },
        }
    }
}

/// A command that succeeds may have left its server running: as a daemon, or in a container.
async fn ending(server: Pid, may_be_elsewhere: bool) -> String {
    loop {
        let Reaped { status, has_children } = reap(server);
        match status {
            Some(WaitStatus::Exited(_, code @ 1..)) => {
                return format!("it exited with status {code}");
            }
            Some(WaitStatus::Signaled(_, signal, _)) => {
                return format!("it was killed by signal {signal}");
            }
            _ if !has_children && !may_be_elsewhere => return "it exited with status 0".into(),
            _ => sleep(LOOK_EVERY).await,
        }
    }
}

async fn run_stop_command(orders: &Orders) {
    match orders.launch.stop.as_ref().map(|words| spawn(orders, words)) {
        Some(Ok(stopper)) => wait_while(LONG_WAIT, || reap(stopper).status.is_none()).await,
        Some(Err(error)) => {
            drop(log::open(&orders.log).and_then(|mut log| writeln!(log, "==== {error:#}")))
        }
        None => {}
    }
}

/// Asks a process group and its strays to end, and then kills them.
async fn stop(group: Pid, members: impl Fn() -> Vec<u32>, is_running: impl Fn() -> bool) {
    // Any of them may have ended by now.
    let send = |signal| {
        let _ = killpg(group, signal);
        let strays = members().into_iter().map(|id| Pid::from_raw(id as i32));
        // Some servers take a second signal to mean that they must not clean up.
        for stray in strays.filter(|&id| nix::unistd::getpgid(Some(id)) != Ok(group)) {
            let _ = kill(stray, signal);
        }
    };
    if is_running() {
        send(Signal::SIGTERM);
        wait_while(GRACE, &is_running).await;
    }
    wait_while(LONG_WAIT, || is_running().then(|| send(Signal::SIGKILL)).is_some()).await;
}

async fn wait_while(patience: Duration, is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + patience;
    while is_so() && Instant::now() < deadline {
        sleep(LOOK_EVERY).await;
    }
}

/// A server is still on record only if its supervisor was killed too.
async fn stop_leftover(orders: &Orders, lock: &mut File) {
    let mut record = String::new();
    if lock.read_to_string(&mut record).is_err() || record.is_empty() {
        return;
    }
    run_stop_command(orders).await;
    let id = record.split(' ').next().and_then(|id| id.parse::<u32>().ok());
    if let Some(id) = id.filter(|&id| id > 1 && processes::identity(id) == Some(record.clone())) {
        let family = [vec![id], processes::descendants(&[id])].concat();
        let family: Vec<_> = family.into_iter().map(|id| (id, processes::identity(id))).collect();
        let left = || {
            let alive =
                family.iter().filter(|(id, was)| was.is_some() && processes::identity(*id) == *was);
            Vec::from_iter(alive.map(|(id, _)| *id))
        };
        stop(Pid::from_raw(id as i32), left, || !left().is_empty()).await;
    }
    let _ = lock.set_len(0);
}
