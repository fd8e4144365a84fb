// Dijkstra's algorithm with a BinaryHeap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

struct Rng {
    state: u64,
}

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }
}

struct Edge {
    to: usize,
    cost: u64,
}

fn distances(graph: &[Vec<Edge>], start: usize) -> Vec<u64> {
    let mut best = vec![u64::MAX; graph.len()];
    let mut heap = BinaryHeap::new();
    best[start] = 0;
    heap.push(Reverse((0u64, start)));
    while let Some(Reverse((cost, node))) = heap.pop() {
        if cost > best[node] {
            continue;
        }
        for edge in &graph[node] {
            let through = cost + edge.cost;
            if through < best[edge.to] {
                best[edge.to] = through;
                heap.push(Reverse((through, edge.to)));
            }
        }
    }
    best
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(20, |arg| arg.parse().unwrap());
    let mut rng = Rng { state: 1 };
    let mut total: u64 = 0;
    for _ in 0..size {
        let mut graph: Vec<Vec<Edge>> = (0..20000).map(|_| Vec::new()).collect();
        for _ in 0..100000 {
            let from = rng.below(20000);
            graph[from].push(Edge { to: rng.below(20000), cost: 1 + rng.below(1000) as u64 });
        }
        for start in 0..4 {
            total += distances(&graph, start).into_iter().filter(|cost| *cost != u64::MAX).sum::<u64>();
        }
    }
    println!("{total}");
}
