//! The frame around stored bytes: checksum (4, little-endian), version (1), compressed (1), payload.
//! Every later version keeps the first five bytes, so that newer can be told from damaged.

use std::borrow::Cow;
use std::hint::black_box;
use std::iter::repeat_n;
use std::rc::Rc;
use std::sync::LazyLock;

use lz4_flex::block::compress_prepend_size;
use serde::Serialize;

use super::Position;
use crate::Error;
use crate::error::fail;

pub const VERSION: u8 = 1;
/// Its tables are made at the first use, because they would add 16 kB to the download.
pub static CRC_32: LazyLock<Box<Crc32>> = LazyLock::new(|| Box::new(Crc32::new(black_box(&crc::CRC_32_ISO_HDLC))));

type Crc32 = crc::Crc<u32, crc::Table<16>>;
const HEADER_BYTES: usize = 6;
const MIN_COMPRESSED: usize = 160;
/// Above this, compressing takes longer than storing, and is done only if a sample halves.
const MAX_ALWAYS_COMPRESSED: usize = 1 << 20;
const SAMPLE_BYTES: usize = 1 << 16;
/// The most that LZ4 can expand.
const MAX_RATIO: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Damaged,
    Newer,
}

impl Fault {
    pub fn at(self, place: &str, advice: &str) -> Error {
        match self {
            Self::Damaged => fail!(Damaged, "{place} is damaged. {advice}"),
            Self::Newer => {
                fail!(NewerFormat, "{place} was written by a newer threadkeep. Upgrade, or reload the page.")
            }
        }
    }
}

/// The checksum covers the position too, so a missing or misplaced row is noticed.
fn checksum(position: Position, body: &[u8]) -> [u8; 4] {
    let mut hasher = CRC_32.digest();
    hasher.update(&position.incarnation.to_le_bytes());
    hasher.update(&position.row.to_le_bytes());
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

fn is_worth_compressing(payload: &[u8]) -> bool {
    match payload.len() {
        ..MIN_COMPRESSED => false,
        MIN_COMPRESSED..=MAX_ALWAYS_COMPRESSED => true,
        length => compress_prepend_size(&payload[length / 2..][..SAMPLE_BYTES]).len() < SAMPLE_BYTES / 2,
    }
}

pub fn seal(position: Position, payload: &[u8]) -> Rc<[u8]> {
    let packed = is_worth_compressing(payload).then(|| compress_prepend_size(payload));
    let packed = packed.filter(|packed| packed.len() < payload.len());
    let stored = packed.as_deref().unwrap_or(payload);
    // It is filled in place, because a row may be many megabytes long.
    let mut row: Rc<[u8]> = repeat_n(0, HEADER_BYTES + stored.len()).collect();
    let (sum, body) = Rc::get_mut(&mut row).expect("it is new").split_at_mut(4);
    body[..2].copy_from_slice(&[VERSION, packed.is_some().into()]);
    body[2..].copy_from_slice(stored);
    sum.copy_from_slice(&checksum(position, body));
    row
}

pub fn unseal(position: Position, row: &[u8]) -> Result<Cow<'_, [u8]>, Fault> {
    let (_, body) =
        row.split_first_chunk().filter(|(sum, body)| **sum == checksum(position, body)).ok_or(Fault::Damaged)?;
    match body {
        [VERSION, 0, payload @ ..] => Ok(payload.into()),
        [VERSION, 1, packed @ ..] => {
            let (size, block) = lz4_flex::block::uncompressed_size(packed).map_err(|_| Fault::Damaged)?;
            if size / MAX_RATIO > block.len() {
                return Err(Fault::Damaged);
            }
            lz4_flex::block::decompress(block, size).map(Cow::from).map_err(|_| Fault::Damaged)
        }
        [version, ..] if *version > VERSION => Err(Fault::Newer),
        _ => Err(Fault::Damaged),
    }
}

pub fn encode(value: &impl Serialize, onto: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, onto).expect("records have no part that postcard cannot write")
}

/// Decodes a sealed value that stands alone.
pub fn decode<T: serde::de::DeserializeOwned>(position: Position, row: &[u8]) -> Result<T, Fault> {
    postcard::from_bytes(&unseal(position, row)?).map_err(|_| Fault::Damaged)
}
