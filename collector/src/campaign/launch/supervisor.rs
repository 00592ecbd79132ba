//! `servescope supervise`: runs one server, and leaves none of its processes behind.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use tokio::net::TcpStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep, timeout};

use super::status::{Ending, Status};
use super::{Assignment, Launch, container, log};
use crate::os::processes;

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
    let assignment: Assignment =
        serde_json::from_str(&line).context("only `run` can use this command")?;
    if let Err(error) = run_server(&assignment).await {
        send_status(&Status::Failed(format!("{error:#}")));
    }
    Ok(())
}

/// Writes a line to the pipe that the campaign reads. The campaign may be gone already.
fn send_status(status: &Status) {
    let _ = writeln!(io::stdout(), "{}", serde_json::json!(status));
}

/// Starts the server, waits until it or the campaign ends, and then stops all of its processes.
async fn run_server(assignment: &Assignment) -> Result<()> {
    let mut terminated = signal(SignalKind::terminate())?;
    // Orphans become our children, so that a server which detaches its workers loses none.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    let mut lock = log::open(&assignment.lock)?;
    // A killed campaign's supervisor may still be stopping its server. Not every file system locks.
    let _ = lock.lock();
    stop_leftover(assignment, &mut lock).await;
    until_free(&assignment.launch.address).await?;

    let server = spawn(&assignment.launch, &assignment.log, &assignment.launch.command.words)?;
    record(&lock, &assignment.launch);
    send_status(&Status::Started);
    let campaign_ended = tokio::task::spawn_blocking(|| io::stdin().read(&mut [0]));
    let ending = tokio::select! {
        ending = ending(server, &assignment.launch, &lock) => Some(ending),
        _ = campaign_ended => None,
        _ = terminated.recv() => Some(WaitStatus::Signaled(server, Signal::SIGTERM, false)),
    };
    ending.into_iter().for_each(|status| send_status(&Status::Ended(describe(status))));
    // The name may then be another's container.
    let made_none = assignment.launch.command.is_container()
        && ending == Some(WaitStatus::Exited(server, container::NOT_CREATED));
    if !made_none
        && let Err(why) = run_stop_command(&assignment.launch, &assignment.log).await
        && ending.is_none()
    {
        send_status(&Status::StopCommandFailed(why));
    }
    stop(server, || processes::descendants(&[std::process::id()]), || reap().has_children).await;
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

fn spawn(launch: &Launch, log: &Path, words: &[String]) -> Result<Pid> {
    let log = log::open(log)?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(&launch.command.env).current_dir(&launch.folder);
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
    let child = command.spawn().with_context(|| format!("cannot start {}", words[0]))?;
    Ok(Pid::from_raw(child.id() as i32))
}

struct Reaped {
    /// Since the last look.
    ended: Vec<WaitStatus>,
    has_children: bool,
}

fn reap() -> Reaped {
    let mut ended = Vec::new();
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return Reaped { ended, has_children: true },
            Ok(status) => ended.push(status),
            Err(_) => return Reaped { ended, has_children: false },
        }
    }
}

fn has_failed(status: &WaitStatus) -> bool {
    !matches!(status, WaitStatus::Exited(_, 0))
}

fn describe(status: WaitStatus) -> Ending {
    match status {
        WaitStatus::Exited(_, code) => Ending::Exited(code),
        WaitStatus::Signaled(_, signal, _) => Ending::Killed(signal.to_string()),
        _ => Ending::Unknown,
    }
}

/// A command that succeeds may have left its server running: as a daemon, or in a container.
async fn ending(command: Pid, launch: &Launch, lock: &File) -> WaitStatus {
    let may_be_elsewhere = launch.stop.is_some() && !launch.command.is_attached_container();
    loop {
        let Reaped { ended, has_children } = reap();
        let is_over = !has_children && !may_be_elsewhere;
        let decides = |status: &&WaitStatus| is_over || status.pid() == Some(command);
        match ended.iter().filter(decides).copied().find(has_failed) {
            Some(status) => return status,
            None if is_over => return WaitStatus::Exited(command, 0),
            None if !ended.is_empty() => record(lock, launch),
            None => {}
        }
        sleep(LOOK_EVERY).await;
    }
}

/// Says what went wrong.
async fn run_stop_command(launch: &Launch, log: &Path) -> Result<(), String> {
    let Some(words) = &launch.stop else { return Ok(()) };
    let stopper = spawn(launch, log, words).map_err(|error| format!("failed: {error:#}"))?;
    let ended = async {
        loop {
            match reap().ended.into_iter().find(|status| status.pid() == Some(stopper)) {
                Some(status) => return status,
                None => sleep(LOOK_EVERY).await,
            }
        }
    };
    let status = timeout(LONG_WAIT, ended).await.map_err(|_| "did not end")?;
    if has_failed(&status) { Err(describe(status).to_string()) } else { Ok(()) }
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

/// The launch's mark, and a line for each of its processes. It is needed only if we are killed too.
fn record(mut lock: &File, launch: &Launch) {
    let processes = processes::descendants(&[std::process::id()]);
    let lines =
        [launch.mark()].into_iter().chain(processes.into_iter().filter_map(processes::identity));
    let _ =
        lock.set_len(0).and_then(|()| lock.write_all(Vec::from_iter(lines).join("\n").as_bytes()));
}

async fn stop_leftover(assignment: &Assignment, lock: &mut File) {
    let mut record = String::new();
    let _ = lock.read_to_string(&mut record);
    let mut lines = record.lines();
    let Some(mark) = lines.next() else { return };
    if let Some(launch) = assignment.all.iter().find(|launch| launch.mark() == mark) {
        // If it stays, its port is found taken.
        let _ = run_stop_command(launch, &assignment.log).await;
    }
    for line in lines {
        let id = line.split(' ').next().and_then(|id| id.parse::<u32>().ok());
        let is_same = |&id: &u32| id > 1 && processes::identity(id).as_deref() == Some(line);
        let Some(id) = id.filter(is_same) else { continue };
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
