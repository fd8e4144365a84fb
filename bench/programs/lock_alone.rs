// One thread takes a lock that nobody else wants.

use std::sync::{Arc, Mutex};

fn main() {
    let count: u64 = std::env::args().nth(1).map_or(50000000, |arg| arg.parse().unwrap());
    let total = Arc::new(Mutex::new(0u64));
    for number in 0..count {
        *total.lock().unwrap() += number;
    }
    println!("{}", total.lock().unwrap());
}
