#pragma once

#include <vector>

#include "lower/code.h"

namespace tenure::lower {

struct EarlyDrop {
  const sema::Local* local;
  /// How many of the block's statements run first.
  uint32_t after;
};

/// The rules of `#[nll_drop]`, `#[lexical_drop]` and `nodrop` that go by the text of one function or closure.
class LastUses {
 public:
  LastUses(Services& services, const sema::Body& body, const sema::Code& code);

  /// What a block drops ahead of its end, in order.
  std::vector<EarlyDrop> plan(const sema::BlockExpr& block);
  /// Warns of an `#[nll_drop]` that applies to nothing in the function or its closures.
  void check_attribute();

  /// Refuse to throw away a new value of a `#[lexical_drop]` type: as a statement, or with `_`.
  void check_discard(const sema::Expr& value);
  void check_discards(const sema::Expr& value, const sema::Pattern& pattern, bool is_refutable);
  void check_nodrop(const sema::Stmt& let);

 private:
  struct Binding;

  TypeId type_id(Ty type) { return services_.types.of(type, identity_, env_); }
  bool owns_lexical(Ty type) { return services_.types.owns(type_id(type), kOwnsLexical); }
  bool is_retimed(const sema::Local& local);
  std::vector<Binding> bindings_of(const sema::BlockExpr& block);
  bool has_retimed_binding(const sema::Code& code);
  bool makes_guard(const sema::CallExpr& call);
  bool shows_view(Ty type);
  bool is_new_guard(const sema::Expr& value);
  void check_wildcards(const sema::Pattern& pattern);
  void report_discard(Ty type, Span span);

  Services& services_;
  const sema::Body& body_;
  const sema::Code& code_;
  sema::Args identity_;
  const Env* env_;
  const ast::Attribute* attribute_;
};

}  // namespace tenure::lower
