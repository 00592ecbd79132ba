//! Replies recorded from real servers, played back.
