#![allow(warnings)]
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

static FUSE: AtomicI64 = AtomicI64::new(0);
static LIVE: AtomicI64 = AtomicI64::new(0);

fn tick() { if FUSE.fetch_sub(1, SeqCst) == 1 { std::panic::resume_unwind(Box::new(())); } }
fn note(word: &str, n: i64) { print!("{word}{n} "); }

fn run(name: &str, case: fn()) {
    let mut fuse = 0;
    while fuse < 40 {
        print!("{name} {fuse}: ");
        FUSE.store(fuse, SeqCst);
        let finished = std::panic::catch_unwind(case).is_ok();
        println!("live {}", LIVE.swap(0, SeqCst));
        if finished && fuse != 0 { break; }
        fuse += 1 + fuse / 8;
    }
}

struct Noisy { id: i64 }
impl Drop for Noisy { fn drop(&mut self) { LIVE.fetch_sub(1, SeqCst); note("d", self.id); tick(); } }
fn noisy(id: i64) -> Noisy { tick(); LIVE.fetch_add(1, SeqCst); Noisy { id } }
fn text(n: i64) -> String { format!("a text too long to be kept inline {n}") }
fn coin(n: i64) -> bool { n % 3 != 0 }

struct Pair<A, B> { a: A, b: B }
enum Either<A, B> { Left(A), Right(B), Neither }

trait Sum { fn sum(&self) -> i64; }
impl Sum for i64 { fn sum(&self) -> i64 { *self } }
impl Sum for String { fn sum(&self) -> i64 { self.len() as i64 } }
impl Sum for Noisy { fn sum(&self) -> i64 { self.id } }
impl<T: Sum + ?Sized> Sum for Box<T> { fn sum(&self) -> i64 { T::sum(self) } }
impl<T: Sum> Sum for &T { fn sum(&self) -> i64 { T::sum(self) } }
impl<T: Sum> Sum for &mut T { fn sum(&self) -> i64 { T::sum(self) } }
impl<T: Sum> Sum for Vec<T> {
    fn sum(&self) -> i64 { let mut all = 0; for item in self { all = mix(all, T::sum(item)); } all }
}
impl<T: Sum> Sum for Option<T> {
    fn sum(&self) -> i64 { match self { Some(item) => mix(1, T::sum(item)), None => 0 } }
}
impl<A: Sum, B: Sum> Sum for (A, B) { fn sum(&self) -> i64 { mix(A::sum(&self.0), B::sum(&self.1)) } }
impl<A: Sum, B: Sum> Sum for Pair<A, B> { fn sum(&self) -> i64 { mix(A::sum(&self.a), B::sum(&self.b)) } }
impl<A: Sum, B: Sum> Sum for Either<A, B> {
    fn sum(&self) -> i64 {
        match self { Either::Left(a) => A::sum(a), Either::Right(b) => mix(2, B::sum(b)), Either::Neither => 3 }
    }
}

fn mix(a: i64, b: i64) -> i64 { (a * 31 + b) % 1009 }
fn digest<T: Sum>(value: &T) -> i64 { tick(); T::sum(value) }
fn show<T: Sum>(value: &T) { note("s", digest(value)); }
fn eat<T: Sum>(value: T) { note("e", digest(&value)); }
fn pass<T>(value: T) -> T { tick(); value }
fn relay<T>(depth: i64, value: T) -> T { if depth == 0 { pass(value) } else { relay(depth - 1, value) } }
fn either<T>(first: bool, a: T, b: T) -> T { if first { a } else { b } }
fn put<T>(place: &mut T, value: T) { *place = value; }
fn first<A, B>(pair: &Pair<A, B>) -> &A { &pair.a }
fn second<A, B>(pair: &mut Pair<A, B>) -> &mut B { &mut pair.b }
fn erase<'a, T: Sum + 'a>(value: T) -> Box<dyn Sum + 'a> { Box::new(value) }
fn twice(mut f: impl FnMut()) { f(); f(); }
fn once<T>(f: impl FnOnce() -> T) -> T { f() }
