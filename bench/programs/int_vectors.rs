// Sums, dot products and element-wise arithmetic on integers.

struct Rng {
    state: u64,
}

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }
}

fn dot(a: &[i32], b: &[i32]) -> i64 {
    a.iter().zip(b).map(|(x, y)| *x as i64 * *y as i64).sum()
}

fn blend(target: &mut [i32], source: &[i32], shift: i32) {
    for at in 0..target.len() {
        target[at] = (target[at] + source[at] * 3 + shift) / 4;
    }
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(15000, |arg| arg.parse().unwrap());
    let mut rng = Rng { state: 1 };
    let mut a: Vec<i32> = (0..10000).map(|_| rng.below(2000) as i32 - 1000).collect();
    let b: Vec<i32> = (0..10000).map(|_| rng.below(2000) as i32 - 1000).collect();
    let mut total: i64 = 0;
    for round in 0..size {
        blend(&mut a, &b, (round % 7) as i32);
        let mut positive: i64 = 0;
        for value in &a {
            if *value > 0 {
                positive += 1;
            }
        }
        total += dot(&a, &b) + a.iter().sum::<i32>() as i64 + positive;
    }
    println!("{total}");
}
