// Dynamic programming on a table of rows.

struct Rng {
    state: u64,
}

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }
}

fn distance(a: &[u8], b: &[u8]) -> usize {
    let mut table = vec![vec![0usize; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        table[i][0] = i;
    }
    for j in 0..=b.len() {
        table[0][j] = j;
    }
    for i in 1..=a.len() {
        for j in 1..=b.len() {
            let cost = if a[i - 1] == b[j - 1] { 0 } else { 1 };
            table[i][j] = (table[i - 1][j] + 1).min(table[i][j - 1] + 1).min(table[i - 1][j - 1] + cost);
        }
    }
    table[a.len()][b.len()]
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(100, |arg| arg.parse().unwrap());
    let mut rng = Rng { state: 1 };
    let mut total: usize = 0;
    for _ in 0..size {
        let a: Vec<u8> = (0..700).map(|_| rng.below(4) as u8).collect();
        let b: Vec<u8> = (0..700).map(|_| rng.below(4) as u8).collect();
        total += distance(&a, &b);
    }
    println!("{total}");
}
