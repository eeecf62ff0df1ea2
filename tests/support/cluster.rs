//! A real control plane on loopback, from `cluster/up`. Tests that use it are `#[ignore]`d.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// Stops when dropped.
pub struct RealCluster {
    state: TempDir,
}

impl RealCluster {
    pub fn start() -> Self {
        let cluster = Self { state: TempDir::new().unwrap() };
        let up = Command::new("cluster/up")
            .arg(cluster.folder())
            .env("KUBE_PORT", free_ports().to_string())
            // No test reads the audit log, and scenarios that run side by side share each controller's rate limit.
            .envs([("KUBE_AUDIT", "none"), ("KUBE_QPS", "200")])
            .output()
            .unwrap();
        assert!(up.status.success(), "{}", String::from_utf8_lossy(&up.stderr));
        cluster
    }

    /// Where its logs, process ids and `env` file are.
    pub fn folder(&self) -> &Path {
        self.state.path()
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join("kubeconfig")
    }

    /// Stops all but the API server, so that nothing changes by itself.
    pub fn freeze(&self) {
        ["controllers", "scheduler", "nodes"].into_iter().for_each(|program| self.signal(program, "-STOP"));
    }

    pub fn signal(&self, program: &str, signal: &str) {
        let pid = std::fs::read_to_string(self.folder().join(format!("{program}.pid"))).unwrap();
        assert!(self.run(&["kill", signal, pid.trim()]).status.success());
    }

    /// Runs a program, such as `kubectl`, in this cluster's environment.
    pub fn run(&self, command: &[&str]) -> Output {
        Command::new("bash")
            .args(["-c", r#"source "$0/env" && exec "$@""#])
            .arg(self.folder())
            .args(command)
            .output()
            .unwrap()
    }
}

impl Drop for RealCluster {
    fn drop(&mut self) {
        let _ = Command::new("cluster/down").arg(self.folder()).status();
    }
}

/// The first of three free ports in a row, below the range that the kernel hands out.
fn free_ports() -> u16 {
    let is_free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let start = 20_000 + (std::process::id() % 3000) as u16 * 3;
    (start..32_000).step_by(3).find(|&port| (port..port + 3).all(is_free)).expect("no free ports")
}
