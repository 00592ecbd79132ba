//! HTTPS, trusting the system's certificates and any that the user adds.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use tokio_rustls::rustls::client::{WebPkiServerVerifier, verify_server_name};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme, WantsVerifier,
};

use super::exchange::Stream;

pub struct Tls {
    connector: TlsConnector,
    server_name: ServerName<'static>,
}

/// Settings that trust the system's certificates, and those in the PEM file `ca_cert`.
pub fn config(ca_cert: Option<&Path>) -> Result<ClientConfig> {
    let mut trusted = rustls_native_certs::load_native_certs().certs;
    trusted.extend(ca_cert.map(read_certificates).transpose()?.into_iter().flatten());
    let mut config = builder()
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier::new(trusted)?))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}

/// Settings that trust no server. They let plain HTTP work on a machine that has no certificates.
pub fn config_without_trust() -> ClientConfig {
    builder().with_root_certificates(RootCertStore::empty()).with_no_client_auth()
}

fn builder() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("the default provider supports the default versions")
}

impl Tls {
    pub fn new(host: &str, ca_cert: Option<&Path>) -> Result<Self> {
        let config = config(ca_cert)?;
        let server_name = ServerName::try_from(host.to_owned())
            .with_context(|| format!("{host} is no host name"))?;
        Ok(Self { connector: Arc::new(config).into(), server_name })
    }

    pub fn config(&self) -> &ClientConfig {
        self.connector.config()
    }

    pub async fn handshake(&self, stream: Box<dyn Stream>) -> io::Result<Box<dyn Stream>> {
        Ok(Box::new(self.connector.connect(self.server_name.clone(), stream).await?))
    }
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let name = path.display();
    let certificates = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .with_context(|| format!("--ca-cert: cannot read {name}"))?;
    let (usable, _) = RootCertStore::empty().add_parsable_certificates(certificates.clone());
    ensure!(usable > 0, "--ca-cert: {name} holds no PEM certificate");
    Ok(certificates)
}

/// The standard checks, except that a server's certificate needs no issuer if that very
/// certificate is trusted. `openssl req -x509` marks what it makes as an authority, and the
/// standard checks never let an authority be a server.
#[derive(Debug)]
struct Verifier {
    standard: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl Verifier {
    fn new(trusted: Vec<CertificateDer<'static>>) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.clone());
        let provider = aws_lc_rs::default_provider().into();
        let standard = WebPkiServerVerifier::builder_with_provider(roots.into(), provider)
            .build()
            .ok()
            .context(
                "this machine trusts no certificate. Install ca-certificates, or pass --ca-cert",
            )?;
        Ok(Self { standard, trusted })
    }
}

/// Dates are checked before either of these errors can arise, so an expired certificate still fails.
fn lacks_only_an_issuer(error: &CertificateError) -> bool {
    match error {
        CertificateError::UnknownIssuer => true,
        CertificateError::Other(other) => {
            matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
        }
        _ => false,
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let is_trusted_itself = || self.trusted.iter().any(|trusted| trusted == certificate);
        let verdict =
            match self.standard.verify_server_cert(certificate, intermediates, name, ocsp, now) {
                Err(Error::InvalidCertificate(error)) if lacks_only_an_issuer(&error) => {
                    if !is_trusted_itself() {
                        return Err(CertificateError::UnknownIssuer.into());
                    }
                    verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
                }
                verdict => verdict.map(drop),
            };
        match verdict {
            // By default `openssl req` lists no host names, so there are none to contradict.
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext {
                presented,
                ..
            })) if presented.is_empty() && is_trusted_itself() => {}
            verdict => verdict?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};

    use super::*;

    /// A self-signed certificate that is marked as an authority, as OpenSSL's are.
    fn certificate(names: &[&str], last_year: i32) -> CertificateDer<'static> {
        let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
        let mut params = CertificateParams::new(names).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.not_after = date_time_ymd(last_year, 1, 1);
        params.self_signed(&KeyPair::generate().unwrap()).unwrap().der().clone()
    }

    fn verify(served: &CertificateDer, trusted: &CertificateDer<'static>) -> Result<(), String> {
        let name = ServerName::try_from("llm.test").unwrap();
        let verifier = Verifier::new(vec![trusted.clone()]).unwrap();
        let verdict = verifier.verify_server_cert(served, &[], &name, &[], UnixTime::now());
        verdict.map(drop).map_err(|error| error.to_string())
    }

    #[test]
    fn a_self_signed_certificate_passes_only_if_it_is_the_trusted_one() {
        for names in [&["llm.test"][..], &[]] {
            let (trusted, lookalike) = (certificate(names, 3000), certificate(names, 3000));
            assert_eq!(verify(&trusted, &trusted), Ok(()));
            assert!(verify(&lookalike, &trusted).unwrap_err().contains("UnknownIssuer"));
        }
    }

    #[test]
    fn a_trusted_certificate_must_still_be_in_date_and_for_this_host() {
        let (expired, misnamed) =
            (certificate(&["llm.test"], 2001), certificate(&["b.test"], 3000));
        assert!(verify(&expired, &expired).unwrap_err().contains("expired"));
        assert!(verify(&misnamed, &misnamed).unwrap_err().contains("not valid for name"));
    }
}
