//! Protobuf's wire format: a message is a run of numbered values.

use super::problem::{Result, malformed};

#[derive(Clone, Copy)]
pub(super) enum Wire<'a> {
    Varint(u64),
    Fixed64(u64),
    /// No field of Kubernetes is one.
    Fixed32,
    /// A string, a message or a packed list.
    Bytes(&'a [u8]),
}

impl<'a> Wire<'a> {
    pub fn bytes(self) -> Result<&'a [u8]> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            _ => Err(malformed("a number stands where a message or a string should")),
        }
    }
}

/// The fields that are left of a message, with their numbers. An error is not to be read past.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u64, Wire<'a>)>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.is_empty()).then(|| field(&mut self.0))
    }
}

/// The first two fields of a message that has only strings and messages, as a map's entry does. A missing one is empty.
pub(super) fn pair(message: &[u8]) -> Result<[&[u8]; 2]> {
    let mut pair: [&[u8]; 2] = [&[], &[]];
    for entry in Fields(message) {
        if let (number @ (1 | 2), wire) = entry? {
            pair[number as usize - 1] = wire.bytes()?;
        }
    }
    Ok(pair)
}

pub(super) fn varint(rest: &mut &[u8]) -> Result<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = take(rest, 1)?[0];
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(malformed("a number has more than 64 bits"))
}

fn field<'a>(rest: &mut &'a [u8]) -> Result<(u64, Wire<'a>)> {
    let tag = varint(rest)?;
    let wire = match tag & 7 {
        0 => Wire::Varint(varint(rest)?),
        1 => Wire::Fixed64(take(rest, 8)?.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte))),
        2 => varint(rest).and_then(|length| take(rest, length)).map(Wire::Bytes)?,
        5 => take(rest, 4).map(|_| Wire::Fixed32)?,
        other => return Err(malformed(format!("there is no wire type {other}"))),
    };
    Ok((tag >> 3, wire))
}

fn take<'a>(rest: &mut &'a [u8], length: u64) -> Result<&'a [u8]> {
    let taken = usize::try_from(length).ok().and_then(|length| rest.split_off(..length));
    taken.ok_or_else(|| malformed("it ends in the middle of a value"))
}
