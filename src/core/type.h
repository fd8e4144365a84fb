#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <vector>

#include "base/mode.h"
#include "base/source.h"
#include "base/store.h"
#include "base/symbol.h"

namespace tenure::core {

enum class TypeId : uint32_t { None = kNoId };
enum class FunctionId : uint32_t { None = kNoId };

enum class TypeKind : uint8_t {
  Bool,
  Char,
  Int,
  Float,
  Struct,     ///< also tuples, unit and closures
  Enum,       ///< the type `!` is one without variants
  Array,      ///< `length` elements
  Slice,      ///< unsized; `str` is a slice of u8
  Box,        ///< owns one `element`, which may be a Dyn
  Buffer,     ///< owns a growable list of `element`
  View,       ///< of `element`
  Raw,        ///< an unchecked pointer to `element`
  Dyn,        ///< unsized; a value of one of `members`
  FnPointer,  ///< one of `members`
  Opaque,     ///< a type parameter, when generic code is checked at its definition
};

/// Every layout means the same list; they differ only in speed and size.
enum class BufferLayout : uint8_t {
  Heap,         ///< pointer, length and capacity: `Vec`
  SmallText,    ///< 24 bytes that hold up to 23 inline: `String`
  DoubleEnded,  ///< contiguous, with room at both ends: `VecDeque` and owning iterators
  Inline,       ///< at most `length` elements, in place: B-tree nodes
};

/// Who else may reach a Box's content. Except in glue, only a Unique box's content is owned or writable.
enum class BoxKind : uint8_t {
  Unique,
  Rc,      ///< one of the counted handles to a frozen content; the last to go drops it
  Arc,     ///< the same, counted atomically
  WeakRc,  ///< keeps an Rc's memory but not its content, which it may not step into
  WeakArc,
  Peek,    ///< a reader's copy of the box in a cell; it owns nothing
  Thread,  ///< a running thread, whose result the content will be; only `join` consumes it
};

struct Field {
  /// Empty in a tuple. In a closure, the captured place as the user wrote it.
  Symbol name;
  TypeId type;
};

struct Variant {
  Symbol name;
  llvm::SmallVector<Field, 2> fields;
  /// What a cast to an integer gives.
  int64_t discriminant = 0;
};

struct Param {
  Mode mode;
  TypeId type;
  bool operator==(const Param&) const = default;
};

/// Something that the program converts to a Dyn (a type) or to a FnPointer (a function).
struct Member {
  TypeId type = TypeId::None;
  FunctionId function = FunctionId::None;
  Span converted_at;
  /// What an Unsize names it by, since members with different methods may have one type here, as u64 and
  /// usize do.
  TypeId tag = TypeId::None;
};

struct Type {
  TypeKind kind = TypeKind::Struct;
  uint8_t bits = 0;           ///< Int, Float. An Enum's tag, if its `repr` says.
  bool is_signed = false;     ///< Int
  bool is_exclusive = false;  ///< View, Raw
  BufferLayout layout = BufferLayout::Heap;
  BoxKind box_kind = BoxKind::Unique;
  /// A Struct of one field, which the cell and atomic instructions change through a read-only loan.
  bool is_cell = false;
  /// A cell, or a peek into one, that only one thread at a time can reach.
  bool is_plain = false;
  /// A cell that is never peeked into, and is given only what has passed the crossing check.
  bool is_sealed = false;
  /// Its bytes may be anything, so no tag can hide in them.
  bool has_any_bytes = false;
  bool is_repr_c = false;
  bool is_closure = false;
  /// A guard or a slot of the library's: what it leads to belongs to a share or an arena.
  bool is_guard = false;

  bool is_copy = false;
  /// It has a `drop` of its own, so nothing may be moved out of it.
  bool has_destructor = false;
  /// Dropping it does something. Any other value may be overwritten or forgotten.
  bool needs_drop = false;
  /// It owns a value with a destructor, or a Dyn, so `glue` drops it.
  bool needs_glue = false;
  /// `fn(sink T)`. Set for every type with `needs_glue` that a Drop instruction names.
  FunctionId glue = FunctionId::None;

  TypeId element = TypeId::None;
  uint64_t length = 0;
  /// A Struct has exactly one.
  std::vector<Variant> variants;
  std::vector<Member> members;
  /// A FnPointer's parameters; its result is `element`.
  std::vector<Param> params;

  /// For people only: `Vec` and `i64` of `Vec<i64>`. A tuple has no name.
  Symbol name;
  llvm::SmallVector<TypeId, 2> arguments;

  [[nodiscard]] bool is_unsized() const { return kind == TypeKind::Slice || kind == TypeKind::Dyn; }
  [[nodiscard]] bool is_unit() const {
    return kind == TypeKind::Struct && variants[0].fields.empty() && is_copy;
  }
  /// A Box that does not keep its content alive.
  [[nodiscard]] bool is_weak() const { return box_kind >= BoxKind::WeakRc && box_kind <= BoxKind::Peek; }
  [[nodiscard]] bool is_thread() const { return kind == TypeKind::Box && box_kind == BoxKind::Thread; }
  [[nodiscard]] bool is_never() const { return kind == TypeKind::Enum && variants.empty(); }
  [[nodiscard]] bool is_scalar() const { return kind <= TypeKind::Float; }
};

}  // namespace tenure::core
