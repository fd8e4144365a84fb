// Four threads read under one lock, and write one time in sixteen.

use std::sync::RwLock;
use std::thread;

fn main() {
    let count: u64 = std::env::args().nth(1).map_or(5000000, |arg| arg.parse().unwrap());
    let pair = RwLock::new((0u64, 0u64));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for turn in 0..count {
                    if turn % 16 == 0 {
                        let mut both = pair.write().unwrap();
                        *both = (both.0 + 1, both.1 + 1);
                    } else {
                        let both = pair.read().unwrap();
                        assert!(both.0 == both.1);
                    }
                }
            });
        }
    });
    println!("{}", pair.read().unwrap().0);
}
