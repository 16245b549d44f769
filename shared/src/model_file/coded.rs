//! Weights in fewer than eight bits.
//!
//! A row is rounded to whole multiples of a step that is coarse for its size, and the multiples are
//! Huffman-coded. A rare large weight then costs a few more bits, where a fixed width would have to
//! clip it or coarsen its whole row. The multiples are int8 values, so the kernels take them as they are.

use zlib_rs::{DeflateConfig, ReturnCode, Strategy};

/// √(2πe). Normally distributed weights that are rounded to steps of this many standard deviations
/// over 2ⁿ have an entropy of n bits.
const NORMAL_SPREAD: f32 = 4.13;
/// A Huffman code has at least one bit, which bounds what a file can make its reader allocate.
const MAX_VALUES_IN_A_BYTE: usize = 8;

/// The step at which a row takes about this many bits for each weight.
pub fn step(row: &[f32], bits: u8) -> f32 {
    let squares: f64 = row.iter().map(|&value| f64::from(value).powi(2)).sum();
    let root_mean_square = (squares / row.len() as f64).sqrt() as f32;
    NORMAL_SPREAD * root_mean_square / 2f32.powi(bits.into())
}

/// The values as a zlib stream.
pub fn encode(values: &[i8]) -> Vec<u8> {
    let config = DeflateConfig {
        // Weights do not repeat, and matches that are found by chance cost more than they save.
        strategy: Strategy::HuffmanOnly,
        mem_level: 9,
        ..DeflateConfig::default()
    };
    let mut bytes = vec![0; zlib_rs::compress_bound(values.len())];
    let (written, code) = zlib_rs::compress_slice(&mut bytes, bytemuck::cast_slice(values), config);
    assert_eq!(code, ReturnCode::Ok, "the buffer has room for any values");
    let length = written.len();
    bytes.truncate(length);
    bytes
}

/// The values of a stream, unless it is damaged or holds another number of them than `count`.
pub fn decode(bytes: &[u8], count: usize) -> Option<Vec<i8>> {
    if count > bytes.len().saturating_mul(MAX_VALUES_IN_A_BYTE) {
        return None;
    }
    let mut values = vec![0; count];
    // fdeflate reads two short codes at a time, which makes it twice as fast as zlib here.
    let mut stream = fdeflate::Decompressor::new();
    let read = stream.read(bytes, bytemuck::cast_slice_mut(&mut values), 0, true);
    let (_, written) = read.ok()?;
    (stream.is_done() && written == count).then_some(values)
}
