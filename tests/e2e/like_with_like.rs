//! Every view and the terminal compare the same rows with each other.
