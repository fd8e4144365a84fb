// Sorting the letters of words, grouping by them, and sorting the groups.

use std::collections::BTreeMap;

struct Rng {
    state: u64,
}

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }
}

fn make_word(rng: &mut Rng) -> String {
    (0..3 + rng.below(8)).map(|_| (b'a' + rng.below(26) as u8) as char).collect()
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(15, |arg| arg.parse().unwrap());
    let mut rng = Rng { state: 1 };
    let mut checksum: usize = 0;
    for _ in 0..size {
        let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for _ in 0..30000 {
            let word = make_word(&mut rng);
            let mut letters: Vec<char> = word.chars().collect();
            letters.sort();
            groups.entry(letters.into_iter().collect()).or_default().push(word);
        }
        let mut lists: Vec<Vec<String>> = groups.into_values().collect();
        lists.sort_by_key(|list| list[0].clone());
        checksum += lists.len() + lists[100][0].len();
    }
    println!("{checksum}");
}
