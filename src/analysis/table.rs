//! Objects as `kubectl get` lists them.

use std::io::{self, Write};

use tabwriter::TabWriter;

use crate::display::printable;
use crate::kinds::{self, Cell, NAME};
use crate::object::{Object, Time};
use crate::store::Store;

// The columns that are added around a kind's own.
const CLUSTER: &str = "CLUSTER";
const NAMESPACE: &str = "NAMESPACE";
const DERIVED_BY: &str = "DERIVED-BY";

/// Which columns a table has.
#[derive(Clone, Copy)]
pub(crate) struct TableForm {
    pub show_namespaces: bool,
    /// Whether it has all the columns of `kubectl get -o wide`, empty or not.
    pub is_wide: bool,
}

/// Writes a table for each kind. With several kinds, a name has its kind in front.
pub(crate) fn write_tables(
    out: &mut dyn Write,
    store: &Store,
    objects: &[&Object],
    now: Time,
    TableForm { show_namespaces, is_wide }: TableForm,
) -> io::Result<()> {
    let mut objects = objects.to_vec();
    objects.sort_by_key(|object| object.kind());
    let tables: Vec<&[&Object]> = objects.chunk_by(|a, b| a.kind() == b.kind()).collect();
    for (index, objects) in tables.iter().enumerate() {
        let kind = objects[0].kind();
        let prefix = if tables.len() > 1 { kind.qualify(&kind.name().to_lowercase()) + "/" } else { String::new() };
        let row = |object: &&Object| {
            let key = object.key();
            let namespace = if show_namespaces { key.namespace() } else { "" };
            let place = [(CLUSTER, key.cluster().name().into()), (NAMESPACE, namespace.into())];
            let cells = kinds::row(object, now, is_wide).into_iter().map(|Cell { heading, text, .. }| {
                (heading, if heading == NAME { format!("{prefix}{text}") } else { text })
            });
            let derived_by = store.derivation(key).map_or("", |derivation| derivation.reconciler());
            place.into_iter().chain(cells).chain([(DERIVED_BY, derived_by.into())]).collect()
        };
        if index > 0 {
            writeln!(out)?;
        }
        write_table(out, &objects.iter().map(row).collect::<Vec<_>>(), is_wide)?;
    }
    Ok(())
}

/// Columns that are empty in every row are left out, unless the table is wide and kubectl has them.
fn write_table(out: &mut dyn Write, rows: &[Vec<(&str, String)>], is_wide: bool) -> io::Result<()> {
    let widest = rows.iter().max_by_key(|row| row.len()).map_or(&[][..], Vec::as_slice);
    let cell = |row: &[(&str, String)], heading: &str| {
        row.iter().find(|(own, _)| *own == heading).map(|(_, text)| text.clone()).unwrap_or_default()
    };
    let is_kept = |heading: &str| is_wide && ![CLUSTER, NAMESPACE, DERIVED_BY].contains(&heading);
    let is_used = |heading: &&str| is_kept(heading) || rows.iter().any(|row| !cell(row, heading).is_empty());
    let headings: Vec<&str> = widest.iter().map(|(heading, _)| *heading).filter(is_used).collect();
    let lines = rows.iter().map(|row| headings.iter().map(|heading| cell(row, heading)).collect());
    write_aligned(out, [headings.iter().map(ToString::to_string).collect()].into_iter().chain(lines))
}

/// Writes lines of cells in columns, with nothing in them that a terminal would obey.
pub(crate) fn write_aligned(out: &mut dyn Write, lines: impl IntoIterator<Item = Vec<String>>) -> io::Result<()> {
    let mut aligned = Vec::new();
    let mut table = TabWriter::new(&mut aligned).padding(3);
    for cells in lines {
        writeln!(table, "{}", cells.iter().map(|cell| printable(cell)).collect::<Vec<_>>().join("\t"))?;
    }
    table.flush()?;
    String::from_utf8_lossy(&aligned).lines().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
}
