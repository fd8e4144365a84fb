#pragma once

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "core/program.h"
#include "sema/sema.h"

namespace tenure::lower {

using core::TypeId;
using sema::Env;
using sema::Ty;

/// What a type is or owns, at any depth.
enum Owns : uint8_t {
  kOwnsMemory = 1,
  kOwnsDestructor = 2,
  kOwnsLexical = 4,  ///< a `#[lexical_drop]` type
  kOwnsRaw = 8,
};

/// Gives each instantiated type its Core type, once.
class TypeMap {
 public:
  /// Past this depth of type arguments, the program is taken to need endlessly many instances.
  static constexpr uint16_t kMaxDepth = 256;

  struct Origin {
    Ty type = nullptr;
    /// Null unless the type mentions parameters.
    const Env* env = nullptr;
  };

  TypeMap(sema::Sema& sema, core::Program& program, Diagnostics& diagnostics)
      : sema_(sema), program_(program), diagnostics_(diagnostics) {}

  /// Requires an instantiated type.
  TypeId of(Ty type, const Env* env);
  /// The same, after putting `args` in.
  TypeId of(Ty type, sema::Args args, const Env* env) { return of(instantiate(type, args, env), env); }
  Ty instantiate(Ty type, sema::Args args, const Env* env);
  /// A buffer whose elements can be taken off the front, for glue to drop them in order.
  TypeId double_ended(TypeId element, const Env* env);

  /// Requires a type that is not structural, since those have many.
  [[nodiscard]] Origin origin(TypeId type) const { return facts_[type].origin; }
  [[nodiscard]] bool owns(TypeId type, uint8_t what) const {
    return index_of(type) < facts_.size() && (facts_[type].owns & what) != 0;
  }
  /// A type has turned out to be endless, which is reported.
  [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }

 private:
  struct Facts {
    Origin origin;
    uint8_t owns = 0;
    llvm::SmallVector<TypeId, 2> owners;
  };

  TypeId find(Ty type, const Env* env);
  TypeId create(Ty type, const Env* env);
  TypeId declare(Ty type, const Env* env);
  void define(TypeId id);
  void define_adt(TypeId id, core::Type& type);
  void define_builtin(TypeId id, core::Type& type);
  void define_share(TypeId id, core::Type& type, core::BoxKind kind);
  void define_fields(TypeId id, core::Type& type);
  TypeId own(TypeId owner, Ty part);
  void mark(TypeId id, uint8_t what);

  sema::Sema& sema_;
  core::Program& program_;
  Diagnostics& diagnostics_;
  /// By the id of a type without parameters.
  std::vector<TypeId> concrete_;
  llvm::DenseMap<std::pair<Ty, const Env*>, TypeId> generic_;
  Store<TypeId, Facts> facts_;
  /// Declared and not yet defined. A stack in place of recursion, since chains of structs may be long.
  std::vector<TypeId> undefined_;
  bool has_overflowed_ = false;
};

}  // namespace tenure::lower
