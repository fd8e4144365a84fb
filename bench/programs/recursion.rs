// Plain recursion and integer division.

fn fib(n: u32) -> u64 {
    if n < 2 { n as u64 } else { fib(n - 1) + fib(n - 2) }
}

fn collatz(mut n: u64) -> u32 {
    let mut steps = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(38, |arg| arg.parse().unwrap());
    println!("{} {:?}", fib(size as u32), (1..size as u64 * 15000).map(|n| collatz(n)).max());
}
