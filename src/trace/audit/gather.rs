//! Reading audit files into one log for each cluster.

use super::log::Log;
use crate::error::{Error, Result};
use crate::object::{Cluster, Map};
use crate::trace::formats::Item;
use crate::trace::reader::TraceFile;
use crate::trace::reading::Reading;

/// The logs in `files`, sorted by time.
pub(in crate::trace) fn logs_in(files: &[TraceFile], skip_bad: bool, reading: &mut Reading) -> Result<Vec<Log>> {
    // By the cluster that their files were given for, and the one that their entries name.
    let mut logs = Map::<(Cluster, String), Log>::default();
    for file in files {
        let (name, given) = (&file.input.name, file.input.cluster);
        let mut items = file.items(skip_bad)?;
        let mut lacks_dots = false;
        while let Some(item) = items.next(reading)? {
            let lines = match item {
                Item::Audit(lines) => lines,
                Item::Foreign(_) | Item::ListEnd(_) => continue,
                _ => {
                    items.reject(Error::new("this is no log entry, in a file that began as a log"), reading)?;
                    continue;
                }
            };
            for mut line in lines {
                if line.lacks_dots && !std::mem::replace(&mut lacks_dots, true) {
                    reading.warn(altered_keys().at(items.position()));
                }
                let named = if given == Cluster::default() { std::mem::take(&mut line.cluster) } else { String::new() };
                logs.entry((given, named)).or_insert_with(|| Log::new(name, given)).add(line, || items.position())?;
            }
        }
    }
    // A cloud's export names its clusters, which matters only if it has several.
    if logs.keys().filter(|(given, _)| *given == Cluster::default()).count() > 1 {
        let named = logs.iter_mut().filter(|((_, name), _)| !name.is_empty());
        named.for_each(|((_, name), log)| log.cluster = Cluster::named(name));
    }
    logs.values_mut().for_each(|log| log.sort(reading));
    Ok(logs.into_values().collect())
}

fn altered_keys() -> Error {
    Error::new("a log shipper has altered the keys of this log, and put `_` for their dots")
        .note("the dots are restored before a slash, as in `kubernetes.io/name`; other keys may still be altered")
        .help("turn off the shipper's de-dotting, such as Fluent Bit's `Replace_Dots`")
}
