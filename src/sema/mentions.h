#pragma once

#include <vector>

#include "sema/tree.h"

namespace tenure::sema {

/// A name as written, and what it stands for.
struct Mention {
  Span span;
  /// The name where it is declared.
  Span definition;
  /// At most one is set.
  const Item* item = nullptr;
  const ast::FieldDecl* field = nullptr;
  /// Of a local or a field; else null.
  Ty type = nullptr;
};

/// A name that was not found, and where it was looked for.
struct Miss {
  Span span;
  /// A module's own names, an enum's variants or a variant's fields; or null.
  const Item* container = nullptr;
  /// The scope of a path's first name, or null.
  const Module* scope = nullptr;
  std::vector<Symbol> locals;
  /// Their members: after a `.`, a receiver and all that it dereferences to.
  std::vector<Ty> types;
  bool follows_dot = false;
  /// The item whose bounds hold for `types`.
  const Item* within = nullptr;
};

/// What name resolution found, for editors. It is kept only if asked for.
struct Mentions {
  bool is_wanted = false;
  std::vector<Mention> found;
  std::vector<Miss> missed;

  void note(Span span, const Item* item) {
    if (is_wanted && item != nullptr) found.push_back({span, item->span, item});
  }
  void note(Span span, const Local& local) {
    if (is_wanted && !local.name.empty()) found.push_back({span, local.span, nullptr, nullptr, local.type});
  }
  void note(Span span, const ast::FieldDecl* field, Ty type = nullptr) {
    if (is_wanted && field != nullptr) found.push_back({span, field->name.span, nullptr, field, type});
  }
  void note(Span span, const GenericParam& param) {
    if (is_wanted) found.push_back({span, param.span});
  }
  void note(Miss miss) {
    if (is_wanted) missed.push_back(std::move(miss));
  }
};

}  // namespace tenure::sema
