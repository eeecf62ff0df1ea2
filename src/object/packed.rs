//! Keeping an object's JSON as its difference from a similar one's, as the pods of one set are.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use memchr::memchr_iter;

use super::{Kind, Map, Object, Text};

/// Packing costs time, and among fewer objects than this saves too little memory to be worth it.
const MOST_UNPACKED: usize = 10_000;

/// A difference may take this share of the whole text.
const MAX_SHARE: usize = 2;

/// After a difference, the texts are lined up again at a key, which is recognised by this many bytes.
const ANCHOR_BYTES: usize = 8;

/// How far ahead such a key is looked for. It keeps the time linear.
const REACH: usize = 1024;

/// How many bases are remembered. Those that objects use live on.
const MAX_BASES: usize = 1 << 16;

/// An object's JSON.
pub(super) enum Json {
    Whole(Arc<str>),
    Packed(Box<Packed>),
}

pub(super) struct Packed {
    base: Arc<str>,
    length: u32,
    /// Steps of three numbers and some text: bytes of the base to skip, bytes to copy, and bytes that follow here.
    steps: Box<[u8]>,
    /// Made only for a caller that borrows the text.
    whole: OnceLock<Box<str>>,
}

impl Json {
    /// The text, which is unpacked for good.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Whole(text) => text,
            Self::Packed(packed) => packed.whole.get_or_init(|| packed.unpack().into()),
        }
    }

    /// The text, which is unpacked for this caller only.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Packed(packed) if packed.whole.get().is_none() => packed.unpack().into(),
            _ => self.as_str().into(),
        }
    }
}

impl Packed {
    fn new(text: &str, base: &Arc<str>) -> Option<Self> {
        let length = u16::try_from(text.len()).ok()?.into();
        let (mut rest, mut old, mut skipped) = (text.as_bytes(), base.as_bytes(), 0);
        let mut steps = Vec::with_capacity(text.len() / MAX_SHARE);
        while !rest.is_empty() {
            let copied = common_length(rest, old);
            (rest, old) = (&rest[copied..], &old[copied..]);
            let near = &old[..old.len().min(REACH)];
            let place_in_old = |at: usize| {
                let anchor: &[u8; ANCHOR_BYTES] = rest[at..].first_chunk()?;
                Some((at, memchr_iter(b',', near).find(|place| old[*place..].first_chunk() == Some(anchor))?))
            };
            let keys = memchr_iter(b',', rest).take_while(|at| *at < text.len() / MAX_SHARE);
            let (new, skip) = { keys }.find_map(place_in_old).unwrap_or((rest.len(), 0));
            // Most values end alike, if only in a quote.
            let ending = rest[..new].iter().rev().zip(old[..skip].iter().rev()).take_while(|(a, b)| a == b).count();
            let (new, skip) = (new - ending, skip - ending);
            steps.extend([skipped, copied, new].into_iter().flat_map(|number| (number as u16).to_le_bytes()));
            steps.extend(&rest[..new]);
            if steps.len() > text.len() / MAX_SHARE {
                return None;
            }
            (rest, old, skipped) = (&rest[new..], &old[skip..], skip);
        }
        Some(Self { base: base.clone(), length, steps: steps.as_slice().into(), whole: OnceLock::new() })
    }

    fn unpack(&self) -> String {
        let (mut text, mut old) = (Vec::with_capacity(self.length as usize), self.base.as_bytes());
        let mut steps = &*self.steps;
        while let Some((numbers, rest)) = steps.split_first_chunk::<6>() {
            let [skipped, copied, new] = [0, 2, 4].map(|at| u16::from_le_bytes([numbers[at], numbers[at + 1]]).into());
            text.extend(&old[skipped..][..copied]);
            text.extend(&rest[..new]);
            (old, steps) = (&old[skipped + copied..], &rest[new..]);
        }
        String::from_utf8(text).expect("the steps give back the text")
    }
}

fn common_length(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.as_chunks::<16>().0.iter().zip(b.as_chunks().0).take_while(|(a, b)| a == b).count() * 16;
    blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()
}

/// Packs objects against the texts of earlier ones.
#[derive(Default)]
pub(crate) struct Packer {
    /// By kind and controller's uid. An empty uid has the kind's latest.
    bases: Map<(Kind, Text), Arc<str>>,
}

impl Packer {
    /// Packs `object` to be held among so many `others` in place of an `earlier` version, unless it is shared already.
    /// One that is like no other becomes the base for those to come.
    pub fn pack(&mut self, object: &mut Object, earlier: Option<&Object>, others: usize) {
        earlier.into_iter().for_each(|earlier| object.share_key_with(earlier));
        if others <= MOST_UNPACKED {
            return;
        }
        let controller = object.meta().controller().map(|owner| owner.uid.clone()).unwrap_or_default();
        let [family, kind] = [controller, Text::default()].map(|uid| (object.kind(), uid));
        let Some(json) = object.unshared_json() else { return };
        let Json::Whole(text) = json else { return };
        let base = self.bases.get(&family).or(self.bases.get(&kind));
        if let Some(packed) = base.and_then(|base| Packed::new(text, base)) {
            self.bases.entry(family).or_insert_with(|| packed.base.clone());
            *json = Json::Packed(Box::new(packed));
        } else {
            self.bases.extend([(family, text.clone()), (kind, text.clone())]);
        }
        if self.bases.len() > MAX_BASES {
            self.bases.clear();
        }
    }
}
