// One thread sends numbers to another through an unbounded channel.

use std::sync::mpsc;
use std::thread;

fn main() {
    let count: u64 = std::env::args().nth(1).map_or(20000000, |arg| arg.parse().unwrap());
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        for number in 0..count {
            sender.send(number).unwrap();
        }
    });
    println!("{}", receiver.iter().sum::<u64>());
}
