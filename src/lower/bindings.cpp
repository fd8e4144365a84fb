// Finds the places that a pattern binds.

#include <llvm/ADT/STLExtras.h>

#include "lower/builder.h"
#include "sema/walk.h"

namespace tenure::lower {
namespace {

using namespace sema;

/// All elements count as one place, so an exclusive binding of one would end its neighbours.
bool needs_split(const SlicePattern& pattern) {
  size_t bound_parts = 0;
  bool is_exclusive = false;
  for_each_part(pattern, [&](const Pattern& part) { bound_parts += has_bindings(part) ? 1 : 0; });
  for_each_binding(pattern, [&](const BindPattern& binding) { is_exclusive |= binding.mode == Mode::Inout; });
  return is_exclusive && bound_parts > 1;
}

struct BindingFinder {
  Builder& builder;
  const Case& matched;
  llvm::function_ref<void(const BindPattern&, const Path&)> visit;

  /// `is_tested` says that the decision has switched on this place as it is spelled here.
  void find(const Pattern& pattern, const Path& place, bool is_tested) const {
    switch (pattern.kind) {
      case PatternKind::Wild:
      case PatternKind::Range:
      case PatternKind::Text: return;
      case PatternKind::Bind:
        // What is inside is copied out before the whole may move.
        if (const Pattern* inner = pattern.as<BindPattern>().inner) find(*inner, place, is_tested);
        return visit(pattern.as<BindPattern>(), place);
      case PatternKind::Deref:
        return find(*pattern.as<DerefPattern>().inner, place.then(deref_step(pattern.type)), is_tested);
      case PatternKind::Or:
        if (const Pattern* chosen = matched.chosen(pattern.as<OrPattern>())) find(*chosen, place, is_tested);
        return;
      case PatternKind::Parts: return find_in_parts(pattern.as<PartsPattern>(), place, is_tested);
      case PatternKind::Slice: return find_in_slice(pattern.as<SlicePattern>(), place, is_tested);
    }
  }

  void find_in_parts(const PartsPattern& pattern, const Path& place, bool is_tested) const {
    const bool is_enum = pattern.type->is(TypeKind::Adt) && pattern.type->item<Adt>().is_enum;
    if (is_enum && !is_tested && has_bindings(pattern)) switch_again(pattern, place);
    for (const PartsPattern::Part& part : pattern.parts) {
      find(*part.pattern,
           is_enum ? place.then(StepKind::Payload, part.field, pattern.variant) : field_of(place, part),
           is_tested);
    }
  }

  void find_in_slice(const SlicePattern& pattern, const Path& place, bool is_tested) const {
    SliceParts parts(builder, pattern, place);
    if (needs_split(pattern)) {
      return parts.for_each_split([&](const Pattern& part, const Path& found) { find(part, found, false); });
    }
    parts.for_each(has_bindings, [&](const Pattern& part, const Path& found) {
      find(part, found, is_tested && pattern.type->is(TypeKind::Array));
    });
  }

  void switch_again(const PartsPattern& pattern, const Path& place) const {
    Emitter& out = builder.out();
    if (!out.is_reachable()) return;
    core::Exit exit{.kind = core::ExitKind::SwitchVariant,
                    .subject = out.operand(OperandKind::Lent, place, pattern.span),
                    .span = pattern.span};
    const BlockId onward = out.add_block();
    exit.targets.assign(pattern.type->item<Adt>().variants.size(), out.trap_block());
    exit.targets[pattern.variant] = onward;
    out.end_infallible(std::move(exit));
    out.enter(onward);
  }
};

}  // namespace

void find_bindings(Builder& builder, const Path& subject, const Case& matched,
                   llvm::function_ref<void(const BindPattern&, const Path&)> visit) {
  BindingFinder{builder, matched, visit}.find(*matched.pattern, subject, true);
}

void SliceParts::for_each(llvm::function_ref<bool(const Pattern&)> wanted,
                          llvm::function_ref<void(const Pattern&, const Path&)> visit) {
  // An array's elements are fields, so that they can be moved out.
  const Ty length = pattern_.type->is(TypeKind::Array) ? pattern_.type->args[1] : nullptr;
  const bool is_fixed = length != nullptr && length->is(TypeKind::Const);
  for (const auto [i, part] : llvm::enumerate(pattern_.before)) {
    if (!wanted(*part)) continue;
    visit(*part, is_fixed ? slice_.then(StepKind::Field, i)
                          : slice_.then(StepKind::Element, index_of(from_start(i))));
  }
  const bool wants_rest = pattern_.rest != nullptr && wanted(*pattern_.rest);
  if (wants_rest && pattern_.rest->type->is(TypeKind::Array)) {
    visit(*pattern_.rest, builder_.take_elements(slice_, pattern_.before.size(), *pattern_.rest));
  } else if (wants_rest) {
    const LocalId low = from_start(pattern_.before.size());
    visit(*pattern_.rest,
          slice_.then(StepKind::Range, index_of(low), index_of(from_end(slice_, pattern_.after.size()))));
  }
  for (const auto [i, part] : llvm::enumerate(pattern_.after)) {
    if (!wanted(*part)) continue;
    const uint64_t back = pattern_.after.size() - i;
    visit(*part, is_fixed ? slice_.then(StepKind::Field, length->value - back)
                          : slice_.then(StepKind::Element, index_of(from_end(slice_, back))));
  }
}

void SliceParts::for_each_split(llvm::function_ref<void(const Pattern&, const Path&)> visit) {
  Path rest = pattern_.type->is(TypeKind::Array) ? builder_.as_slice(slice_, pattern_.span) : slice_;
  const LocalId zero = from_start(0);
  const LocalId one = from_start(1);
  auto take_each = [&](List<Pattern*> parts) {
    for (const Pattern* part : parts) {
      Path first;
      std::tie(first, rest) = split(rest, one);
      visit(*part, first.then(StepKind::Element, index_of(zero)));
    }
  };
  take_each(pattern_.before);
  if (pattern_.rest != nullptr) {
    Path middle;
    std::tie(middle, rest) = split(rest, from_end(rest, pattern_.after.size()));
    visit(*pattern_.rest, middle);
  }
  take_each(pattern_.after);
}

LocalId SliceParts::from_start(uint64_t count) {
  return builder_.compute(Op::Use, builder_.usize(), builder_.literal(count, builder_.usize(), pattern_.span),
                          pattern_.span);
}

LocalId SliceParts::from_end(const Path& slice, uint64_t count) {
  const Span span = pattern_.span;
  const LocalId length = builder_.length_of(slice, span);
  if (count == 0) return length;
  const Operand operands[] = {builder_.out().operand(OperandKind::Copy, length, span),
                              builder_.literal(count, builder_.usize(), span)};
  return builder_.compute(Op::WrappingSub, builder_.usize(), operands, span);
}

std::pair<Path, Path> SliceParts::split(const Path& slice, LocalId middle) {
  TypeTable& types = builder_.types();
  const Ty half = types.view(types.slice(pattern_.type->args[0]), true);
  Emitter& out = builder_.out();
  const Operand operands[] = {out.operand(OperandKind::Inout, slice, pattern_.span),
                              out.operand(OperandKind::Copy, middle, pattern_.span)};
  const Path halves = builder_.compute(Op::Split, types.tuple({half, half}), operands, pattern_.span);
  return {halves.then(StepKind::Field, 0).then(StepKind::Target),
          halves.then(StepKind::Field, 1).then(StepKind::Target)};
}

}  // namespace tenure::lower
