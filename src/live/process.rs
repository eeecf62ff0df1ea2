//! What this process has of the world outside: the time, random numbers, signals, and a runtime to wait in.

use std::io;
use std::time::{Duration, SystemTime};

use tokio::runtime::{Builder, Runtime};
use tokio_rustls::rustls::crypto::{self, CryptoProvider};

use crate::error::{Error, Result};
use crate::object::Time;

pub(super) fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// The time, to the microsecond.
#[expect(clippy::disallowed_methods, reason = "real clusters and real clients run on the wall clock")]
pub(super) fn wall_clock() -> Time {
    let since = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Time::EPOCH + Duration::new(since.as_secs(), since.subsec_micros() * 1000)
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which loopback does not need")]
pub(super) fn cryptography() -> CryptoProvider {
    crypto::ring::default_provider()
}

pub(super) fn random_key() -> Result<[u8; 32]> {
    let mut key = [0; 32];
    cryptography().secure_random.fill(&mut key).map_err(|_| Error::new("the system gives no random numbers"))?;
    Ok(key)
}

/// Ctrl-C, or what a kubelet sends to end a pod.
#[cfg(unix)]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
