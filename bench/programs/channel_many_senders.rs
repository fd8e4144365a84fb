// Four threads send numbers to a fifth through a bounded channel.

use std::sync::mpsc;
use std::thread;

fn main() {
    let count: u64 = std::env::args().nth(1).map_or(5000000, |arg| arg.parse().unwrap());
    let (sender, receiver) = mpsc::sync_channel(1024);
    for _ in 0..4 {
        let sender = sender.clone();
        thread::spawn(move || {
            for number in 0..count {
                sender.send(number).unwrap();
            }
        });
    }
    println!("{}", receiver.iter().take(4 * count as usize).sum::<u64>());
}
