// Customers who queue at counters: a heap of events with their own order, and a deque for each counter.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

struct Rng {
    state: u64,
}

impl Rng {
    fn below(&mut self, limit: u64) -> u64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) % limit
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Kind {
    Arrive,
    Leave(usize),
}

#[derive(PartialEq, Eq)]
struct Event {
    time: u64,
    id: u64,
    kind: Kind,
}

impl Ord for Event {
    fn cmp(&self, other: &Self) -> Ordering {
        other.time.cmp(&self.time).then_with(|| other.id.cmp(&self.id))
    }
}

impl PartialOrd for Event {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn main() {
    let steps: usize = std::env::args().nth(1).map_or(5000000, |arg| arg.parse().unwrap());
    let mut rng = Rng { state: 1 };
    let mut heap = BinaryHeap::new();
    let mut queues: Vec<VecDeque<u64>> = (0..64).map(|_| VecDeque::new()).collect();
    let mut id = 0;
    for _ in 0..2000 {
        id += 1;
        heap.push(Event { time: rng.below(10000), id, kind: Kind::Arrive });
    }
    let mut waited = 0;
    for _ in 0..steps {
        let e = heap.pop().unwrap();
        id += 1;
        match e.kind {
            Kind::Arrive => {
                let q = rng.below(64) as usize;
                queues[q].push_back(e.time);
                if queues[q].len() == 1 {
                    heap.push(Event { time: e.time + rng.below(300), id, kind: Kind::Leave(q) });
                }
            }
            Kind::Leave(q) => {
                waited += e.time - queues[q].pop_front().unwrap();
                heap.push(Event { time: e.time + rng.below(10000), id, kind: Kind::Arrive });
                id += 1;
                if !queues[q].is_empty() {
                    heap.push(Event { time: e.time + rng.below(300), id, kind: Kind::Leave(q) });
                }
            }
        }
    }
    println!("{waited}");
}
