//! One row of `kubectl get`, and the ways in which kubectl words its cells.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::object::tree::Tree;
use crate::object::{Object, Selector, Time};

pub const NONE: &str = "<none>";
pub const UNSET: &str = "<unset>";

/// The heading of the column of names.
pub(crate) const NAME: &str = "NAME";

pub(crate) struct Cell {
    pub heading: &'static str,
    pub text: String,
    /// Whether only `-o wide` shows it.
    #[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only `serve` leaves the choice to its client"))]
    pub is_wide: bool,
}

/// A row that is being filled, from left to right. It begins with the object's name.
pub(crate) struct Row<'a> {
    pub object: &'a Object,
    pub now: Time,
    is_wide: bool,
    cells: Vec<Cell>,
}

impl<'a> Row<'a> {
    pub fn new(object: &'a Object, now: Time, is_wide: bool) -> Self {
        Self { object, now, is_wide, cells: vec![Cell { heading: NAME, text: object.name().into(), is_wide: false }] }
    }

    pub fn is_wide(&self) -> bool {
        self.is_wide
    }

    pub fn cell(&mut self, heading: &'static str, text: impl ToString) -> &mut Self {
        self.cells([(heading, text)])
    }

    pub fn cells(&mut self, cells: impl IntoIterator<Item = (&'static str, impl ToString)>) -> &mut Self {
        self.cells.extend(cells.into_iter().map(|(heading, text)| Cell {
            heading,
            text: text.to_string(),
            is_wide: false,
        }));
        self
    }

    pub fn age(&mut self) -> &mut Self {
        self.cell("AGE", age(self.object.meta().created, self.now))
    }

    /// What the server shows for a kind that has no table of its own.
    pub fn created_at(&mut self) -> &mut Self {
        let created = self.object.meta().created.map(|time| time.to_string());
        self.cell("CREATED AT", created.unwrap_or_default())
    }

    /// Puts `remark` after the name.
    pub fn remark_on_name(&mut self, remark: &str) {
        self.cells[0].text += remark;
    }

    /// Adds cells that only `-o wide` shows. They are made from the object's tree, and only if they are wanted.
    pub fn wide<I: IntoIterator<Item = (&'static str, String)>>(
        &mut self,
        cells: impl FnOnce(&Value) -> I,
    ) -> &mut Self {
        if self.is_wide {
            let cells = cells(&self.object.tree());
            self.cells.extend(cells.into_iter().map(|(heading, text)| Cell { heading, text, is_wide: true }));
        }
        self
    }

    /// Makes the name the last cell, which only `-o wide` shows.
    pub fn move_name_to_wide(&mut self) {
        let name = self.cells.remove(0);
        self.cells.push(Cell { is_wide: true, ..name });
    }

    pub fn into_cells(self) -> Vec<Cell> {
        self.cells
    }
}

/// `RWO,RWX`, for the `accessModes` of a claim or a volume.
pub fn access_modes(modes: &[Value]) -> (&'static str, String) {
    let known =
        [("ReadWriteOnce", "RWO"), ("ReadOnlyMany", "ROX"), ("ReadWriteMany", "RWX"), ("ReadWriteOncePod", "RWOP")];
    let held = known.into_iter().filter(|(mode, _)| modes.iter().any(|held| held == mode));
    ("ACCESS MODES", listed(held.map(|(_, short)| short), usize::MAX, ""))
}

pub fn number(tree: &Value, path: &str) -> i64 {
    tree.at(path).as_i64().unwrap_or(0)
}

pub fn text_or(tree: &Value, path: &str, missing: &str) -> String {
    Some(tree.text(path)).filter(|text| !text.is_empty()).unwrap_or(missing).into()
}

/// The names and the images of the containers in a workload's `spec`.
pub fn containers(spec: &Value) -> [(&'static str, String); 2] {
    let each = |path| {
        listed(spec.items("/template/spec/containers").iter().map(|container| container.text(path)), usize::MAX, "")
    };
    [("CONTAINERS", each("/name")), ("IMAGES", each("/image"))]
}

pub fn selector(spec: &Value) -> (&'static str, String) {
    let selector = Selector::deserialize(&spec["selector"]).ok().filter(|selector| !selector.is_empty());
    ("SELECTOR", listed(selector, 1, NONE))
}

/// `a,b,c + 2 more...`, or `empty` if there is nothing.
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>, limit: usize, empty: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.len() {
        0 => empty.into(),
        count if count > limit => format!("{} + {} more...", items[..limit].join(","), count - limit),
        _ => items.join(","),
    }
}

/// kubectl's way: the older, the coarser.
pub(crate) fn age(since: Option<Time>, now: Time) -> String {
    const MINUTE: (u64, char) = (60, 'm');
    const HOUR: (u64, char) = (3600, 'h');
    const DAY: (u64, char) = (24 * HOUR.0, 'd');
    const YEAR: (u64, char) = (365 * DAY.0, 'y');
    const SECOND: (u64, char) = (1, 's');
    let Some(seconds) = since.map(|since| now.since(since)).as_ref().map(Duration::as_secs) else {
        return "<unknown>".into();
    };
    let scales = [
        (2 * MINUTE.0, SECOND, None),
        (10 * MINUTE.0, MINUTE, Some(SECOND)),
        (3 * HOUR.0, MINUTE, None),
        (8 * HOUR.0, HOUR, Some(MINUTE)),
        (2 * DAY.0, HOUR, None),
        (8 * DAY.0, DAY, Some(HOUR)),
        (2 * YEAR.0, DAY, None),
        (8 * YEAR.0, YEAR, Some(DAY)),
    ];
    let (_, (length, unit), finer) = scales.into_iter().find(|(below, ..)| seconds < *below).unwrap_or((0, YEAR, None));
    let rest = finer.map(|(finer, unit)| (seconds % length / finer, unit)).filter(|(count, _)| *count > 0);
    format!("{}{unit}{}", seconds / length, rest.map(|(count, unit)| format!("{count}{unit}")).unwrap_or_default())
}
