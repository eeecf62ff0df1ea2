//! Recording a real cluster.

mod follow;
mod selection;
mod writer;

use std::io;
use std::time::Duration;

use futures_util::future::{OptionFuture, join_all};
pub(crate) use selection::Selection;
use tokio::sync::mpsc;
use tokio::time::{self, MissedTickBehavior};
use writer::Writer;

use super::process::{runtime, stop_signal};
use super::{Announcement, Destination};
use crate::engine::Registry;
use crate::error::{Error, Result};

/// How many reports may wait to be written before the watches have to.
const BACKLOG: usize = 1024;

/// How often the file is made readable up to its last event.
const TICK: Duration = Duration::from_secs(1);

/// What to record, and where to.
pub(crate) struct Recording {
    pub selection: Selection,
    pub length: Option<Duration>,
    pub destination: Destination,
}

impl Recording {
    /// Records until the time is up, or the process is asked to stop.
    pub fn run<E: From<Error> + From<io::Error>>(
        &self,
        registry: &Registry,
        tell: &dyn Fn(Announcement),
    ) -> Result<(), E> {
        runtime()?.block_on(self.record(registry, tell))
    }

    async fn record<E: From<Error> + From<io::Error>>(
        &self,
        registry: &Registry,
        tell: &dyn Fn(Announcement),
    ) -> Result<(), E> {
        let watches = self.selection.watches().await?;
        let mut stop = std::pin::pin!(stop_signal()?);
        let mut writer = Writer::start(&self.destination, registry, &watches, tell)?;

        let (sender, mut reports) = mpsc::channel(BACKLOG);
        let mut following = join_all(watches.into_iter().map(|watch| watch.follow(sender.clone())));
        let mut time_is_up = std::pin::pin!(OptionFuture::from(self.length.map(time::sleep)));
        let mut ticks = time::interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let is_refused = loop {
            tokio::select! {
                Some(report) = reports.recv() => writer.take(report)?,
                _ = ticks.tick() => writer.tick::<E>()?,
                _ = &mut following => break true,
                Some(()) = &mut time_is_up, if self.length.is_some() => break false,
                () = &mut stop => break false,
            }
        };
        while let Ok(report) = reports.try_recv() {
            writer.take(report)?;
        }
        if is_refused {
            writer.discard();
            let error = Error::new("nothing could be recorded");
            return Err(error.help("ask for the verbs list and watch, or choose a namespace with -n").into());
        }
        Ok(writer.finish()?)
    }
}
