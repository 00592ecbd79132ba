//! Systems other than Linux give no help with timing reads.

use std::io;
use std::task::{Context, Poll};

use tokio::io::ReadBuf;
use tokio::net::TcpStream;
use tokio::time::Instant;

pub enum KernelReads {}

impl KernelReads {
    pub fn enable(_: &TcpStream) -> Option<Self> {
        None
    }

    pub fn wake_at_bytes(&mut self, _: &TcpStream, _: usize) -> io::Result<()> {
        match *self {}
    }

    pub fn stop_waiting(&mut self) {
        match *self {}
    }

    pub fn poll_read(
        &mut self,
        _: &TcpStream,
        _: &mut Context,
        _: &mut ReadBuf,
    ) -> Poll<io::Result<Option<Instant>>> {
        match *self {}
    }
}
