#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include <array>

#include "sema/names/collector.h"
#include "sema/names/modules.h"
#include "sema/sema.h"
#include "sema/traits/impl_index.h"
#include "sema/traits/memo.h"

namespace tenure::sema {

/// In the order of TypeKind.
inline constexpr std::array<std::string_view, 17> kPrimitiveNames = {
    "i8",  "i16",  "i32",   "i64", "i128", "isize", "u8",   "u16", "u32",
    "u64", "u128", "usize", "f32", "f64",  "bool",  "char", "str"};

enum class Known : uint8_t {
#define KNOWN(name, path) name,
#include "sema/library.def"
  Count
};

/// The item `distance` rows below `first` in library.def.
template <typename Enum>
Known known_after(Known first, Enum distance) {
  return static_cast<Known>(static_cast<size_t>(first) + static_cast<size_t>(distance));
}

/// What the parts of sema share.
struct Context {
  Context(Sources& all_sources, ModuleLoader& loader, Diagnostics& sink, Sema::Evaluate evaluator);

  Sources& sources;
  Diagnostics& diagnostics;
  Arena arena;
  TypeTable types;
  Modules modules;
  Collector collector;
  ImplIndex impls;
  TraitMemo memo;
  Mentions mentions;

  const Item& library_item(std::string_view path);
  const Item& known(Known which);
  const Trait& trait(Known which) { return known(which).as<Trait>(); }
  bool is_adt(Ty type, Known which) {
    return type->is(TypeKind::Adt) && &type->item<Item>() == &known(which);
  }
  /// Null if the name is not that of a primitive type.
  Ty primitive_named(Symbol name) const { return primitives_.lookup(name); }

  /// Null if it has errors, or is needed in order to check itself.
  const Body* body(const Item& item);
  /// For an error that shows only once the body has been checked.
  void refuse_body(const Item& item) { bodies_[&item] = {}; }
  /// The value of a scalar constant, or nothing after an error.
  std::optional<Uint128> evaluate(const Callee& constant);
  std::optional<Evaluated> evaluate_whole(const Callee& constant);

 private:
  struct BodyEntry {
    const Body* body = nullptr;
    bool is_under_way = false;
  };

  Sema::Evaluate evaluate_;
  std::array<const Item*, static_cast<size_t>(Known::Count)> known_{};
  llvm::DenseMap<Symbol, Ty> primitives_;
  llvm::DenseMap<const Item*, BodyEntry> bodies_;
};

inline Builtin builtin_of(Ty type) {
  return type->is(TypeKind::Adt) ? type->item<Adt>().builtin : Builtin::None;
}

}  // namespace tenure::sema
