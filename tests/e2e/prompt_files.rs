//! Every field of a user's prompt file is used, or a warning names it.
