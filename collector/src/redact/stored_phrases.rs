//! Phrases that divide a stored failure into our own words and the server's.
//!
//! Result files hold a failure as one text, and publishing must find the server's part of it, also
//! in the files of earlier releases. So these phrases are part of the file format, and never change.

/// Comes before a line of the server's log.
pub const LOG_QUOTE: &str = " Its log says: ";
/// Comes before the reason that a campaign adds to `notes`.
pub const EARLIER_ATTEMPT: &str = "An earlier attempt failed: ";
/// Begins the reason of a server that ended before it was sent any prompt.
pub const BEFORE_READY: &str = "before it was ready, ";
/// Begins the reason of a server that never became ready, and so was sent no prompt either.
pub const NOT_READY_AFTER: &str = "it was not ready after ";
