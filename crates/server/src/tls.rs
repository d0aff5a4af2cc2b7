//! One identity for both ports.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tower::BoxError;

pub struct Tls {
    pub(crate) grpc: Arc<ServerConfig>,
    pub(crate) http: Arc<ServerConfig>,
}

impl Tls {
    /// With `client_ca`, every client must show a certificate that it signed.
    pub fn from_pem(chain: &[u8], key: &[u8], client_ca: Option<&[u8]>) -> Result<Self, BoxError> {
        let certificates = |pem| CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
        let provider = CryptoProvider::get_default().ok_or("no TLS provider is installed")?;
        let mut verifier = WebPkiClientVerifier::no_client_auth();
        if let Some(pem) = client_ca {
            let mut roots = RootCertStore::empty();
            certificates(pem)?.into_iter().try_for_each(|root| roots.add(root))?;
            verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build()?;
        }
        let http = ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(certificates(chain)?, PrivateKeyDer::from_pem_slice(key)?)?;
        let mut grpc = http.clone();
        grpc.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self { grpc: grpc.into(), http: http.into() })
    }
}
