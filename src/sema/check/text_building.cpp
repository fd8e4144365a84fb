#include "sema/check/text_building.h"

#include <llvm/ADT/STLExtras.h>

#include "sema/traits/queries.h"
#include "sema/walk.h"

namespace tenure::sema {
namespace {

/// What a String holds without allocating.
constexpr size_t kInlineBytes = 23;

const TextExpr* as_literal(const Expr* value) {
  return value->is<DerefExpr>() ? base_of(*value)->try_as<TextExpr>() : nullptr;
}

/// The steps of a place that names the same memory each time it is evaluated, from its local on; else empty.
llvm::SmallVector<const Expr*, 4> plain_path(const Expr* place) {
  llvm::SmallVector<const Expr*, 4> path{place};
  while (path.back()->is<FieldExpr>() || path.back()->is<DerefExpr>()) path.push_back(base_of(*path.back()));
  if (!path.back()->is<LocalExpr>()) return {};
  std::reverse(path.begin(), path.end());
  return path;
}

/// How many steps two plain paths share.
size_t common_length(List<const Expr*> a, List<const Expr*> b) {
  auto is_same = [](const Expr* x, const Expr* y) { return is_same_step(*x, *y); };
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end(), is_same).first - a.begin();
}

bool any_within(Expr* expr, llvm::function_ref<bool(const Expr&, Use)> is_wanted, Use use = Use::Read) {
  bool found = is_wanted(*expr, use);
  for_each_child(*expr, [&](Expr*& child, Use child_use, List<Pattern*>) {
    found = found || any_within(child, is_wanted, child_use);
  });
  return found;
}

/// The body of a closure or of another text is not there to be seen yet.
bool is_hidden(const Expr& expr) { return expr.is<ClosureExpr>() || expr.is<BlockExpr>(); }

}  // namespace

Expr* TextBuilding::add(std::vector<TextPiece> pieces, Span span, Expr* start) {
  BlockExpr* node = build_.sequence({}, nullptr, span);
  node->type = context_.collector.self_type(context_.known(Known::String));
  index_[node] = texts_.size();
  texts_.push_back({node, std::move(pieces), start});
  return node;
}

TextBuilding::Text* TextBuilding::text_of(Expr* expr) {
  auto found = index_.find(expr->is<DerefExpr>() ? base_of(*expr) : expr);
  return found == index_.end() ? nullptr : &texts_[found->second];
}

bool TextBuilding::extend(Expr* text, TextPiece piece) {
  Text* found = text->is_place() ? nullptr : text_of(text);
  if (found != nullptr) found->pieces.push_back(piece);
  return found != nullptr;
}

Expr* TextBuilding::note_append(CallExpr& call, Span loop) {
  Text* text = text_of(call.arguments[1].expr);
  if (text == nullptr || text->start != nullptr || !call.type->is_unit()) return &call;
  text->target = call.arguments[0].expr;
  text->loop = loop;
  return text->statement = build_.sequence({}, &call, call.span);
}

Expr* TextBuilding::note_assignment(Expr* assignment, Span loop) {
  const auto& assign = assignment->as<AssignExpr>();
  Text* text = assign.value->is_place() ? nullptr : text_of(assign.value);
  if (text == nullptr || text->start != nullptr || text->pieces.empty() || text->pieces[0].writer != nullptr)
    return assignment;
  const auto target = plain_path(assign.place);
  const auto first = plain_path(text->pieces[0].value);
  if (target.empty() || first.size() != target.size() + 1 || common_length(first, target) != target.size())
    return assignment;
  text->target = assign.place;
  text->pieces_kept = 1;
  text->loop = loop;
  return text->statement = build_.sequence({}, assignment, assignment->span);
}

void TextBuilding::expand() {
  written_exprs_ = build_.exprs().size();
  for (const Text& text : texts_) {
    if (text.target == nullptr || !build_in_place(text)) build_fresh(text);
  }
}

Stmt TextBuilding::write(Expr* target, const TextPiece& piece) {
  llvm::SmallVector<Argument, 3> arguments{{Mode::Inout, target}, {Mode::Lent, piece.value}};
  if (piece.spec != nullptr)
    arguments.push_back(
        {context_.collector.signature(piece.writer->as<Function>()).params[2].mode, piece.spec});
  Callee callee{&context_.known(Known::StringPushStr), {}};
  if (piece.writer != nullptr) callee = {piece.writer, context_.types.tuple(piece.value->type)->args};
  return Builder::statement(build_.call(callee, arguments, context_.types.unit(), piece.value->span));
}

void TextBuilding::build_fresh(const Text& text) {
  const Span span = text.node->span;
  Ty type = text.node->type;
  size_t least = 0;
  for (const TextPiece& piece : text.pieces)
    least += as_literal(piece.value) != nullptr ? as_literal(piece.value)->text.size() : 1;
  constexpr size_t kGuessForHole = 8;
  Expr* start = text.start;
  if (start == nullptr && least <= kInlineBytes)
    start = build_.call({&context_.known(Known::StringNew), {}}, {}, type, span);
  if (start == nullptr) {
    Expr* capacity = build_.literal(least + kGuessForHole * text.pieces.size(), context_.types.usize(), span);
    start =
        build_.call({&context_.known(Known::StringWithCapacity), {}}, {{Mode::Sink, capacity}}, type, span);
  }
  Local* built = build_.temporary(type, span);
  llvm::SmallVector<Stmt, 8> steps{build_.let(built, start)};
  for (const TextPiece& piece : text.pieces) steps.push_back(write(build_.use(built, span), piece));
  text.node->statements = context_.arena.copy(steps);
  text.node->result = build_.use(built, span);
}

/// No hole may be able to tell. So all holes are evaluated before the first byte is written, none has a
/// user's `fmt`, which could panic half-way, and none may view the destination. A formatter's text cannot be
/// seen by anyone.
bool TextBuilding::build_in_place(const Text& text) {
  const auto path = plain_path(text.target);
  if (path.empty()) return false;
  const bool is_formatter = context_.is_adt(text.target->type, Known::Formatter);
  llvm::SmallVector<TextPiece, 8> pieces(llvm::drop_begin(text.pieces, text.pieces_kept));
  bool is_view_held = false;
  for (const TextPiece& piece : pieces) {
    if (as_literal(piece.value) != nullptr) continue;
    if (is_formatter) {
      auto names_target = [&](const Expr& expr, Use) {
        return is_hidden(expr) || root_of(expr) == root_of(*text.target);
      };
      if (any_within(piece.value, names_target)) return false;
      continue;
    }
    auto changes = [](const Expr& expr, Use use) {
      return is_hidden(expr) || use == Use::Change ||
             (use == Use::Value && expr.is_place() && expr.type->kind > TypeKind::Error);
    };
    if (is_view_held && any_within(piece.value, changes)) return false;
    if (piece.value->type->kind <= TypeKind::Char) continue;
    if ((piece.value->type != context_.types.primitive(TypeKind::Str) &&
         !context_.is_adt(piece.value->type, Known::String)) ||
        !cannot_view(piece.value, text))
      return false;
    is_view_held = true;
  }

  llvm::SmallVector<Stmt, 16> steps;
  auto evaluate = [&](Expr*& value) {
    const bool is_viewed = value->is_place() && !is_copy(context_, value->type, env_);
    Local* held = build_.temporary(is_viewed ? context_.types.view(value->type) : value->type, value->span);
    steps.push_back(build_.let(held, is_viewed ? build_.view(value, false) : value));
    value =
        is_viewed ? build_.deref(build_.use(held, held->span), value->type) : build_.use(held, held->span);
  };
  for (TextPiece& piece : pieces) {
    if (is_formatter || as_literal(piece.value) != nullptr) continue;
    evaluate(piece.value);
    if (piece.spec != nullptr) evaluate(piece.spec);
  }
  for (const TextPiece& piece : pieces) {
    Expr* target = copy_place(text.target);
    if (is_formatter) {
      const std::optional<FieldInfo> field = find_field(context_, target->type, Symbol("text"));
      if (field) target = build_.field(target, field->index, field->type, target->span);
    }
    steps.push_back(write(target, piece));
  }
  text.statement->statements = context_.arena.copy(steps);
  text.statement->result = nullptr;
  return true;
}

bool TextBuilding::cannot_view(const Expr* piece, const Text& text) {
  const Expr* root = piece;
  bool follows_view = false;
  for (; base_of(*root) != nullptr; root = base_of(*root))
    follows_view |= root->is<DerefExpr>() && base_of(*root)->type->is(TypeKind::View);
  if (root_of(*piece) == root_of(*text.target)) {
    const auto own = plain_path(piece);
    const auto target = plain_path(text.target);
    if (common_length(own, target) == std::min(own.size(), target.size())) return false;
  }
  if (!follows_view && !root->is<LocalExpr>()) return true;
  find_exposures();
  const uint32_t end = text.loop.is_known() ? text.loop.end : text.node->span.end;
  auto is_exposed = [&](const Local* local) { return exposures_.lookup_or(local, end) < end; };
  // A destination behind a view may itself be a view of the piece.
  const auto target = plain_path(text.target);
  const bool target_follows_view =
      llvm::any_of(target, [](const Expr* step) { return step->type->is(TypeKind::View); });
  return !(follows_view && is_exposed(root_of(*text.target))) &&
         !(target_follows_view && root_of(*piece) != nullptr && is_exposed(root_of(*piece)));
}

void TextBuilding::find_exposures() {
  if (std::exchange(has_exposures_, true)) return;
  auto may_hold_view = [&](Ty type) {
    return type->has(Type::HasClosure) || !only_owns_memory(context_, type, env_) ||
           shows_view(context_, type, env_);
  };
  for (Expr* expr : List<Expr*>(build_.exprs()).take_front(written_exprs_)) {
    bool keeps_view = expr->is<ViewExpr>();
    if (const auto* call = expr->try_as<CallExpr>()) {
      keeps_view =
          may_hold_view(call->type) ||
          (call->arguments.size() > 1 && llvm::any_of(call->arguments, [&](const Argument& argument) {
             return argument.mode == Mode::Inout && may_hold_view(argument.expr->type);
           }));
    }
    for_each_child(*expr, [&](Expr*& child, Use use, List<Pattern*> patterns) {
      bool is_kept = keeps_view && use != Use::Base;
      for (const Pattern* pattern : patterns)
        for_each_binding(*pattern,
                         [&](const BindPattern& binding) { is_kept |= binding.mode != Mode::Sink; });
      if (!is_kept || root_of(*child) == nullptr) return;
      uint32_t& first = exposures_.try_emplace(root_of(*child), child->span.begin).first->second;
      first = std::min(first, child->span.begin);
    });
  }
}

Expr* TextBuilding::copy_place(Expr* place) {
  if (const auto* local = place->try_as<LocalExpr>()) return build_.use(local->local, place->span);
  Expr* base = copy_place(base_of(*place));
  return place->is<FieldExpr>() ? build_.field(base, place->as<FieldExpr>().field, place->type, place->span)
                                : build_.deref(base, place->type);
}

}  // namespace tenure::sema
