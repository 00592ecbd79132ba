//! The client's own TCP settings must not slow the server that it measures.

use std::io::Write;
use std::thread::sleep;
use std::time::Duration;

use super::stand_in::{STREAM_HEAD, StandIn, chunk, events, serve};
use super::{measure, run};
use crate::support::{Workspace, figure, timed};

/// Linux delays an acknowledgement by at least this long.
const ACK_DELAY_MS: f64 = 40.0;

#[test]
fn timed_a_first_token_does_not_wait_for_a_delayed_acknowledgement() {
    timed(|| {
        // As Dynamo does, it sends its headers at once and the first token in a later packet.
        let server = StandIn::start(|request, out| {
            if request.method != "POST" {
                return serve(request, out);
            }
            out.write_all(STREAM_HEAD.as_bytes())?;
            sleep(Duration::from_millis(2));
            out.write_all(&[chunk(events(request).concat()), chunk("")].concat())
        });
        let here = Workspace::new();
        for reads in ["batched", "portable"] {
            measure(&here, &format!("{} --reads {reads}", run(&server.url())), &[]);
            let ttft = figure(&here.rows("run.arrow")[0], "ttft_median");
            assert!(ttft < ACK_DELAY_MS * 0.75, "{ttft} ms with --reads {reads}");
        }
    });
}
