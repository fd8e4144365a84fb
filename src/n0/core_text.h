#pragma once

#include <set>

#include "base/arena.h"
#include "base/text.h"
#include "n0/program.h"

namespace tenure::n0 {

/// One Core function in the making, in Core's text form. Each instruction that can panic goes on at `stop`.
class CoreFunction {
 public:
  /// `heading` is the name, the parameters and the result.
  explicit CoreFunction(std::string heading) : heading_(std::move(heading)) {}

  template <typename... Parts>
  void put(const Parts&... parts) {
    code_ += concat("  ", parts..., "\n");
  }
  template <typename... Parts>
  void attempt(const Parts&... parts) {
    put(parts..., " panic stop");
  }
  std::string new_block() { return concat("k", ++block_count_); }
  void start(std::string_view block) { code_ += concat(block, ":\n"); }
  /// Declares the local if it is new, and gives back its name.
  std::string local(std::string name, std::string_view type);
  /// The local must be dropped on every way out, if it then holds anything.
  void own(const std::string& name) { owned_.insert(name); }

  /// Adds the blocks `done`, which returns, and `stop`, which unwinds.
  std::string finish();

 private:
  std::string heading_;
  std::map<std::string, std::string> locals_;
  std::set<std::string> owned_;
  std::string code_ = "start:\n";
  uint32_t block_count_ = 0;
};

std::string join(List<std::string> items);

/// How each N0 type is held in Core, and the functions that depend on nothing but a type.
///
/// A Unique Ref is a box, so Core's move check sees ownership. Everything else is Copy: a Shared Ref is the
/// number of a cell, an Array is a range of the input, and a Closure is an enum of the functions packed at
/// its type.
class CoreTypes {
 public:
  explicit CoreTypes(const Types& types) : types_(types) {}

  /// The type's label.
  std::string operator()(TypeId type);
  [[nodiscard]] std::string operand(TypeId type, const std::string& local) const {
    return concat(types_[type].is_owner() ? "move " : "copy ", local);
  }
  /// Whether a value of the type can contain a Ref, in a closure too. If so `has_ref_<label>` tells.
  [[nodiscard]] bool may_have_ref(TypeId type) const {
    return types_.holds(type).ref || types_.holds(type).closure;
  }
  /// The name of a function that appends a value of the type to the machine's answer.
  std::string writer(TypeId type);

  /// Adds a variant to a closure type, and gives its name.
  std::string pack(TypeId closure, const Function& target);
  [[nodiscard]] const std::map<uint32_t, const Function*>& targets(TypeId closure) {
    return targets_[closure];
  }

  /// Declares all the types and functions that have been asked for.
  std::string finish();

 private:
  struct Alternative {
    /// The steps to its fields, such as `.c1`.
    std::string steps;
    std::vector<TypeId> fields;
  };

  std::vector<Alternative> alternatives(TypeId type);
  template <typename Each>
  void for_each_alternative(CoreFunction& out, TypeId type, Each each);
  std::string declaration(TypeId type);
  std::string ref_test(TypeId type);
  std::string writer_body(TypeId type);

  const Types& types_;
  std::set<TypeId> named_;
  std::vector<TypeId> undeclared_;
  std::set<TypeId> written_;
  std::vector<TypeId> unwritten_;
  std::map<TypeId, std::map<uint32_t, const Function*>> targets_;
};

}  // namespace tenure::n0
