//! Turns masks into a list of their set bits. A loop over such a list ends once, where a loop over each mask would end
//! at a place that the CPU cannot foresee.

use fearless_simd::{prelude::*, u32x8};

/// How many entries past the last place may be written over.
pub(super) const SLACK: usize = 72;

/// For each byte, the places of its set bits.
#[repr(align(32))]
struct Places([[u32; 8]; 256]);

static PLACES: Places = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut rest, mut filled) = (byte, 0);
        while rest != 0 {
            table[byte][filled] = rest.trailing_zeros();
            (rest, filled) = (rest & (rest - 1), filled + 1);
        }
        byte += 1;
    }
    Places(table)
};

/// The places of the set bits, counted from `first`. `room` grows to hold them.
#[inline(always)]
pub(super) fn listed<'a, S: Simd>(simd: S, masks: &[u64], first: usize, room: &'a mut Vec<u32>) -> &'a [u32] {
    let count = masks.iter().map(|mask| mask.count_ones() as usize).sum();
    if room.len() < count + SLACK {
        room.resize(count + SLACK, 0);
    }
    list(simd, masks, count, first, room);
    &room[..count]
}

/// Writes the places of the `count` set bits, counted from `first`.
#[inline(always)]
pub(super) fn list<S: Simd>(simd: S, masks: &[u64], count: usize, first: usize, places: &mut [u32]) {
    match count {
        0 => {}
        _ if count <= 2 * masks.len() => list_few(masks, first, places),
        _ => list_many(simd, masks, first, places),
    }
}

/// Four at a time, whether they are there or not.
#[inline(always)]
fn list_few(masks: &[u64], first: usize, places: &mut [u32]) {
    let mut count = 0;
    for (&mask, base) in masks.iter().zip((first as u32..).step_by(64)) {
        let (mut rest, mut filled) = (mask, count);
        loop {
            for place in &mut places[filled..][..4] {
                *place = base + rest.trailing_zeros();
                rest &= rest.wrapping_sub(1);
            }
            if rest == 0 {
                break;
            }
            filled += 4;
        }
        count += mask.count_ones() as usize;
    }
}

/// With no branch, it costs the same for any masks.
#[inline(always)]
fn list_many<S: Simd>(simd: S, masks: &[u64], first: usize, places: &mut [u32]) {
    let (mut count, mut base) = (0, u32x8::splat(simd, first as u32));
    for mask in masks {
        let (places, mut filled) = (&mut places[count..][..SLACK], 0);
        for byte in mask.to_le_bytes() {
            let offsets = u32x8::load_array_ref(simd, &PLACES.0[usize::from(byte)]);
            (base + offsets).store_slice(&mut places[filled..][..8]);
            base += 8;
            filled += byte.count_ones() as usize;
        }
        count += filled;
    }
}
