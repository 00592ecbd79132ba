//! Programs that run beside a test, and end with it.

use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        super::timing::share_the_machine();
        // A group of its own, so that its children end with it.
        std::os::unix::process::CommandExt::process_group(command, 0);
        let program = command.get_program().to_owned();
        let child = command.stdin(Stdio::null()).spawn();
        Self(
            child.unwrap_or_else(|error| panic!("{program:?}: {error}. scripts/check installs it")),
        )
    }

    pub fn start_quietly(command: &mut Command) -> Self {
        Self::start(command.stdout(Stdio::null()).stderr(Stdio::null()))
    }

    /// Keeps it from running for a while, as a machine that is too busy would.
    pub fn pause(&self, time: Duration) {
        kill("STOP", &self.0.id().to_string());
        std::thread::sleep(time);
        kill("CONT", &self.0.id().to_string());
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn wait(&mut self) -> Option<i32> {
        self.0.wait().unwrap().code()
    }

    /// Starts a server that prints its address.
    pub fn serving(command: &mut Command) -> (Self, String) {
        let mut process = Self::start(command.stdout(Stdio::piped()).stderr(Stdio::null()));
        let address = BufReader::new(process.0.stdout.take().unwrap()).lines().next();
        (process, address.expect("it ended without an address").unwrap())
    }

    /// Sends a signal such as `INT`, and gives the exit status if there is one.
    pub fn stop_with(&mut self, signal: &str) -> Option<i32> {
        kill(signal, &self.0.id().to_string());
        self.wait()
    }
}

fn kill(signal: &str, id: &str) {
    Command::new("bash").args(["-c", r#"kill -s "$0" -- "$1""#, signal, id]).output().unwrap();
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            kill("KILL", &format!("-{}", self.0.id()));
            self.0.wait().unwrap();
        }
    }
}

pub fn is_listening(port: u16) -> bool {
    std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
}

pub fn is_running(id: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", id.trim()))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

/// A port that nothing listens on, and that no other test is given. It lies below the range from
/// which the system assigns ports, so that no other test's socket takes it in the meantime.
pub fn free_port() -> u16 {
    const PORTS: Range<u32> = 20_000..32_000;
    static GIVEN: AtomicU32 = AtomicU32::new(0);
    loop {
        // Two runs of the tests start at different places.
        let place = std::process::id().wrapping_mul(997).wrapping_add(GIVEN.fetch_add(1, Relaxed));
        let port = (PORTS.start + place % (PORTS.end - PORTS.start)) as u16;
        if !is_listening(port) {
            return port;
        }
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_so() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
