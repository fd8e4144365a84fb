// The types of f-strings and of `+` on strings. text_building.cpp makes their code.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "sema/check/checker.h"

namespace tenure::sema {

Expr* Checker::check_format(const ast::FormatExpr& syntax) {
  std::vector<TextPiece> pieces;
  for (const ast::FormatExpr::Piece& piece : syntax.pieces) {
    if (!piece.text.empty()) pieces.push_back({.value = deref(build_.text(piece.text, syntax.span))});
    if (piece.hole == nullptr) continue;
    const ast::FormatSpec& spec = piece.spec;
    const Span span = piece.hole->span;
    const bool is_plain = spec.style == ast::FormatSpec::Style::Display && !spec.has_plus &&
                          !spec.is_alternate && spec.width == nullptr && spec.precision == nullptr;
    const Item& writer =
        context_.known(is_plain ? Known::PutDisplay : known_after(Known::PutDisplayWith, spec.style));
    Expr* value = check(*piece.hole, nullptr);
    if (spec.style != ast::FormatSpec::Style::Pointer) value = peel_views(value);
    if (inference_.shallow(value->type)->is(TypeKind::Never))
      value = build_.sequence({Builder::statement(value)}, build_.text("", span), span);
    const Args args = inference_.fresh_args(writer, span);
    require_bounds(writer, args, span);
    pieces.push_back(
        {lend(value, args[0], Mode::Lent), &writer, is_plain ? nullptr : check_spec(spec, span)});
  }
  return texts_.add(std::move(pieces), syntax.span);
}

/// For a plain literal that is printed, and has a local's name in braces.
void Checker::warn_of_holes(Syntax& syntax) {
  const auto* literal = syntax.try_as<ast::LiteralExpr>();
  if (literal == nullptr || literal->literal != ast::LiteralKind::Text ||
      !context_.sources.text(syntax.span).starts_with('"'))
    return;
  for (const llvm::StringRef rest : llvm::drop_begin(llvm::split(literal->text, '{'))) {
    const size_t end = rest.find_first_of("}:.");
    if (end == 0 || !rest.contains('}') || locals_.lookup(Symbol(rest.take_front(end))) == nullptr) continue;
    context_.diagnostics.warning("plain-literal", syntax.span, "these braces are printed as they stand")
        .help("to fill them in, write `f` before the quote; to keep them, write a raw string, `r\"…\"`")
        .fix({syntax.span.begin, syntax.span.begin}, "f");
    return;
  }
}

Expr* Checker::check_spec(const ast::FormatSpec& spec, Span span) {
  enum Flag : uint8_t {
    Plus = 4,
    Alternate = 8,
    Zeros = 16,
    HasPrecision = 32,
    LowerHex = 64,
    UpperHex = 128
  };
  using Style = ast::FormatSpec::Style;
  const unsigned flags = index_of(spec.align) | (spec.has_plus ? Plus : 0) |
                         (spec.is_alternate ? Alternate : 0) | (spec.pads_with_zeros ? Zeros : 0) |
                         (spec.precision != nullptr ? HasPrecision : 0) |
                         (spec.debug_style == Style::LowerHex ? LowerHex : 0) |
                         (spec.debug_style == Style::UpperHex ? UpperHex : 0);
  auto count = [&](Syntax* written) {
    return written == nullptr ? build_.literal(0, types_.usize(), span) : check_as(*written, types_.usize());
  };
  return call_named({&context_.known(Known::SpecNew)},
                    {{.checked = build_.literal(spec.fill, types_.primitive(TypeKind::Char), span)},
                     {.checked = build_.literal(flags, types_.primitive(TypeKind::U32), span)},
                     {.checked = count(spec.width)},
                     {.checked = count(spec.precision)}},
                    nullptr, span);
}

Expr* Checker::concatenate(Expr* left, Expr* right, Span span) {
  Ty text = types_.primitive(TypeKind::Str);
  const TextPiece last{.value = lend(right, text, Mode::Lent)};
  if (texts_.extend(left, last)) {
    left->span = span;
    return left;
  }
  const bool is_fresh = !left->is_place() && context_.is_adt(settled(left->type), Known::String);
  if (is_fresh) return texts_.add({last}, span, left);
  return texts_.add({{.value = lend(left, text, Mode::Lent)}, last}, span);
}

/// Offers `push_str`, `+=` and a formatter's `write` for writing in place.
Expr* Checker::note_append(CallExpr& call) {
  if (call.arguments.size() != 2 || !call.callee.item->is_library) return &call;
  Ty target = settled(call.arguments[0].expr->type);
  const Symbol name = call.callee.item->name;
  const bool is_append =
      context_.is_adt(target, Known::String)
          ? name == "push_str" || name == "add_assign"
          : context_.is_adt(target, Known::Formatter) && (name == "write" || name == "write_str");
  return is_append ? texts_.note_append(call, outermost_loop_) : &call;
}

}  // namespace tenure::sema
