//! A step that was not steady says so, and the default warm-up lasts until it is.
