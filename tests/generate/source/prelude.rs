#![allow(warnings)]
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

static FUSE: AtomicI64 = AtomicI64::new(0);
static LIVE: AtomicI64 = AtomicI64::new(0);

fn tick() { if FUSE.fetch_sub(1, SeqCst) == 1 { std::panic::resume_unwind(Box::new(())); } }
fn note(word: &str, n: i64) { print!("{word}{n} "); }

fn run(name: &str, case: fn()) {
    let mut fuse = 0;
    loop {
        print!("{name} {fuse}: ");
        FUSE.store(fuse, SeqCst);
        let finished = std::panic::catch_unwind(case).is_ok();
        println!("live {}", LIVE.swap(0, SeqCst));
        if finished && fuse != 0 { break; }
        fuse += 1;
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
fn erase<'a, T: Sum + 'a>(value: T) -> Box<dyn Sum + 'a> { Box::new(value) }
fn twice(mut f: impl FnMut()) { f(); f(); }
fn once<T>(f: impl FnOnce() -> T) -> T { f() }
fn job<'a>(f: impl Fn() -> i64 + 'a) -> Box<dyn Fn() -> i64 + 'a> { Box::new(f) }
fn map_of<T>(a: T, b: T) -> BTreeMap<i64, T> { BTreeMap::from([(1, a), (2, b)]) }

impl Sum for dyn Fn() -> i64 + '_ { fn sum(&self) -> i64 { self() } }
impl<T: Sum> Sum for Rc<T> { fn sum(&self) -> i64 { T::sum(self) } }
impl<T: Sum> Sum for BTreeMap<i64, T> {
    fn sum(&self) -> i64 { self.iter().fold(0, |all, (key, item)| mix(all + *key, T::sum(item))) }
}
impl<T: Sum> Sum for List<T> { fn sum(&self) -> i64 { Sum::sum(&self.items()) } }
impl<T: Sum> Sum for Watch<'_, T> { fn sum(&self) -> i64 { T::sum(self.seen) } }

struct Watch<'a, T: Sum> { seen: &'a T }
impl<'a, T: Sum> Watch<'a, T> { fn seen(&self) -> &'a T { self.seen } }
impl<T: Sum> Drop for Watch<'_, T> { fn drop(&mut self) { LIVE.fetch_sub(1, SeqCst); note("w", T::sum(self.seen)); } }
fn watch<T: Sum>(seen: &T) -> Watch<'_, T> { LIVE.fetch_add(1, SeqCst); Watch { seen } }

struct List<T> { head: Option<Box<Pair<T, List<T>>>> }
impl<T> List<T> {
    fn new() -> List<T> { List { head: None } }
    fn push(&mut self, item: T) { self.head = Some(Box::new(Pair { a: item, b: List { head: self.head.take() } })); }
    fn with(mut self, item: T) -> List<T> { self.push(item); self }
    fn pop(&mut self) -> Option<T> { let node = *self.head.take()?; *self = node.b; Some(node.a) }
    fn items(&self) -> Vec<&T> {
        let (mut items, mut rest) = (Vec::new(), self);
        while let Some(node) = &rest.head { items.push(&node.a); rest = &node.b; }
        items
    }
    fn last_mut(&mut self) -> Option<&mut T> {
        let node = self.head.as_mut()?;
        if node.b.head.is_none() { Some(&mut node.a) } else { node.b.last_mut() }
    }
}

trait Part<T> { fn part(&self) -> &T; }
impl<A, B> Part<A> for Pair<A, B> { fn part(&self) -> &A { &self.a } }
fn by_bound<T, W: Part<T>>(whole: &W) -> &T { whole.part() }
fn by_dyn<T>(whole: &dyn Part<T>) -> &T { whole.part() }
fn by_closure<W, T>(whole: &W, choose: impl Fn(&W) -> &T) -> &T { choose(whole) }
fn both<A, B>(pair: &mut Pair<A, B>) -> (&mut A, &mut B) { (&mut pair.a, &mut pair.b) }
fn ends<T>(items: &mut [T]) -> Option<(&mut T, &mut T)> {
    let (first, rest) = items.split_first_mut()?;
    Some((first, rest.last_mut()?))
}

struct Walk<'a, T> { rest: &'a [T] }
impl<'a, T> Iterator for Walk<'a, T> {
    type Item = &'a T;
    fn next(&mut self) -> Option<&'a T> { tick(); let item = self.rest.first()?; self.rest = &self.rest[1..]; Some(item) }
}
fn walk<T>(items: &[T]) -> Walk<'_, T> { Walk { rest: items } }

struct WalkMut<'a, T> { rest: &'a mut [T] }
impl<'a, T> Iterator for WalkMut<'a, T> {
    type Item = &'a mut T;
    fn next(&mut self) -> Option<&'a mut T> {
        let (item, rest) = std::mem::take(&mut self.rest).split_first_mut()?;
        self.rest = rest;
        Some(item)
    }
}
fn walk_mut<T>(items: &mut [T]) -> WalkMut<'_, T> { WalkMut { rest: items } }
