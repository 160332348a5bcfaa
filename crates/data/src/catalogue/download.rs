//! One HTTP download.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tempfile::NamedTempFile;
use ureq::tls::TlsConfig;

/// More than any set in the catalogue takes, so that a wrong answer cannot fill the disk.
const MOST_BYTES: u64 = 1 << 30;

/// Downloads into `folder`. The file is removed unless the caller keeps it.
pub fn to_temporary_file(address: &str, folder: &Path) -> io::Result<NamedTempFile> {
    // rustls deprecates this provider for having no post-quantum key exchange. These files are
    // public and checked by SHA-256, and the other provider takes minutes to build.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let agent = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_global(Some(Duration::from_secs(3600)))
        .build()
        .new_agent();
    let body = agent.get(address).call().map_err(ureq::Error::into_io)?.into_body();
    let mut file = NamedTempFile::new_in(folder)?;
    io::copy(&mut body.into_with_config().limit(MOST_BYTES).reader(), &mut file)?;
    Ok(file)
}
