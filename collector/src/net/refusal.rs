//! The reasons for a failed connection that waiting does not mend.

use std::io;

use tokio_rustls::rustls::{self, CertificateError};

/// What went wrong on the way through a proxy.
#[derive(Debug, thiserror::Error)]
#[error("the proxy in {variable}: {cause}")]
pub(super) struct ProxyError {
    /// The environment variable that names the proxy.
    pub variable: String,
    /// Its kind is `PermissionDenied` if the proxy wants another password.
    pub cause: io::Error,
}

/// Why a certificate or a proxy prevents a connection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    CertificateForOtherName,
    CertificateOfUnknownIssuer,
    /// Such as one that has expired.
    CertificateInvalid,
    ProxyPassword,
    /// The proxy found no server, or would not connect to it.
    ProxyTunnel,
}

impl Refusal {
    /// Classifies an error of the connector.
    pub(super) fn of(error: &io::Error) -> Option<Self> {
        let inner = error.get_ref()?;
        if let Some(ProxyError { cause, .. }) = inner.downcast_ref() {
            return Self::of(cause).or(Some(match cause.kind() {
                io::ErrorKind::PermissionDenied => Self::ProxyPassword,
                _ => Self::ProxyTunnel,
            }));
        }
        let rustls::Error::InvalidCertificate(fault) = inner.downcast_ref()? else { return None };
        Some(match fault {
            CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
                Self::CertificateForOtherName
            }
            CertificateError::UnknownIssuer => Self::CertificateOfUnknownIssuer,
            _ => Self::CertificateInvalid,
        })
    }
}
