//! Times each kernel that is written in intrinsics beside what a crate gives for the same job, on one core.
//!
//!     cargo run --release --example kernels

// The kernels are private to the library, so their files are compiled once more here.
#![allow(dead_code)]

#[path = "../src/graph/kernels/mod.rs"]
mod distances;
#[path = "../src/text/pieces/masks.rs"]
mod masks;
#[path = "../src/encoder/network/kernels/mod.rs"]
mod products;
#[path = "../src/input/simd.rs"]
mod search;

/// What `masks` and `products` take from their parent modules.
const BLOCK: usize = 64;
mod tile {
    pub const LANES: usize = 64;
}

use std::hint::black_box;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use cpu_time::ThreadTime;
use multiversion::multiversion;

/// The nodes of a graph, and the width of a small encoder.
const NODES: usize = 1024;
const WIDTH: usize = 384;
const POST: &[u8] = b"Saw a jaguar by the river today, can't believe it! https://t.co/abc #wildlife @zoo";

/// Prints the least time of some rounds of calls.
fn time<T>(job: &str, how: &str, calls: u32, mut call: impl FnMut() -> T) {
    let round = |_| {
        let start = ThreadTime::now();
        (0..calls).for_each(|_| drop(black_box(call())));
        start.elapsed()
    };
    let least = (0..15).map(round).min().unwrap_or_default();
    println!("| {job} | {how} | {:.1} |", least.as_secs_f64() * 1e9 / f64::from(calls));
}

/// The name of the kernel at this place among those that the processor has, which end with the portable one.
fn name(place: usize, kernels: usize) -> String {
    if place + 1 == kernels { "portable".into() } else { format!("intrinsics, choice {}", place + 1) }
}

/// Values whose bytes are random, and small enough for every kernel.
fn random<T: Pod>(length: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(length);
    cast_slice_mut(&mut values).fill_with(|| fastrand::u8(..16));
    values
}

#[multiversion(targets = "simd")]
fn plain_differences(own: &[[u8; NODES]], others: &[[u8; NODES]], sums: &mut [u32]) {
    for (a, sums) in own.iter().zip(sums.chunks_mut(others.len())) {
        for (b, sum) in others.iter().zip(sums) {
            *sum = a.iter().zip(b).map(|(a, b)| (i32::from(*a) - i32::from(*b)).unsigned_abs()).sum();
        }
    }
}

fn time_differences() {
    const JOB: &str = "Differences of 8 rows with 16";
    let [own, low, high] = [(); 3].map(|()| random::<distances::Tile>(NODES / 8));
    let kernels = distances::Kernels::available();
    for (place, kernel) in kernels.iter().enumerate() {
        time(JOB, &name(place, kernels.len()), 1000, || kernel.differences(black_box(&own), [&low, &high]));
    }
    let (own, others, mut sums) = (random(distances::ROWS), random(distances::COLUMNS), [0; 128]);
    time(JOB, "a plain loop under `multiversion`", 1000, || {
        plain_differences(black_box(&own), &others, black_box(&mut sums));
    });
}

#[multiversion(targets = "simd")]
fn plain_products(inputs: &[u8], weights: &[i8], sums: &mut [i32]) {
    for (weights, sums) in weights.as_chunks::<WIDTH>().0.iter().zip(sums.chunks_mut(tile::LANES)) {
        for (inputs, sum) in inputs.as_chunks::<WIDTH>().0.iter().zip(sums) {
            *sum = inputs.iter().zip(weights).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum();
        }
    }
}

fn time_products() {
    const JOB: &str = "Products of 64 inputs with 6 outputs";
    let inputs = random::<products::Inputs>(WIDTH / products::STEP);
    let weights = random::<products::Weights>(WIDTH / products::STEP);
    let (kernels, mut sums) = (products::Kernel::available(), Zeroable::zeroed());
    for (place, kernel) in kernels.iter().enumerate() {
        time(JOB, &name(place, kernels.len()), 1000, || {
            kernel.multiply(black_box(&inputs), &weights, black_box(&mut sums));
        });
    }
    time(JOB, "a plain loop under `multiversion`", 1000, || {
        let sums = cast_slice_mut(&mut sums[..]);
        plain_products(black_box(cast_slice(&inputs)), cast_slice(&weights), black_box(sums));
    });
}

fn time_masks() {
    let (kernels, mut block) = (Vec::from_iter(masks::kernels()), [0; BLOCK]);
    for (place, kernel) in kernels.iter().enumerate() {
        time("Masks of 64 bytes", &name(place, kernels.len()), 100_000, || {
            kernel(black_box(POST), &mut block)
        });
    }
}

/// How many quotes and backslashes `find` meets on its way through a record.
fn stops(record: &[u8], find: impl Fn(&[u8], usize) -> Option<usize>) -> usize {
    std::iter::successors(find(record, 0), |at| find(record, at + 1)).count()
}

fn time_searches() {
    const JOB: &str = "The quotes of a JSON record";
    let record = [br#"{"id":"1590000004194304001","lang":"en","text":""#, POST, br#""}"#].concat();
    time(JOB, "intrinsics", 100_000, || {
        stops(black_box(&record), |bytes, from| search::find(bytes, from, *b"\"\\"))
    });
    time(JOB, "`memchr`", 100_000, || {
        stops(black_box(&record), |bytes, from| Some(from + memchr::memchr2(b'"', b'\\', &bytes[from..])?))
    });
}

fn main() {
    println!("| Job | Code | Nanoseconds |\n|---|---|--:|");
    time_differences();
    time_products();
    time_masks();
    time_searches();
}
