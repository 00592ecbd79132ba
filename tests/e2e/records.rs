//! No command destroys data that it was not asked to, and records follow their runs.
