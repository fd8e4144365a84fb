"""A program for generate.py that is heavy in iterators, closures and traits, in Tenure and in Rust."""

import generate
from generate import Language

RUST = Language(
    prelude="""use std::collections::{BTreeMap, HashMap};
const M: u64 = 1000003;
trait Scored {
    fn score(&self) -> u64;
    fn rank(&self, salt: u64) -> u64 { (self.score() + salt) % M }
}
trait Stage {
    type Input: Scored;
    fn accept(&mut self, input: &Self::Input) -> bool;
}
fn total<'a, T: Scored + 'a>(items: impl Iterator<Item = &'a T>, salt: u64) -> u64 {
    items.map(|item| item.rank(salt)).fold(0, |sum, rank| (sum + rank) % M)
}
fn feed<S: Stage>(stage: &mut S, inputs: &[S::Input]) -> usize {
    inputs.iter().filter(|input| stage.accept(input)).count()
}
""",
    unit="""
#[derive(Clone, Debug, PartialEq)]
struct Order$n {
    id: u64,
    price: u64,
    label: String,
}
impl Scored for Order$n {
    fn score(&self) -> u64 {
        (self.id $mix $a) + self.price + self.label.len() as u64
    }
}
struct Budget$n {
    left: u64,
}
impl Stage for Budget$n {
    type Input = Order$n;
    fn accept(&mut self, input: &Order$n) -> bool {
        let fits = input.price <= self.left;
        if fits { self.left -= input.price; }
        fits
    }
}
struct Steps$n {
    state: u64,
}
impl Iterator for Steps$n {
    type Item = u64;
    fn next(&mut self) -> Option<u64> {
        self.state = (self.state * $a + $b) % M;
        Some(self.state)
    }
}
fn run$n(seed: u64) -> u64 {
    let salt: u64 = $salt;
    let orders: Vec<Order$n> = Steps$n { state: seed }
        .take($steps)
        .enumerate()
        .map(|(i, x)| Order$n { id: i as u64, price: x % 100, label: "$letter".repeat(i % $period) })
        .collect();
    let mut prices: Vec<u64> = orders.iter().map(|order| order.price).filter(|price| price % 2 == 0).collect();
    prices.sort();
    let rises = prices.iter().zip(prices.iter().skip(1)).filter(|(low, high)| low < high).count();
    let mut by_key: HashMap<u64, u64> = HashMap::new();
    for order in orders.iter().rev().take_while(|order| order.id > 2) {
        *by_key.entry(order.price % $keys).or_insert(0) += order.score();
    }
    let ordered: BTreeMap<u64, u64> = by_key.into_iter().collect();
    let spread: u64 = ordered.iter().map(|(key, value)| key * value % M).sum();
    let dearest = orders.iter().max_by_key(|order| order.price).map_or(0, |order| order.id);
    let letters = orders.iter().flat_map(|order| order.label.chars()).filter(|c| c.is_alphabetic()).count();
    let accepted = feed(&mut Budget$n { left: $b }, &orders);
    let same = orders.first().cloned() == orders.iter().find(|order| order.id == 0).cloned();
    let counts = (rises + letters + accepted) as u64 + if same { 1 } else { 0 };
    (total(orders.iter(), salt) + spread + dearest + counts) % M
}
""",
    entry=generate.LANGUAGES["rust"].entry,
    main=generate.LANGUAGES["rust"].main,
)


def to_tenure(rust: str) -> str:
    for theirs, ours in {
        "use std::collections::{BTreeMap, HashMap};\n": "",
        "<'a, T: Scored + 'a>(items": "<T: Scored>(sink items",
        "&'a T": "&T",
        "&mut self": "inout self",
        "&self": "self",
        "input: &": "input: ",
        "stage: &mut S, inputs: &[": "inout stage: S, inputs: [",
    }.items():
        rust = rust.replace(theirs, ours)
    return rust


TENURE = Language(to_tenure(RUST.prelude), to_tenure(RUST.unit), RUST.entry, generate.LANGUAGES["tenure"].main)
LANGUAGES = {"tenure": TENURE, "rust": RUST}
