// A cache of bounded size: a HashMap from String keys into a list linked by indices.

use std::collections::HashMap;

struct Rng {
    state: u64,
}

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }
}

const NONE: usize = usize::MAX;

struct Slot {
    key: String,
    value: u64,
    previous: usize,
    next: usize,
}

struct Cache {
    index: HashMap<String, usize>,
    slots: Vec<Slot>,
    newest: usize,
    oldest: usize,
    limit: usize,
}

impl Cache {
    fn unlink(&mut self, at: usize) {
        let (previous, next) = (self.slots[at].previous, self.slots[at].next);
        if previous == NONE {
            self.newest = next;
        } else {
            self.slots[previous].next = next;
        }
        if next == NONE {
            self.oldest = previous;
        } else {
            self.slots[next].previous = previous;
        }
    }

    fn link_first(&mut self, at: usize) {
        self.slots[at].previous = NONE;
        self.slots[at].next = self.newest;
        if self.newest == NONE {
            self.oldest = at;
        } else {
            self.slots[self.newest].previous = at;
        }
        self.newest = at;
    }

    fn get(&mut self, key: &str) -> Option<u64> {
        let at = *self.index.get(key)?;
        self.unlink(at);
        self.link_first(at);
        Some(self.slots[at].value)
    }

    fn put(&mut self, key: String, value: u64) {
        let slot = Slot { key: key.clone(), value, previous: NONE, next: NONE };
        let mut at = self.slots.len();
        if at < self.limit {
            self.slots.push(slot);
        } else {
            at = self.oldest;
            self.unlink(at);
            self.index.remove(&self.slots[at].key);
            self.slots[at] = slot;
        }
        self.index.insert(key, at);
        self.link_first(at);
    }
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(4000000, |arg| arg.parse().unwrap());
    let mut rng = Rng { state: 1 };
    let mut cache = Cache { index: HashMap::new(), slots: Vec::new(), newest: NONE, oldest: NONE, limit: 5000 };
    let mut checksum: u64 = 0;
    for step in 0..size {
        let key = format!("user:{}", rng.below(100) * rng.below(300));
        match cache.get(&key) {
            Some(value) => checksum = checksum.wrapping_add(value),
            None => cache.put(key, step as u64),
        }
    }
    println!("{checksum}");
}
