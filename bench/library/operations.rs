// One kind of library work for each name. The argument chooses it, and the output is a checksum.
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::hint::black_box;
use std::io::{BufRead, BufReader};

struct Rng {
    state: u64,
}

impl Rng {
    fn below(&mut self, limit: u64) -> u64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) % limit
    }
}

fn numbers(count: u64, limit: u64) -> Vec<u64> {
    let mut rng = Rng { state: count };
    (0..count).map(|_| rng.below(limit)).collect()
}

fn prose() -> String {
    let mut rng = Rng { state: 1 };
    let mut text = String::new();
    for _ in 0..20000 {
        for _ in 0..1 + rng.below(9) {
            text.push((b'a' + rng.below(26) as u8) as char);
        }
        text.push(match rng.below(12) {
            0 => '\n',
            1 | 2 => ',',
            _ => ' ',
        });
    }
    text
}

fn repeat(rounds: u64, mut work: impl FnMut(u64) -> u64) -> u64 {
    (0..rounds).fold(0, |sum, round| sum.wrapping_add(work(round)))
}

fn sorting(name: &str) -> Option<u64> {
    let (random, few) = (numbers(100000, 1 << 30), numbers(100000, 16));
    let text = prose();
    Some(match name {
        "sort" => repeat(40, |_| {
            let mut list = random.clone();
            list.sort();
            list[9]
        }),
        "sort_unstable" => repeat(50, |_| {
            let mut list = random.clone();
            list.sort_unstable();
            list[9]
        }),
        "sort_few_values" => repeat(150, |_| {
            let mut list = few.clone();
            list.sort();
            list[9]
        }),
        "sort_short" => repeat(50, |_| {
            let mut list = random.clone();
            list.chunks_mut(10).for_each(|part| part.sort_unstable());
            list[9]
        }),
        "sort_floats" => repeat(25, |_| {
            let mut list: Vec<f64> = random.iter().map(|n| *n as f64).collect();
            list.sort_by(|a, b| a.partial_cmp(b).unwrap());
            list[9] as u64
        }),
        "sort_strings" => repeat(25, |_| {
            let mut list: Vec<String> = text.split(' ').map(String::from).collect();
            list.sort();
            list[9].len() as u64
        }),
        "binary_search" => {
            let sorted: Vec<u64> = (0..black_box(100000)).collect();
            repeat(40, |round| {
                random.iter().map(|n| sorted.binary_search(&((n + round) % 100000)).unwrap_or(0) as u64).sum()
            })
        }
        "heap" => repeat(20, |_| {
            let mut heap = BinaryHeap::new();
            for n in &random {
                heap.push(Reverse((*n, 1u32)));
            }
            std::iter::from_fn(|| heap.pop()).map(|top| top.0.0).sum()
        }),
        _ => return None,
    })
}

fn collections(name: &str) -> Option<u64> {
    let random = numbers(100000, 1 << 30);
    let text = prose();
    Some(match name {
        "deque" => repeat(400, |_| {
            let mut queue = VecDeque::new();
            let mut sum = 0;
            for n in &random {
                queue.push_back(*n);
                if queue.len() > 100 {
                    sum += queue.pop_front().unwrap();
                }
            }
            sum
        }),
        "hash_small" => repeat(30, |_| {
            random.chunks(6).map(|part| part.iter().copied().collect::<HashSet<u64>>().len() as u64).sum()
        }),
        "hash_large" => repeat(1, |_| {
            let mut map = HashMap::new();
            for n in numbers(1500000, 1 << 30) {
                *map.entry(n).or_insert(0u64) += 1;
            }
            map.len() as u64
        }),
        "hash_pairs" => repeat(20, |_| {
            let mut seen = HashSet::new();
            random.iter().filter(|n| seen.insert(((**n % 300) as i32, (**n / 300 % 300) as i32))).count() as u64
        }),
        "hash_words" => repeat(100, |_| {
            let mut map = HashMap::new();
            for word in text.split(' ') {
                *map.entry(word).or_insert(0u64) += 1;
            }
            map.len() as u64
        }),
        "btree_insert" => repeat(10, |_| {
            let mut map = BTreeMap::new();
            for n in &random {
                map.insert(*n, *n);
            }
            map.len() as u64
        }),
        "btree_collect" => repeat(30, |_| random.iter().copied().collect::<BTreeSet<u64>>().len() as u64),
        "btree_words" => repeat(30, |_| {
            let mut map = BTreeMap::new();
            for word in text.split(' ') {
                *map.entry(word.to_string()).or_insert(0u64) += 1;
            }
            map.len() as u64
        }),
        "btree_iterate" => {
            let mut map: BTreeMap<u64, u64> = random.iter().map(|n| (*n, 1)).collect();
            repeat(150, |_| {
                map.values_mut().for_each(|n| *n += 1);
                map.values().sum()
            })
        }
        "btree_small" => repeat(15, |_| {
            random
                .chunks(4)
                .map(|part| {
                    let mut set = BTreeSet::new();
                    for n in part {
                        set.insert(*n);
                    }
                    set.iter().sum::<u64>()
                })
                .sum()
        }),
        "collect_map" => repeat(3000, |round| {
            random.iter().map(|n| (*n ^ round) as u32).collect::<Vec<u32>>()[round as usize] as u64
        }),
        "collect_filter" => repeat(200, |round| {
            random.iter().copied().filter(|n| (*n ^ round) & 1 == 0).collect::<Vec<u64>>().len() as u64
        }),
        "retain" => repeat(200, |round| {
            let mut list = random.clone();
            list.retain(|n| (*n ^ round) & 1 == 0);
            list.len() as u64
        }),
        "scan_slice" => repeat(1000, |round| {
            random.contains(&round) as u64 + random.iter().max().unwrap() + random.iter().sum::<u64>()
        }),
        "ranges" => repeat(500, |round| {
            let mut sum = 0;
            for n in 1..=round + 99000 {
                sum ^= random[n as usize];
            }
            for n in (0..random.len()).step_by(3) {
                sum ^= random[n];
            }
            sum
        }),
        _ => return None,
    })
}

fn texts(name: &str) -> Option<u64> {
    let text = prose();
    let random = numbers(20000, 1 << 30);
    let digits = random.iter().map(|n| (n >> (n % 24)).to_string()).collect::<Vec<String>>().join(" ");
    let floats = random.iter().map(|n| (*n as f64 / 1000.0).to_string()).collect::<Vec<String>>().join(" ");
    let length = |part: &str| part.len() as u64;
    Some(match name {
        "lines" => repeat(4000, |_| text.lines().map(length).sum()),
        "split_char" => repeat(500, |_| text.split(' ').map(length).sum()),
        "split_text" => repeat(2000, |_| text.split(", ").chain(text.split("e,")).map(length).sum()),
        "split_whitespace" => repeat(300, |_| text.split_whitespace().map(length).sum()),
        "trim_fields" => {
            repeat(1000, |_| text.lines().flat_map(|line| line.split(',')).map(|field| field.trim().len() as u64).sum())
        }
        "chars" => repeat(500, |_| text.chars().filter(|c| c.is_alphabetic()).count() as u64),
        "collect_chars" => repeat(400, |_| text.chars().rev().collect::<String>().len() as u64),
        "case" => repeat(5000, |_| text.to_uppercase().len() as u64),
        "replace" => repeat(1000, |_| text.replace("a", "bb").len() as u64),
        "utf8" => repeat(30000, |round| std::str::from_utf8(&text.as_bytes()[round as usize % 8..]).is_ok() as u64),
        "parse_integers" => repeat(200, |_| digits.split(' ').map(|word| word.parse::<u64>().unwrap()).sum()),
        "parse_floats" => repeat(200, |_| floats.split(' ').map(|word| word.parse::<f64>().unwrap() as u64).sum()),
        "print_floats" => repeat(50, |_| random.iter().map(|n| (*n as f64 / 7.0).to_string().len() as u64).sum()),
        "print_debug" => {
            repeat(50, |_| random.chunks(3).map(|part| format!("{:?}", (part, Some("name"))).len() as u64).sum())
        }
        "print_lines" => repeat(15, |_| {
            for n in &random {
                println!("{n}");
            }
            0
        }),
        _ => return None,
    })
}

fn short_inputs(name: &str) -> Option<u64> {
    let random = numbers(24000, 1 << 30);
    let text = prose();
    let lines: Vec<&str> = text.lines().collect();
    let on_lists =
        |rounds: u64, work: fn(&[u64]) -> u64| repeat(rounds, |_| random.chunks(black_box(6)).map(|part| work(part)).sum());
    let on_lines = |rounds: u64, work: fn(&str) -> usize| {
        repeat(rounds, |_| lines.iter().map(|line| work(&line[..line.len().min(14)]) as u64).sum())
    };
    Some(match name {
        "short_scan" => {
            on_lists(2000, |part| part.contains(&7) as u64 + part.iter().max().unwrap() + part.iter().sum::<u64>())
        }
        "short_search" => on_lists(3000, |part| part.partition_point(|n| *n < part[0]) as u64),
        "short_collect" => {
            on_lists(1000, |part| part.iter().map(|n| n / 3).filter(|n| n % 4 != 0).collect::<Vec<u64>>().len() as u64)
        }
        "short_heap" => on_lists(200, |part| {
            let mut heap = BinaryHeap::new();
            for n in part {
                heap.push(*n);
            }
            heap.pop().unwrap() - heap.pop().unwrap()
        }),
        "short_deque" => on_lists(400, |part| {
            let mut queue = VecDeque::new();
            for n in part {
                if n % 2 == 0 { queue.push_back(*n) } else { queue.push_front(*n) }
            }
            queue[2]
        }),
        "short_split" => on_lines(600, |line| line.split(' ').collect::<Vec<&str>>().join("-").len()),
        "short_find" => on_lines(1500, |line| line.find("a ").unwrap_or(0) + line.rfind(',').unwrap_or(0)),
        "short_case" => on_lines(2000, |line| line.to_uppercase().len()),
        "short_replace" => on_lines(1000, |line| line.replace(' ', "__").len()),
        "short_utf8" => on_lines(4000, |line| std::str::from_utf8(line.as_bytes()).unwrap().chars().count()),
        _ => return None,
    })
}

trait Step {
    fn after(&self, value: u64) -> u64;
}

impl Step for u64 {
    fn after(&self, value: u64) -> u64 {
        value ^ self
    }
}

impl Step for u32 {
    fn after(&self, value: u64) -> u64 {
        value.rotate_left(*self)
    }
}

fn fail_below(depth: u64) -> u64 {
    let held = depth.to_string();
    if depth == 0 {
        panic!("too deep");
    }
    fail_below(depth - 1) + held.len() as u64
}

fn calls(name: &str) -> Option<u64> {
    Some(match name {
        "dyn_calls" => {
            let boxed = |n: u64| -> Box<dyn Step> { if n % 2 == 0 { Box::new(n) } else { Box::new(n as u32) } };
            let steps: Vec<Box<dyn Step>> = numbers(1000, 64).into_iter().map(boxed).collect();
            repeat(40000, |round| steps.iter().fold(round, |value, step| step.after(value)))
        }
        "panics" => {
            std::panic::set_hook(Box::new(|_| {}));
            repeat(20000, |round| std::panic::catch_unwind(|| fail_below(round % 8)).is_err() as u64)
        }
        "read_lines" => {
            std::fs::write("lines.txt", prose().repeat(10)).unwrap();
            repeat(50, |_| {
                let file = BufReader::new(std::fs::File::open("lines.txt").unwrap());
                file.lines().map(|line| line.unwrap().len() as u64).sum()
            })
        }
        _ => return None,
    })
}

fn main() {
    let name = std::env::args().nth(1).expect("the name of an operation");
    println!(
        "{}",
        sorting(&name)
            .or_else(|| collections(&name))
            .or_else(|| texts(&name))
            .or_else(|| short_inputs(&name))
            .or_else(|| calls(&name))
            .expect("a known name")
    );
}
