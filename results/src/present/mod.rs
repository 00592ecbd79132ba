//! Puts answers into sentences, tables and JSON, so that every front end words them alike.
