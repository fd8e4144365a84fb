// Starts threads one after another, and waits for each.

use std::thread;

fn main() {
    let count: u64 = std::env::args().nth(1).map_or(20000, |arg| arg.parse().unwrap());
    let mut sum = 0;
    for number in 0..count {
        sum += thread::spawn(move || number * 2).join().unwrap();
    }
    println!("{sum}");
}
