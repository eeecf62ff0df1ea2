//! Sets of completion indexes, which a status spells as `0-3,7`.

use std::fmt;
use std::ops::RangeInclusive;

/// Sorted ranges that neither overlap nor touch.
#[derive(Clone, Default)]
pub(super) struct Indexes(Vec<RangeInclusive<i32>>);

impl Indexes {
    /// What `text` names below `completions`, which may have been lowered since, and the `others`.
    pub fn new(text: &str, completions: i32, others: impl IntoIterator<Item = i32>) -> Self {
        let parse = |range: &str| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some(first.parse().ok()?..=last.parse::<i32>().ok()?.min(completions.saturating_sub(1)))
        };
        let mut ranges: Vec<_> = text.split(',').filter_map(parse).filter(|range| !range.is_empty()).collect();
        ranges.extend(others.into_iter().map(|index| index..=index));
        ranges.sort_by_key(|range| *range.start());
        ranges.dedup_by(|next, kept| {
            let touches = *next.start() - 1 <= *kept.end();
            if touches {
                *kept = *kept.start()..=*kept.end().max(next.end());
            }
            touches
        });
        Self(ranges)
    }

    pub fn count(&self) -> i32 {
        self.0.iter().map(|range| range.end() - range.start() + 1).sum()
    }

    pub fn contains(&self, index: i32) -> bool {
        self.reaching(index).first().is_some_and(|range| range.contains(&index))
    }

    /// How many are in `others` too.
    pub fn count_among(&self, others: &Self) -> i32 {
        let shared = |own: &RangeInclusive<i32>| {
            let overlapping = others.reaching(*own.start()).iter().take_while(|other| other.start() <= own.end());
            overlapping.map(|other| own.end().min(other.end()) - own.start().max(other.start()) + 1).sum::<i32>()
        };
        self.0.iter().map(shared).sum()
    }

    /// Those below `completions` that are not in it, lowest first.
    pub fn missing(&self, completions: i32) -> impl Iterator<Item = i32> {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.end() + 1));
        let ends = self.0.iter().map(|range| *range.start()).chain([completions]);
        starts.zip(ends).flat_map(|(start, end)| start..end)
    }

    /// The ranges that end at `index` or later.
    fn reaching(&self, index: i32) -> &[RangeInclusive<i32>] {
        &self.0[self.0.partition_point(|range| *range.end() < index)..]
    }
}

impl fmt::Display for Indexes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |range: &RangeInclusive<i32>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) if first + 1 == *last => format!("{first},{last}"),
            (first, last) => format!("{first}-{last}"),
        };
        f.write_str(&self.0.iter().map(spell).collect::<Vec<_>>().join(","))
    }
}
