#pragma once

#include <llvm/ADT/SmallVector.h>

#include "sema/context.h"
#include "sema/walk.h"

namespace tenure::sema {

class Inference;

/// Makes the nodes of one typed tree, and keeps track of them until their types are known.
class Builder {
 public:
  explicit Builder(Context& context) : context_(context) {}

  template <typename Node>
  Node* make(Ty type, Span span) {
    Node* node = context_.arena.make(Node());
    node->type = type;
    node->span = span;
    if constexpr (std::is_base_of_v<Expr, Node>) {
      exprs_.push_back(node);
    } else {
      patterns_.push_back(node);
    }
    return node;
  }

  Local* local(Symbol name, Ty type, Span span);
  /// One that the user cannot name.
  Local* temporary(Ty type, Span span);

  Expr* error(Span span) { return make<LiteralExpr>(context_.types.error(), span); }
  Expr* unit(Span span) { return make<MakeExpr>(context_.types.unit(), span); }
  Expr* literal(Uint128 bits, Ty type, Span span);
  Expr* text(std::string_view text, Span span);
  Expr* use(Local* local, Span span);
  Expr* field(Expr* base, uint32_t index, Ty type, Span span);
  Expr* deref(Expr* base, Ty type);
  Expr* view(Expr* place, bool is_exclusive);
  Expr* cast(CastKind kind, Expr* operand, Ty type);
  Expr* operate(Operator op, Expr* left, Expr* right, Ty type, Span span);
  Expr* assign(Expr* place, Expr* value, Span span);
  CallExpr* call(Callee callee, List<Argument> arguments, Ty type, Span span);
  /// With its fields in order.
  Expr* construct(Ty type, uint32_t variant, List<Expr*> fields, Span span);
  BlockExpr* block(List<Stmt> statements, Expr* result, Span span);
  /// A block whose temporaries belong to what encloses it.
  BlockExpr* sequence(List<Stmt> statements, Expr* result, Span span);
  Expr* branch(Expr* condition, Expr* then, Expr* otherwise, Ty type, Span span);
  Expr* match(MatchExpr::Origin origin, Expr* scrutinee, List<MatchExpr::Arm> arms, Ty type, Span span);
  Expr* leave(const Expr* target, Span span);

  Pattern* bind(Local* local);
  /// A variant with no field, or with `only` one.
  Pattern* variant(Ty type, uint32_t index, Pattern* only, Span span);
  Stmt let(Local* local, Expr* value);
  static Stmt statement(Expr* expr) { return {.kind = StmtKind::Expr, .span = expr->span, .expr = expr}; }

  /// Puts what has been inferred into every node. Gives a type that is still unknown or wrong, or null.
  Ty resolve_types(Inference& inference);

  [[nodiscard]] List<Expr*> exprs() const { return exprs_; }
  [[nodiscard]] List<Local*> locals() const { return locals_; }

 private:
  Context& context_;
  llvm::SmallVector<Expr*, 128> exprs_;
  llvm::SmallVector<Pattern*, 32> patterns_;
  llvm::SmallVector<Local*, 32> locals_;
};

}  // namespace tenure::sema
