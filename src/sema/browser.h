#pragma once

#include <string>
#include <vector>

#include "sema/sema.h"

namespace tenure::sema {

/// A name that a module offers. A `use` may have given the item another.
struct Export {
  Symbol name;
  const Item* item;
};

/// Lists what a checked program declares, for the tools.
class Browser {
 public:
  explicit Browser(Sema& sema) : context_(*sema.context_) {}

  /// Every loaded item but members.
  [[nodiscard]] List<const Item*> items() const;
  /// Of a trait, an impl or an enum.
  std::vector<const Item*> members(const Item& item);
  /// The variants, methods and associated items that `type` may have, with those of the traits that it
  /// implements under the bounds of `within`.
  std::vector<const Item*> members_of(Ty type, const Item& within);
  /// What `container::` may be followed by, anywhere.
  std::vector<Export> public_names(const Item& container);
  /// What a path may start with in `scope`.
  std::vector<Export> names_in_scope(const Module& scope);

  /// The file that declares it.
  static const Item& module_of(const Item& item);
  /// Whether it is declared by the program itself, not by `std`, a dependency or the compiler.
  [[nodiscard]] bool is_own(const Item& item) const;
  /// Whether a path from outside can name it: it is not declared in a block.
  static bool is_at_top(const Item& item);
  /// Such as `std::collections`, `crate::lexer` or `some_dependency`.
  static std::string path_of(const Item& module);

 private:
  void add_names(const Module& module, const Module* from, std::vector<Export>& out);

  Context& context_;
};

}  // namespace tenure::sema
