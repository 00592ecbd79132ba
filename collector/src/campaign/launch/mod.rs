//! Starts a deployment's server, tells when it is ready or gone, and stops it.
//!
//! A second process of ours, the supervisor, is the server's parent. It stops the server when the
//! pipe from the campaign closes, which also happens at a `kill -9`.

mod arguments;
mod command;
mod complaint;
mod container;
mod flags;
mod log;
mod shell;
mod status;
#[cfg(unix)]
mod supervisor;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

pub use command::LaunchCommand;
pub use shell::runs_script;
#[cfg(unix)]
pub use supervisor::supervise;

use crate::digest;
use crate::engine::monitor::{self, LocalLaunch};
use crate::engine::probe;
use crate::net::{Access, Reads, Target};
use crate::redact::stored_phrases::{BEFORE_READY, NOT_READY_AFTER};
use log::Log;
use status::{Ending, Status};

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Something that the user should know about a launched server.
#[derive(Debug)]
pub enum Notice {
    /// The server may still be running. `outcome` is such as "exited with status 1".
    StopCommandFailed { outcome: String },
}

/// How to start and stop a server.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub command: LaunchCommand,
    /// For a server that a signal to the command doesn't reach.
    pub stop: Option<Vec<String>>,
    /// Where both commands run.
    pub folder: PathBuf,
    /// Nothing else may be listening there.
    pub address: (String, u16),
    pub startup_timeout: Duration,
}

impl Launch {
    /// The same for two launches of one deployment. An edit of a script that it names changes it.
    pub fn fingerprint(&self) -> String {
        let mut bytes = self.command.identity().join("\0").into_bytes();
        for script in self.command.scripts() {
            bytes.extend(std::fs::read(self.folder.join(script)).unwrap_or_default());
        }
        digest::of(&bytes)
    }

    /// Names it in the lock file, which holds no command: whoever can write there must not get to run one.
    fn mark(&self) -> String {
        digest::of(format!("{:?}", self.stop).as_bytes())
    }
}

/// What the supervisor is sent. Not as arguments, which other users can see.
#[derive(Serialize, Deserialize)]
struct Assignment {
    launch: Launch,
    /// Every launch of the campaign, because a killed campaign may have left any of them running.
    all: Vec<Launch>,
    log: PathBuf,
    /// Locked while a server of this campaign runs.
    lock: PathBuf,
}

pub struct Launched {
    supervisor: Child,
    status_lines: Lines<BufReader<ChildStdout>>,
    ending: Option<Status>,
    log: Log,
    pub local: LocalLaunch,
}

impl Launched {
    /// The server's output is added to the file `log`.
    pub async fn start(launch: &Launch, all: &[Launch], log: &Path) -> Result<Self> {
        let (path, earlier_gpu_users) = (std::path::absolute(log)?, monitor::gpu_users());
        let log = Log::begin(&path, launch.command.secrets())?;
        let assignment = Assignment {
            launch: launch.clone(),
            all: all.to_vec(),
            lock: path.with_file_name(".running"),
            log: path,
        };
        let mut supervisor = supervisor_command()?.spawn().context("cannot start a process")?;
        let (stdin, stdout) = (supervisor.stdin.as_mut(), supervisor.stdout.take());
        let (stdin, stdout) = stdin.zip(stdout).expect("both are pipes");
        stdin.write_all((serde_json::to_string(&assignment)? + "\n").as_bytes()).await?;
        let local =
            LocalLaunch { ancestor: supervisor.id().unwrap_or_default(), earlier_gpu_users };
        Ok(Self {
            supervisor,
            status_lines: BufReader::new(stdout).lines(),
            ending: None,
            log,
            local,
        })
    }

    pub async fn until_ready(
        &mut self,
        url: &str,
        access: &Access,
        patience: Duration,
    ) -> Result<()> {
        // Until then, whatever answers there is not this server.
        match self.next_status().await.unwrap_or(Status::Failed("it was not started".into())) {
            Status::Started => {}
            failure => bail!("{}", self.ending.insert(failure)),
        }
        let ready = async {
            loop {
                if let Ok(target) = Target::new(url, access, Reads::Exact).await
                    && probe::is_ready(Arc::new(target)).await
                {
                    return;
                }
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        tokio::select! {
            biased;
            () = self.gone() => bail!("{BEFORE_READY}{}", self.ending().unwrap_or_default()),
            () = ready => Ok(()),
            () = tokio::time::sleep(patience) => bail!(
                "{NOT_READY_AFTER}{}. Check url, or raise startup_timeout.{}",
                humantime::format_duration(patience),
                self.log.quote(true)
            ),
        }
    }

    /// Returns when the server has ended by itself.
    pub async fn gone(&mut self) {
        if self.ending.is_none() {
            let status = self.next_status().await;
            self.ending = status.or(Some(Status::Failed("its supervisor was killed".into())));
        }
    }

    /// How it ended and what its log says, once [`gone`](Self::gone) has returned.
    pub fn ending(&self) -> Option<String> {
        let ending = self.ending.as_ref()?;
        // The last line of a server that was killed says nothing of the cause.
        let was_killed = matches!(ending, Status::Ended(Ending::Killed(_)));
        Some(format!("{ending}.{}", self.log.quote(!was_killed)))
    }

    /// Returns when the last of its processes has ended.
    pub async fn stop(&mut self) -> Option<Notice> {
        // Waiting closes the supervisor's input first. It fails only if that has been waited for.
        let _ = self.supervisor.wait().await;
        let mut notice = None;
        while let Some(status) = self.next_status().await {
            if let Status::StopCommandFailed(outcome) = status {
                notice = Some(Notice::StopCommandFailed { outcome });
            }
        }
        notice
    }

    /// `None` once the supervisor has ended.
    async fn next_status(&mut self) -> Option<Status> {
        serde_json::from_str(&self.status_lines.next_line().await.ok()??).ok()
    }
}

#[cfg(unix)]
fn supervisor_command() -> Result<Command> {
    // Unlike the path that it was started by, this outlasts an upgrade in the middle of the night.
    let running_program = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
    let mut command = Command::new(running_program.map_or_else(std::env::current_exe, Ok)?);
    command.arg0("servescope").arg("supervise").stdin(Stdio::piped()).stdout(Stdio::piped());
    // Signals to the campaign's group must leave it alive to clean up.
    command.stderr(Stdio::null()).process_group(0);
    Ok(command)
}

#[cfg(not(unix))]
fn supervisor_command() -> Result<Command> {
    bail!("launch needs a Unix system. Start the server yourself, and give only its url")
}
