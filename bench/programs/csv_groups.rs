// Parsing rows of text into structs, then grouping and ranking them.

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

struct Sale {
    region: String,
    product: String,
    count: u32,
    price: f64,
}

fn parse(line: &str) -> Option<Sale> {
    let fields: Vec<&str> = line.split(',').map(|field| field.trim()).collect();
    if fields.len() != 4 {
        return None;
    }
    Some(Sale {
        region: fields[0].to_string(),
        product: fields[1].to_lowercase(),
        count: fields[2].parse().ok()?,
        price: fields[3].parse().ok()?,
    })
}

fn make_word(rng: &mut Rng) -> String {
    (0..3 + rng.below(8)).map(|_| (b'a' + rng.below(26) as u8) as char).collect()
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(40, |arg| arg.parse().unwrap());
    let mut rng = Rng { state: 1 };
    let words: Vec<String> = (0..300).map(|_| make_word(&mut rng)).collect();
    let mut text = String::new();
    for _ in 0..40000 {
        let (region, product) = (&words[rng.below(12)], &words[rng.below(300)]);
        text.push_str(&format!("{region}, {product},{},{:.2}\n", rng.below(500), rng.below(100000) as f64 / 100.0));
    }
    let mut checksum: usize = 0;
    for _ in 0..size {
        let sales: Vec<Sale> = text.lines().filter_map(|line| parse(line)).collect();
        let mut totals: HashMap<(String, String), f64> = HashMap::new();
        for sale in &sales {
            *totals.entry((sale.region.clone(), sale.product.clone())).or_insert(0.0) += sale.price * sale.count as f64;
        }
        let mut ranked: Vec<((String, String), f64)> = totals.into_iter().collect();
        ranked.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap().then_with(|| a.0.cmp(&b.0)));
        checksum += ranked.len() + ranked[0].1 as usize;
    }
    println!("{checksum}");
}
