//! A TCP stream that knows when its bytes arrived.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::Instant;

use super::kernel::KernelReads;

/// How replies are read and timed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reads {
    /// As exact, but under heavy load the middle of most streams is read in batches
    Batched,
    /// Every chunk as it comes, dated by the kernel
    Exact,
    /// Every chunk as it comes, dated by the clock. Systems other than Linux always do this
    Portable,
}

pub struct Socket {
    tcp: TcpStream,
    kernel: Option<KernelReads>,
    arrived: Instant,
}

impl Socket {
    pub async fn connect(address: SocketAddr, reads: Reads) -> io::Result<Self> {
        let tcp = TcpStream::connect(address).await?;
        tcp.set_nodelay(true)?;
        let kernel = if reads == Reads::Portable { None } else { KernelReads::enable(&tcp) };
        Ok(Self { tcp, kernel, arrived: Instant::now() })
    }

    /// When the last byte read so far reached this machine.
    pub fn arrived(&self) -> Instant {
        self.arrived
    }

    pub fn can_batch(&self) -> bool {
        self.kernel.is_some()
    }

    /// Makes reads wait until this many bytes have come, or the connection closes.
    pub fn wake_at_bytes(&mut self, bytes: usize) -> io::Result<()> {
        self.kernel.as_mut().map_or(Ok(()), |kernel| kernel.wake_at_bytes(&self.tcp, bytes))
    }

    /// Makes the kernel acknowledge what arrives without its usual delay of 40 ms.
    ///
    /// A server that leaves Nagle's algorithm on, as Dynamo does, holds its first tokens back until
    /// its headers are acknowledged. Linux begins to delay acknowledgements when a connection sends
    /// soon after it has received, so once per request is enough, and no token pays for it.
    pub fn acknowledge_promptly(&self) {
        // It fails only on a dead connection, which the next read reports.
        #[cfg(target_os = "linux")]
        let _ = self.tcp.set_quickack(true);
    }

    /// Makes the next read take whatever has come, however little.
    pub fn stop_waiting(&mut self) {
        if let Some(kernel) = &mut self.kernel {
            kernel.stop_waiting();
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let Self { tcp, kernel, arrived } = self.get_mut();
        let stamp = match kernel {
            Some(kernel) => ready!(kernel.poll_read(tcp, cx, buffer))?,
            None => ready!(Pin::new(tcp).poll_read(cx, buffer)).map(|()| None)?,
        };
        *arrived = stamp.unwrap_or_else(Instant::now).max(*arrived);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.tcp).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_shutdown(cx)
    }
}
