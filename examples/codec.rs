//! Times three ways to put a batch of edges on the wire: `cargo run --release --example codec`.
//!
//! Each way encodes the batch, decodes it and sums it. The best of many rounds is reported.

use std::hint::black_box;
use std::time::Instant;

use senseflow::columns::Flat;

/// As in the `senseflow` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Two words and a weight.
type Edge = (u64, u64, u32);
type Columns = (Flat<u64>, Flat<u64>, Flat<u32>);

const EDGES: usize = 1 << 14;
const ROUNDS: usize = 2000;

fn checksum(edges: impl Iterator<Item = Edge>) -> u64 {
    edges.fold(0, |sum, (from, to, weight)| sum.wrapping_add(from ^ to ^ u64::from(weight)))
}

/// Prints a row of the table. `decode` must return the `expected` checksum.
fn measure(name: &str, expected: u64, encode: impl Fn(&mut Vec<u8>), decode: impl Fn(&mut [u8]) -> u64) {
    let (mut bytes, mut encoding, mut decoding) = (Vec::new(), f64::MAX, f64::MAX);
    let per_edge = |start: Instant| start.elapsed().as_secs_f64() * 1e9 / EDGES as f64;
    for _ in 0..ROUNDS {
        bytes.clear();
        let start = Instant::now();
        encode(black_box(&mut bytes));
        encoding = encoding.min(per_edge(start));
        let start = Instant::now();
        let sum = black_box(decode(black_box(&mut bytes)));
        decoding = decoding.min(per_edge(start));
        assert_eq!(sum, expected, "{name} changed the edges");
    }
    println!("| {name} | {encoding:.2} | {decoding:.2} | {:.1} |", bytes.len() as f64 / EDGES as f64);
}

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let rows: Vec<Edge> = (0..EDGES).map(|_| (random.u64(..), random.u64(..), random.u32(1..100))).collect();
    let (from, to, weights) = rows.iter().copied().collect();
    let columns: Columns = (Flat(from), Flat(to), Flat(weights));
    let expected = checksum(rows.iter().copied());

    println!(
        "| Codec | Encode, ns an edge | Decode and read, ns an edge | Bytes an edge |\n|---|---|---|---|"
    );
    measure(
        "flat columns in bincode (ours)",
        expected,
        |bytes| bincode::serialize_into(bytes, &columns).expect("memory takes any write"),
        |bytes| {
            let (from, to, weights): Columns = bincode::deserialize(bytes).expect("just encoded");
            checksum(from.iter().zip(&*to).zip(&*weights).map(|((&from, &to), &weight)| (from, to, weight)))
        },
    );
    measure(
        "rows in bincode",
        expected,
        |bytes| bincode::serialize_into(bytes, &rows).expect("memory takes any write"),
        |bytes| checksum(bincode::deserialize::<Vec<Edge>>(bytes).expect("just encoded").into_iter()),
    );
    // Abomonation has no safe interface, which is why it is only measured. Here it reads back bytes
    // that this process has just written, from a buffer that the allocator aligned.
    measure(
        "rows in abomonation",
        expected,
        |bytes| unsafe { abomonation::encode(&rows, bytes) }.expect("memory takes any write"),
        |bytes| {
            checksum(
                unsafe { abomonation::decode::<Vec<Edge>>(bytes) }.expect("just encoded").0.iter().copied(),
            )
        },
    );
}
