// Patterns, and what their names bind.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/check/exhaustiveness.h"

namespace tenure::sema {
namespace {

/// `..`, or `name @ ..`.
bool is_rest(const ast::Pattern* pattern) {
  const auto* name = pattern->try_as<ast::NamePattern>();
  return (name != nullptr && name->inner != nullptr ? name->inner : pattern)->kind == ast::PatternKind::Rest;
}

bool is_text(const ast::Pattern& pattern) {
  const auto* value = pattern.try_as<ast::ValuePattern>();
  const auto* literal = value == nullptr ? nullptr : value->value->try_as<ast::LiteralExpr>();
  return literal != nullptr && literal->literal == ast::LiteralKind::Text;
}

bool is_rooted_in_temporary(const Expr* place) {
  while (base_of(*place) != nullptr) place = base_of(*place);
  return !place->is_place();
}

}  // namespace

Checker::Subject Checker::check_scrutinee(Syntax& syntax, Expr*& scrutinee) {
  scrutinee = check(syntax, nullptr);
  // In `match (self, other)`, what could not be moved into the tuple is viewed.
  if (syntax.is<ast::TupleExpr>()) {
    llvm::SmallVector<Ty, 4> types;
    for (MakeExpr::Part& part : scrutinee->as<MakeExpr>().parts) {
      const bool is_bare = param_mode(part.value) != Mode::Sink && !is_scalar(settled(part.value->type)) &&
                           !settled(part.value->type)->is(TypeKind::View);
      if (is_bare || (!is_owned(part.value) && !may_be_copy(part.value->type)))
        part.value = view_of(part.value, param_mode(part.value) == Mode::Inout);
      types.push_back(part.value->type);
    }
    scrutinee->type = types_.tuple(types);
  }
  return subject_of(scrutinee);
}

Checker::Subject Checker::subject_of(Expr*& scrutinee) {
  Ty type = settled(scrutinee->type);
  const auto* written = type->is(TypeKind::View) ? scrutinee->try_as<ViewExpr>() : nullptr;
  if (type->is(TypeKind::View) &&
      (scrutinee->is_place() || (written != nullptr && !is_rooted_in_temporary(written->place)))) {
    // Matching on the target leaves the parts that no name binds unviewed.
    const bool is_exclusive = type->is_exclusive() && is_writable(scrutinee);
    scrutinee = written != nullptr ? written->place : deref(scrutinee);
    return {scrutinee->type, is_exclusive ? Binds::ExclusiveView : Binds::SharedView, is_exclusive};
  }
  const Mode mode = param_mode(scrutinee);
  if (mode != Mode::Sink)
    return {type, mode == Mode::Inout ? Binds::ExclusiveView : Binds::SharedView, mode == Mode::Inout};
  return {type, is_owned(scrutinee) ? Binds::Owner : Binds::CopyOrView, is_writable(scrutinee)};
}

Expr* Checker::check_matches(Syntax& operand, const ast::Pattern& pattern, bool is_let, Span span) {
  auto* node = build_.make<MatchesExpr>(types_.boolean(), span);
  const Subject subject = check_scrutinee(operand, node->scrutinee);
  const size_t outer_locals = shadowed_.size();
  node->is_let = is_let;
  node->pattern = declare_pattern(pattern, subject);
  if (!is_let && shadowed_.size() > outer_locals) {
    error("bad-pattern", locals_[shadowed_.back().first]->span, "`is` binds nothing")
        .help("write `_` here, or use `if let`");
    forget_locals(outer_locals);
  }
  return node;
}

Pattern* Checker::declare_pattern(const ast::Pattern& syntax, Subject subject) {
  Bindings bindings;
  Pattern* pattern = check_pattern(syntax, subject, bindings);
  for (Local* local : bindings.locals) declare(local);
  return pattern;
}

void Checker::require_irrefutable(const Pattern* pattern, std::string_view where) {
  if (pattern->is<WildPattern>() ||
      (pattern->is<BindPattern>() && pattern->as<BindPattern>().inner == nullptr))
    return;
  final_checks_.emplace_back([this, pattern, where] {
    if (const auto missing = find_unmatched(context_, env_, pattern->type, pattern, pattern->span)) {
      error("not-exhaustive", pattern->span,
            concat("the pattern of ", where, " must always match, and this one misses `", *missing, "`"))
          .help("use `let … else { … }`, `if let` or `match`");
    }
  });
}

const ast::NamePattern* Checker::as_binding(const ast::Pattern& syntax) {
  const auto* name = syntax.try_as<ast::NamePattern>();
  if (name == nullptr || name->is_mutable || name->inner != nullptr) return name;
  const Item* item = context_.modules.in_scope(*module_, name->name.symbol, Namespace::Values).item;
  if (item == nullptr || item->is<Function>()) return name;
  context_.mentions.note(name->name.span, item);
  return nullptr;
}

Pattern* Checker::check_pattern(const ast::Pattern& syntax, Subject subject, Bindings& bindings) {
  if (syntax.kind == ast::PatternKind::Wild) return build_.make<WildPattern>(subject.type, syntax.span);
  if (const ast::NamePattern* name = as_binding(syntax)) {
    refuse_bare_variant(*name, subject.type);
    return check_binding(*name, subject, bindings);
  }
  if (const auto* choices = syntax.try_as<ast::OrPattern>())
    return check_choices(*choices, subject, bindings);

  Ty type = subject.type = settled(subject.type);
  auto through = [&](const ast::Pattern& inner, Subject content) {
    auto* step = build_.make<DerefPattern>(type, syntax.span);
    step->inner = check_pattern(inner, content, bindings);
    return step;
  };
  const auto* written_view = syntax.try_as<ast::ViewPattern>();
  if (written_view != nullptr && inference_.is_unknown(type) && subject.binds == Binds::Owner) {
    inference_.unify(type, types_.view(inference_.fresh(syntax.span), written_view->is_exclusive));
    type = inference_.shallow(type);
  }
  if (type->is(TypeKind::View)) {
    if (is_text(syntax) && inference_.is_unknown(inference_.shallow(type->args[0])))
      inference_.unify(type->args[0], types_.primitive(TypeKind::Str));
    const bool is_exclusive =
        type->is_exclusive() && subject.is_writable && subject.binds != Binds::SharedView;
    const Binds binds = written_view != nullptr ? Binds::CopyOrView
                        : is_exclusive          ? Binds::ExclusiveView
                                                : Binds::SharedView;
    // A `&` that stands for the view of a lent place is not yet for this one.
    const bool is_doubled = written_view != nullptr &&
                            (subject.binds == Binds::SharedView || subject.binds == Binds::ExclusiveView);
    if (is_doubled && !written_view->inner->is<ast::ViewPattern>() && !is_copy(type->args[0])) {
      return check_pattern(*written_view->inner, {type, Binds::CopyOrView, false}, bindings);
    }
    return through(written_view != nullptr ? *written_view->inner : syntax,
                   {type->args[0], binds, is_exclusive});
  }
  if (written_view != nullptr) {
    if (subject.binds == Binds::Owner && !type->is(TypeKind::Error)) {
      error("type-mismatch", syntax.span,
            concat("this pattern is for a view, but the value is ", quoted(type)))
          .help("remove the `&`")
          .fix({syntax.span.begin, written_view->inner->span.begin}, "");
    }
    return check_pattern(*written_view->inner, {type, Binds::CopyOrView, subject.is_writable}, bindings);
  }
  if (Ty content = context_.collector.content_of(type)) {
    const bool is_frozen = builtin_of(type) >= Builtin::Rc;
    Subject inner{content, subject.binds, subject.is_writable && !is_frozen};
    if (builtin_of(type) != Builtin::Box && subject.binds == Binds::Owner) inner.binds = Binds::CopyOrView;
    if (is_frozen && subject.binds == Binds::ExclusiveView) inner.binds = Binds::SharedView;
    return through(syntax, inner);
  }
  return check_shape(syntax, subject, bindings);
}

/// A variant that is not in scope would be taken for a new name, and match everything.
void Checker::refuse_bare_variant(const ast::NamePattern& syntax, Ty type) {
  type = target_of(type);
  if (!type->is(TypeKind::Adt) || !type->item<Adt>().is_enum || syntax.is_mutable || syntax.inner != nullptr)
    return;
  const ast::Name name = syntax.name;
  const Item* variant = context_.modules.member(type->item<Adt>(), name.symbol, Namespace::Values).item;
  if (variant == nullptr || variant->as<Variant>().decl->shape != ast::VariantShape::Unit) return;
  const std::string path = concat(type->item<Adt>().name, "::", name.symbol);
  error("bad-pattern", name.span, concat("`", name.symbol, "` here is a new name, which matches everything"))
      .help(concat("for the variant, write `", path, "`"))
      .fix(name.span, path);
}

Pattern* Checker::check_binding(const ast::NamePattern& syntax, Subject subject, Bindings& bindings) {
  const ast::Name name = syntax.name;
  auto* node = build_.make<BindPattern>(subject.type, syntax.span);
  const bool is_copied =
      (subject.binds == Binds::CopyOrView && may_be_copy(subject.type)) ||
      (subject.binds != Binds::Owner && syntax.is_mutable && is_scalar(settled(subject.type)));
  if (subject.binds != Binds::Owner && !is_copied)
    node->mode = subject.binds == Binds::ExclusiveView ? Mode::Inout : Mode::Lent;
  Ty type = node->mode == Mode::Sink ? subject.type : types_.view(subject.type, node->mode == Mode::Inout);

  auto is_same = [&](const Local* local) { return local->name == name.symbol; };
  if (const auto* twin = llvm::find_if(bindings.locals, is_same); twin != bindings.locals.end()) {
    error("duplicate-name", name.span, concat("`", name.symbol, "` is bound twice in one pattern"))
        .label((*twin)->span, "first bound here");
  }
  if (const auto* first = llvm::find_if(bindings.reusable, is_same); first != bindings.reusable.end()) {
    node->local = *first;
    if (!inference_.unify(type, node->local->type)) {
      error("type-mismatch", name.span, concat("`", name.symbol, "` is ", quoted(type), " here"))
          .label(node->local->span, concat("but ", quoted(node->local->type), " here"));
    }
  } else {
    node->local = build_.local(name.symbol, type, name.span);
    node->local->is_mutable = syntax.is_mutable;
  }
  if (is_copied) copied_bindings_.insert(node->local);
  bindings.locals.push_back(node->local);
  context_.mentions.note(name.span, *node->local);
  if (syntax.inner != nullptr && syntax.inner->kind != ast::PatternKind::Rest)
    node->inner = check_pattern(*syntax.inner, subject, bindings);
  return node;
}

Pattern* Checker::check_choices(const ast::OrPattern& syntax, Subject subject, Bindings& bindings) {
  const size_t before = bindings.locals.size();
  llvm::SmallVector<Pattern*, 4> choices{check_pattern(*syntax.choices[0], subject, bindings)};
  const llvm::SmallVector<Local*, 4> first(llvm::drop_begin(bindings.locals, before));
  llvm::append_range(bindings.reusable, first);
  for (const ast::Pattern* choice : syntax.choices.drop_front()) {
    bindings.locals.truncate(before);
    choices.push_back(check_pattern(*choice, subject, bindings));
    const List<Local*> bound = List<Local*>(bindings.locals).drop_front(before);
    for (const Local* local : llvm::concat<Local* const>(first, bound)) {
      if (llvm::is_contained(first, local) && llvm::is_contained(bound, local)) continue;
      error("bad-pattern", local->span,
            concat("`", local->name, "` is not bound in every choice of this pattern"));
    }
  }
  auto* node = build_.make<OrPattern>(subject.type, syntax.span);
  node->choices = context_.arena.copy(choices);
  return node;
}

bool Checker::expect_pattern_type(Ty subject, Ty pattern, Span span) {
  if (inference_.unify(subject, pattern)) return true;
  error("type-mismatch", span,
        concat("this pattern is for ", quoted(pattern), ", but the value is ", quoted(subject)));
  inference_.unify(pattern, types_.error());
  return false;
}

Pattern* Checker::check_shape(const ast::Pattern& syntax, Subject subject, Bindings& bindings) {
  switch (syntax.kind) {
    case ast::PatternKind::Name: {
      ast::PathExpr path;
      path.span = path.path.span = syntax.span;
      const ast::Segment segment{syntax.as<ast::NamePattern>().name};
      path.path.segments = segment;
      return check_value_pattern(path, subject.type);
    }
    case ast::PatternKind::Value:
      return check_value_pattern(*syntax.as<ast::ValuePattern>().value, subject.type);
    case ast::PatternKind::Range: return check_range_pattern(syntax.as<ast::RangePattern>(), subject.type);
    case ast::PatternKind::Tuple:
      return check_tuple_pattern(syntax.as<ast::TuplePattern>(), subject, bindings);
    case ast::PatternKind::Struct:
      return check_struct_pattern(syntax.as<ast::StructPattern>(), subject, bindings);
    case ast::PatternKind::Slice:
      return check_slice_pattern(syntax.as<ast::SlicePattern>(), subject, bindings);
    case ast::PatternKind::Rest:
      error("bad-pattern", syntax.span, "`..` can stand only once, in a tuple or a slice pattern");
      break;
    default: break;
  }
  return build_.make<WildPattern>(types_.error(), syntax.span);
}

Pattern* Checker::check_tuple_pattern(const ast::TuplePattern& syntax, Subject subject, Bindings& bindings) {
  auto* node = build_.make<PartsPattern>(subject.type, syntax.span);
  const auto* rest = llvm::find_if(
      syntax.parts, [](const ast::Pattern* part) { return part->kind == ast::PatternKind::Rest; });
  const bool has_rest = rest != syntax.parts.end();
  const size_t written = syntax.parts.size() - (has_rest ? 1 : 0);
  llvm::SmallVector<Ty, 4> fields;
  if (syntax.path != nullptr) {
    const Named named = resolve_value(*syntax.path);
    const auto* variant = named.item == nullptr ? nullptr : named.item->try_as<Variant>();
    if (variant != nullptr && variant->decl->shape == ast::VariantShape::Tuple) {
      node->variant = variant->index;
      if (expect_pattern_type(subject.type, type_of_variant(named), syntax.span)) {
        for (const ast::FieldDecl& field : variant->decl->fields) {
          expect_field(*variant, {field.name.symbol, syntax.span});
          fields.push_back(field_type(named, fields.size(), syntax.span));
        }
      } else {
        node->type = types_.error();
      }
    } else {
      if (named.item != nullptr)
        error("bad-pattern", syntax.path->span,
              concat("`", named.item->name, "` has no fields in parentheses"));
      node->type = types_.error();
    }
  } else if (subject.type->is(TypeKind::Tuple) ||
             (has_rest && known(subject.type, syntax.span)->is(TypeKind::Tuple))) {
    llvm::append_range(fields, inference_.shallow(subject.type)->args);
  } else {
    for (size_t i = 0; i < written; ++i) fields.push_back(inference_.fresh(syntax.span));
    expect_pattern_type(subject.type, types_.tuple(fields), syntax.span);
  }
  if (has_rest ? written > fields.size() : written != fields.size()) {
    if (!node->type->has(Type::HasError))
      error("bad-pattern", syntax.span,
            concat("this pattern has ", written, " parts, but the value has ", fields.size()));
    node->type = types_.error();
    fields.assign(written, types_.error());
  }
  llvm::SmallVector<PartsPattern::Part, 4> parts;
  for (const ast::Pattern* const& part : syntax.parts) {
    if (&part == rest) continue;
    const auto index =
        static_cast<uint32_t>(&part > rest ? fields.size() - (syntax.parts.end() - &part) : parts.size());
    parts.push_back({index, check_pattern(*part, subject.part(fields[index]), bindings)});
  }
  node->parts = context_.arena.copy(parts);
  return node;
}

Pattern* Checker::check_struct_pattern(const ast::StructPattern& syntax, Subject subject,
                                       Bindings& bindings) {
  const Named named = resolve_variant(syntax.path);
  const bool is_sound =
      named.item != nullptr && expect_pattern_type(subject.type, type_of_variant(named), syntax.span);
  auto* node = build_.make<PartsPattern>(is_sound ? subject.type : types_.error(), syntax.span);
  llvm::SmallVector<PartsPattern::Part, 4> parts;
  auto is_given = [&](uint32_t index) {
    return llvm::any_of(parts, [&](const PartsPattern::Part& part) { return part.field == index; });
  };
  for (const ast::StructPattern::Field& field : syntax.fields) {
    const std::optional<uint32_t> index =
        is_sound ? expect_field(named.item->as<Variant>(), field.name) : std::nullopt;
    if (index && is_given(*index))
      error("duplicate-name", field.name.span, concat("`", field.name.symbol, "` is matched twice"));
    Ty type = index ? field_type(named, *index, field.name.span) : types_.error();
    parts.push_back({index.value_or(kNoId), check_pattern(*field.pattern, subject.part(type), bindings)});
  }
  node->parts = context_.arena.copy(parts);
  if (!is_sound) return node;
  const auto& variant = named.item->as<Variant>();
  node->variant = variant.index;
  for (uint32_t i = 0;
       i < variant.decl->fields.size() && !syntax.has_rest && parts.size() < variant.decl->fields.size();
       ++i) {
    if (is_given(i)) continue;
    error("missing-field", syntax.span,
          concat("this pattern leaves out `", variant.decl->fields[i].name.symbol, "`"))
        .help("name it, or end with `..`");
    break;
  }
  return node;
}

Pattern* Checker::check_slice_pattern(const ast::SlicePattern& syntax, Subject subject, Bindings& bindings) {
  const auto* rest = llvm::find_if(syntax.parts, is_rest);
  const bool has_rest = rest != syntax.parts.end();
  const size_t fixed = syntax.parts.size() - (has_rest ? 1 : 0);
  if (inference_.is_unknown(subject.type) && !has_rest)
    inference_.unify(subject.type, types_.array(inference_.fresh(syntax.span), types_.constant(fixed)));
  Ty type = known(subject.type, syntax.span);
  if (type->is(TypeKind::Array)) {
    Ty length = inference_.shallow(type->args[1]);
    if (has_rest ? !length->is(TypeKind::Const) || length->value < fixed
                 : !inference_.unify(length, types_.constant(fixed))) {
      error("bad-pattern", syntax.span,
            concat("this pattern needs ", has_rest ? "at least " : "", fixed, " elements, but the value is ",
                   quoted(type)));
    }
  } else if (!type->is(TypeKind::Slice)) {
    expect_pattern_type(type, types_.slice(inference_.fresh(syntax.span)), syntax.span);
    type = types_.slice(types_.error());
  }
  auto* node = build_.make<SlicePattern>(type, syntax.span);
  llvm::SmallVector<Pattern*, 4> parts;
  for (const ast::Pattern* const& part : syntax.parts) {
    if (&part != rest) {
      parts.push_back(check_pattern(*part, subject.part(type->args[0]), bindings));
      continue;
    }
    Subject middle = subject.part(types_.slice(type->args[0]));
    Ty length = type->is(TypeKind::Array) ? inference_.shallow(type->args[1]) : types_.error();
    if (middle.binds == Binds::Owner && length->is(TypeKind::Const) && length->value >= fixed) {
      middle.type = types_.array(type->args[0], types_.constant(length->value - fixed));
    } else if (middle.binds == Binds::Owner) {
      middle.binds = Binds::CopyOrView;
    }
    node->rest = part->is<ast::NamePattern>() ? check_binding(part->as<ast::NamePattern>(), middle, bindings)
                                              : build_.make<WildPattern>(middle.type, part->span);
  }
  const List<Pattern*> stored = context_.arena.copy(parts);
  node->before = stored.take_front(rest - syntax.parts.begin());
  node->after = stored.drop_front(node->before.size());
  return node;
}

}  // namespace tenure::sema
