// A stencil over a flat grid of floats.

struct Rng {
    state: u64,
}

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }
}

fn spread(now: &[f64], next: &mut [f64], width: usize) {
    for y in 1..now.len() / width - 1 {
        for x in 1..width - 1 {
            let at = y * width + x;
            next[at] = now[at] + 0.2 * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width] - 4.0 * now[at]);
        }
    }
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(3000, |arg| arg.parse().unwrap());
    let mut rng = Rng { state: 1 };
    let width = 250 + rng.below(size) % 10;
    let mut now: Vec<f64> = (0..width * width).map(|_| rng.below(1000) as f64).collect();
    let mut next = now.clone();
    for _ in 0..size {
        spread(&now, &mut next, width);
        std::mem::swap(&mut now, &mut next);
    }
    println!("{:.4}", now.iter().sum::<f64>());
}
