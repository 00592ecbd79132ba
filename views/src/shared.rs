//! A cheap handle for large values.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A large value that signals pass around and compare for free: it equals only its own clones.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
