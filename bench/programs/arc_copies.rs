// Makes frozen values, and copies and drops their handles.

use std::sync::Arc;

const SLOTS: usize = 64;

fn main() {
    let count: u64 = std::env::args().nth(1).map_or(50000000, |arg| arg.parse().unwrap());
    let mut slots = vec![Arc::new(0u64); SLOTS];
    for number in 0..count {
        let slot = number as usize % SLOTS;
        slots[slot] = if number % 5 == 0 { Arc::new(number) } else { slots[(slot * 7 + 1) % SLOTS].clone() };
    }
    println!("{}", slots.iter().map(|value| **value).sum::<u64>());
}
