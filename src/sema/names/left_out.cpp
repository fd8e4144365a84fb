#include "sema/names/left_out.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>

namespace tenure::sema {
namespace {

/// `owners` and `names` are lists of words.
struct Advice {
  std::string_view owners;
  std::string_view names;
  std::string_view cure;
};

constexpr auto kAdvice = std::to_array<Advice>({
    {"std prelude", "cell Cell RefCell",
     "Tenure has no cells: take `inout self`, or share the value in a `std::sync::Shared`"},
    {"prelude", "Mutex", "a lock with a value in it is `std::sync::Locked<T>`"},
    {"prelude", "int long float double",
     "the numbers are `i8` to `i128`, `u8` to `u128`, `usize`, `f32` and `f64`"},
    {"prelude", "null nil", "there is no null: use an `Option`, and `None`"},
    {"sync", "mpsc", "use `std::sync::Channel`, each copy of which can send and receive"},
    {"sync", "RwLock", "it is `RwLocked` here"},
    {"sync", "Condvar", "use `wait_until` of a `Locked`, or a `Cond`"},
    {"sync", "Barrier", "count the arrivals in a `Locked`, and `wait_until` all are there"},
    {"sync", "Once OnceLock LazyLock", "a `static` may call any function, and is made before `main`"},
    {"atomic", "AtomicBool AtomicI32 AtomicI64 AtomicIsize AtomicU8 AtomicU32 AtomicU64 AtomicUsize Ordering",
     "use `std::sync::Atomic<T>`, whose operations take no ordering"},
    {"Atomic", "fetch_add fetch_sub fetch_max fetch_min compare_exchange",
     "these are `add`, `sub`, `max`, `min` and `cas`, and take no ordering"},
    {"borrow", "Cow", "Tenure has no `Cow`: give a `String`, or an enum of a view and an owner"},
    {"fmt", "Result Error",
     "`fmt` cannot fail: write `fn fmt(self, inout out: Formatter)`, and `out.write(x)` in it"},
    {"Mutex", "Mutex new", "a `Mutex` guards no data; a lock with a value in it is `Locked<T>`"},
    {"Guard ReadGuard WriteGuard", "unwrap expect", "a lock is never poisoned, so this is the guard already"},
    {"Rc Arc", "get_mut make_mut", "its value is frozen: keep one that changes in a `Shared` or a `Locked`"},
    {"Rc Arc", "new_cyclic", "keep the `Weak` in a `Shared`, and set it once the value is made"},
    {"Shared", "borrow borrow_mut", "use `with(|value| …)` to read, and `update(|inout value| …)` to change"},
    {"Vec String VecDeque HashMap HashSet BTreeMap BTreeSet", "length size", "it is `len()`"},
    {"console panic", "print println eprint eprintln panic",
     "put the values in an f-string: `f\"{a} and {b}\"`"},
});

bool lists(llvm::StringRef words, Symbol word) {
  return llvm::is_contained(llvm::split(words, ' '), llvm::StringRef(word.text()));
}

}  // namespace

void advise_on_left_out(Diagnostic& diagnostic, Symbol owner, Symbol name) {
  for (const Advice& advice : kAdvice) {
    if (lists(advice.owners, owner) && lists(advice.names, name))
      diagnostic.help(std::string(advice.cure)).fixes.clear();
  }
}

}  // namespace tenure::sema
