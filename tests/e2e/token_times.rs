//! Every generated token has a time, whether or not it carries text.
