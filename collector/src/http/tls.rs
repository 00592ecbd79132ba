//! HTTPS, trusting the system's certificates and any that the user adds.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::socket::Socket;

pub struct Tls {
    connector: TlsConnector,
    server_name: ServerName<'static>,
}

impl Tls {
    pub fn new(host: &str, ca_cert: Option<&Path>) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        if let Some(path) = ca_cert {
            let name = path.display();
            let certificates = CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect::<Result<Vec<_>, _>>)
                .with_context(|| format!("--ca-cert: cannot read {name}"))?;
            let (added, _) = roots.add_parsable_certificates(certificates);
            ensure!(added > 0, "--ca-cert: {name} holds no PEM certificate");
        }
        let mut config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        let server_name =
            ServerName::try_from(host.to_owned()).context("--url has no valid host")?;
        Ok(Self { connector: Arc::new(config).into(), server_name })
    }

    pub async fn handshake(&self, stream: Socket) -> io::Result<TlsStream<Socket>> {
        self.connector.connect(self.server_name.clone(), stream).await
    }
}
