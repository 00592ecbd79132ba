//! A stream must give the same record however it is split across reads, and the figures of a
//! request that succeeded must be possible ones.

#![no_main]

use std::time::Duration;

use servescope_fuzz::net::{Head, Progress, Receiver};
use servescope_fuzz::measure::RequestRecord;
use servescope_fuzz::protocol::{OPEN_END, StepClock, StreamFormat, StreamReader, Wanted};
use servescope_fuzz::read_size;

/// Each line arrives a millisecond a byte after the one before it, in reads of `size` bytes.
fn read(stream: &[u8], size: usize) -> (RequestRecord, String) {
    let clock = StepClock::new(Duration::ZERO..OPEN_END, Duration::from_secs(60));
    let wanted = Wanted { output_tokens: 200, gaps: true, answer: true, inputs: 0 };
    let mut reader = StreamReader::new(StreamFormat::COMPLETIONS, &clock, clock.start, wanted);
    reader.head(Head { status: 200, ..Head::default() });
    let (mut now, mut exchange) = (clock.start, Ok(Progress::NeedsMore));
    for line in stream.split_inclusive(|byte| b"\r\n".contains(byte)) {
        now += Duration::from_millis(line.len() as u64);
        exchange =
            line.chunks(size).try_fold(Progress::NeedsMore, |_, bytes| reader.body(bytes, now));
        if let Some(pace) = reader.pace() {
            assert!(pace.chunks_left.is_finite() && pace.bytes_per_chunk.is_finite(), "{pace:?}");
        }
        if exchange != Ok(Progress::NeedsMore) {
            break;
        }
    }
    reader.finish(Some(exchange.map(drop)), now)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let whole = read(input, usize::MAX);
    assert_eq!(whole, read(input, read_size(input)));

    let record = whole.0;
    if record.succeeded() {
        let times = [Some(record.sent), record.first_token, record.last_token, Some(record.ended)];
        assert!(times.is_sorted(), "{record:?}");
        assert!(record.tokens() > 0 && record.chunks > 0, "{record:?}");
        assert!(record.chunks_in_window <= record.chunks, "{record:?}");
        assert!(record.itl_ms().is_none_or(|itl| itl.is_finite() && itl > 0.0), "{record:?}");
    }
});
