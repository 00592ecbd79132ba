//! The two things that Linux does for a benchmark client: it dates each packet as it arrives, so
//! a busy client still times it rightly, and it can hold a wake-up back until enough has come.

use std::io::{self, IoSliceMut};
use std::os::fd::AsRawFd;
use std::task::{Context, Poll, ready};
use std::time::{Duration, SystemTime};

use nix::sys::socket::sockopt::ReceiveTimestampns;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg, setsockopt};
use nix::{libc, setsockopt_impl, sockopt_impl};
use tokio::io::{Interest, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::Instant;

sockopt_impl!(ReceiveLowWater, SetOnly, libc::SOL_SOCKET, libc::SO_RCVLOWAT, usize);

/// Room for one timestamp message, aligned as its header must be.
#[repr(align(8))]
struct ControlBuffer([u8; 64]);

pub struct KernelReads {
    low_water: usize,
    is_waiting: bool,
}

impl KernelReads {
    pub fn enable(tcp: &TcpStream) -> Option<Self> {
        setsockopt(tcp, ReceiveTimestampns, &true).ok()?;
        Some(Self { low_water: 1, is_waiting: true })
    }

    pub fn wake_at_bytes(&mut self, tcp: &TcpStream, bytes: usize) -> io::Result<()> {
        if std::mem::replace(&mut self.low_water, bytes) != bytes {
            setsockopt(tcp, ReceiveLowWater, &bytes)?;
        }
        Ok(())
    }

    pub fn stop_waiting(&mut self) {
        self.is_waiting = false;
    }

    /// Gives the arrival of the last byte read, where the kernel noted it.
    pub fn poll_read(
        &mut self,
        tcp: &TcpStream,
        cx: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<Option<Instant>>> {
        loop {
            let mut outcome = Err(io::ErrorKind::WouldBlock.into());
            if self.is_waiting {
                ready!(tcp.poll_read_ready(cx))?;
                // A read that left room emptied the socket. Saying so saves a futile second read.
                let _ = tcp.try_io(Interest::READABLE, || {
                    outcome = receive(tcp, buffer);
                    if buffer.remaining() > 0 {
                        Err(io::ErrorKind::WouldBlock.into())
                    } else {
                        Ok(())
                    }
                });
            } else {
                outcome = receive(tcp, buffer);
                self.is_waiting = buffer.remaining() > 0;
            }
            if !outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                return Poll::Ready(outcome);
            }
        }
    }
}

fn receive(tcp: &TcpStream, buffer: &mut ReadBuf) -> io::Result<Option<Instant>> {
    let mut control = ControlBuffer([0; _]);
    let mut slices = [IoSliceMut::new(buffer.initialize_unfilled())];
    let message =
        recvmsg::<()>(tcp.as_raw_fd(), &mut slices, Some(&mut control.0), MsgFlags::empty())?;
    let stamp = message.cmsgs()?.find_map(|control| match control {
        ControlMessageOwned::ScmTimestampns(stamp) => Some(Duration::from(stamp)),
        _ => None,
    });
    let len = message.bytes;
    buffer.advance(len);
    Ok(stamp.and_then(on_steady_clock))
}

/// The kernel stamps by the wall clock, which may be set at any time. Only the stamp's age is used.
fn on_steady_clock(since_epoch: Duration) -> Option<Instant> {
    let age = (SystemTime::UNIX_EPOCH + since_epoch).elapsed().ok()?;
    Instant::now().checked_sub(age)
}
