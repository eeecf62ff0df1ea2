//! The program's processes, none of which outlives this one.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::threads::{Family, Scan};
use crate::error::{Error, Result};

/// Leads the program's process group. Its input closes however kreplay ends, also by SIGKILL, and then it kills
/// the group and the processes on the last line that it read, which have left the group.
const WATCHDOG: &str = r#"trap "" HUP INT TERM
while read -r line; do strays=$line; done
rm -f "$1/kubeconfig"; rmdir "$1"; kill -KILL $strays 0"#;

/// With these a client that runs in a pod would talk to the cluster around it.
const IN_CLUSTER: [&str; 3] = ["KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER"];

const KEPT_OUTPUT_BYTES: usize = 16 << 10;

/// How long killed processes get to go, and to give back their ports.
const TIME_TO_END: Duration = Duration::from_secs(5);

pub(super) struct Process {
    program: Child,
    watchdog: Child,
    /// `None` without `/proc`.
    family: Option<Family>,
    strays: String,
    reader: JoinHandle<()>,
    _folder: TempDir,
}

/// The end of what the program has printed, over all its restarts.
#[derive(Clone, Default)]
pub(super) struct Output(Arc<Mutex<VecDeque<u8>>>);

impl Process {
    pub fn start(command: &str, output: &Output, write_kubeconfig: impl FnOnce(&Path) -> Result<()>) -> Result<Self> {
        let failed = |error: io::Error| Error::new(format!("the controller cannot be started: {error}"));
        let folder = TempDir::with_prefix("kreplay-").map_err(failed)?;
        let kubeconfig = folder.path().join("kubeconfig");
        write_kubeconfig(&kubeconfig)?;

        let mut watchdog = shell(WATCHDOG, 0);
        watchdog.arg("kreplay-watchdog").arg(folder.path());
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut watchdog = watchdog.spawn().map_err(failed)?;
        let start = || {
            let (printed, printing) = io::pipe()?;
            let output = output.clone();
            let reader = thread::Builder::new().spawn(move || output.follow(printed))?;
            let mut program = shell(command, watchdog.id());
            for name in IN_CLUSTER {
                program.env_remove(name);
            }
            program.env("KUBECONFIG", &kubeconfig).stdin(Stdio::null()).stdout(printing.try_clone()?).stderr(printing);
            Ok((program.spawn()?, reader))
        };
        let (program, reader) = start().map_err(failed).inspect_err(|_| drop(watchdog.wait()))?;
        let family = Family::new(program.id(), watchdog.id());
        Ok(Self { program, watchdog, family, strays: String::new(), reader, _folder: folder })
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.program.try_wait().ok().flatten()
    }

    /// What its threads are doing, if that can be seen.
    pub fn scan(&mut self) -> Option<Scan> {
        let family = self.family.as_mut()?;
        let scan = family.scan();
        let strays = family.strays().map(|id| format!("{id} ")).collect();
        if self.strays != strays
            && let Some(input) = &mut self.watchdog.stdin
        {
            self.strays = strays;
            let _ = input.write_all(format!("{}\n", self.strays).as_bytes());
        }
        Some(scan)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.scan();
        // Waiting closes the watchdog's input.
        let _ = self.watchdog.wait();
        let _ = self.program.kill();
        let _ = self.program.wait();
        let deadline = Instant::now() + TIME_TO_END;
        let mut has_ended = || self.reader.is_finished() && self.family.as_mut().is_none_or(Family::has_ended);
        while !has_ended() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Output {
    pub fn last_lines(&self, count: usize) -> Vec<String> {
        let mut bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let text = String::from_utf8_lossy(bytes.make_contiguous());
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(count)..].iter().map(|line| line.replace('\t', "  ")).collect()
    }

    fn follow(&self, mut printed: PipeReader) {
        let mut buffer = [0; 8 << 10];
        while let Ok(length @ 1..) = printed.read(&mut buffer) {
            let mut bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            bytes.extend(&buffer[..length]);
            let excess = bytes.len().saturating_sub(KEPT_OUTPUT_BYTES);
            bytes.drain(..excess);
        }
    }
}

/// A shell in the process `group`, or for 0 in a new one.
#[cfg_attr(not(unix), expect(unused_variables))]
fn shell(script: &str, group: u32) -> Command {
    let mut command = Command::new("sh");
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, group.cast_signed());
    command.arg("-c").arg(script);
    command
}
