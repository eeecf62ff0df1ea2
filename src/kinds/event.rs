//! Events.

use crate::error::Result;
use crate::kinds::common::columns::age;
use crate::kinds::{Description, Row, Rules};
use crate::object::tree::Tree;

pub(super) struct Events;

impl Description for Events {
    fn rules(&self) -> Rules {
        Rules::PLAIN
    }

    fn selectable_field<'a>(&self, label: &'a str) -> Option<&'a str> {
        match label {
            "reason" | "reportingComponent" | "type" => Some(label),
            "source" => Some("source.component"),
            _ => label.starts_with("involvedObject.").then_some(label),
        }
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let (event, now) = (row.object.tree(), row.now);
        let subject =
            format!("{}/{}", event.text("/involvedObject/kind").to_lowercase(), event.text("/involvedObject/name"));
        let summary = [("TYPE", event.text("/type")), ("REASON", event.text("/reason")), ("OBJECT", &subject)];
        // A replay's plain table leads with the name, as for every kind.
        if !row.is_wide() {
            row.cells(summary).cell("MESSAGE", event.text("/message")).age();
            return Ok(());
        }

        // The newer API of events keeps the same facts in other fields.
        let first = |paths: &[&str]| paths.iter().map(|path| event.text(path)).find(|text| !text.is_empty());
        let since = |paths: &[&str]| age(first(paths).and_then(|time| time.parse().ok()), now);
        let source =
            [first(&["/source/component", "/reportingComponent"]), first(&["/source/host", "/reportingInstance"])];
        let source = source.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let count = event.at("/series/count").as_i64().or(event["count"].as_i64()).unwrap_or(1).max(1);
        row.cell("LAST SEEN", since(&["/series/lastObservedTime", "/lastTimestamp", "/firstTimestamp", "/eventTime"]));
        row.cells(summary)
            .wide(|_| [("SUBOBJECT", event.text("/involvedObject/fieldPath").into()), ("SOURCE", source)]);
        row.cell("MESSAGE", event.text("/message"));
        row.wide(|_| [("FIRST SEEN", since(&["/firstTimestamp", "/eventTime"])), ("COUNT", count.to_string())]);
        row.move_name_to_wide();
        Ok(())
    }
}
