// Four threads take one lock.

use std::sync::Mutex;
use std::thread;

fn main() {
    let count: u64 = std::env::args().nth(1).map_or(5000000, |arg| arg.parse().unwrap());
    let total = Mutex::new(0u64);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for number in 0..count {
                    *total.lock().unwrap() += number;
                }
            });
        }
    });
    println!("{}", total.lock().unwrap());
}
