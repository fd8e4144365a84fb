// Turns cases into tests.
//
// Each case is a row of tests. The leading rows that switch on one place share one switch, and whatever fails
// in it goes on to the remaining rows. No row is ever copied, so the code is linear in the patterns.

#include <llvm/ADT/STLExtras.h>

#include <map>

#include "lower/builder.h"
#include "sema/walk.h"

namespace tenure::lower {
namespace {

using namespace sema;

struct Test {
  Path place;
  const Pattern* pattern;
  /// For text or a slice: a switch has shown that the length is the pattern's.
  bool is_length_known = false;
};

struct Row {
  Case* owner;
  /// The refutable ones, the next one last.
  llvm::SmallVector<Test, 1> tests;
  /// Where to go once they have passed.
  Label* passed;
};
using Rows = std::vector<Row>;
/// For each value that a switch looks for, where it leads and the rows that want it.
using Groups = std::map<Uint128, std::pair<BlockId, llvm::SmallVector<Row*, 1>>>;

bool is_array(const Pattern& pattern) { return pattern.type->is(TypeKind::Array); }

/// The value that a switch must find for the test to go on, if a switch can make it.
std::optional<Uint128> key_of(const Test& test) {
  const Pattern& pattern = *test.pattern;
  if (const auto* parts = pattern.try_as<PartsPattern>()) return parts->variant;
  if (const auto* range = pattern.try_as<RangePattern>()) {
    const bool is_discrete =
        pattern.type->is_integer() || pattern.type->is(TypeKind::Char) || pattern.type->is(TypeKind::Bool);
    return is_discrete && range->low == range->high ? std::optional(range->low) : std::nullopt;
  }
  if (test.is_length_known || is_array(pattern)) return std::nullopt;
  if (const auto* text = pattern.try_as<TextPattern>()) return text->text.size();
  const auto* slice = pattern.try_as<SlicePattern>();
  if (slice == nullptr || slice->rest != nullptr) return std::nullopt;
  return slice->before.size() + slice->after.size();
}

class Decision {
 public:
  explicit Decision(Builder& builder) : builder_(builder), out_(builder.out()) {}

  /// Adds the tests of a pattern to a row, to be made before those that it has.
  void add_tests(Row& row, const Path& place, const Pattern& pattern) {
    switch (pattern.kind) {
      case PatternKind::Wild: return;
      case PatternKind::Bind:
        if (const Pattern* inner = pattern.as<BindPattern>().inner) add_tests(row, place, *inner);
        return;
      case PatternKind::Deref:
        return add_tests(row, place.then(deref_step(pattern.type)), *pattern.as<DerefPattern>().inner);
      case PatternKind::Parts:
        if (is_enum(pattern)) break;
        for (const PartsPattern::Part& part : llvm::reverse(pattern.as<PartsPattern>().parts)) {
          add_tests(row, field_of(place, part), *part.pattern);
        }
        return;
      case PatternKind::Or:
        if (const Pattern* chosen = row.owner->chosen(pattern.as<OrPattern>()))
          return add_tests(row, place, *chosen);
        break;
      case PatternKind::Range:
      case PatternKind::Text:
      case PatternKind::Slice: break;
    }
    row.tests.push_back({place, &pattern});
  }

  /// Adds a row, or one for each alternative if an or-pattern is all that is left of it.
  void add_row(Rows& rows, Row row) {
    // A guard can go on at only one place when it fails.
    if (row.tests.size() != 1 || !row.tests[0].pattern->is<OrPattern>() || is_guarded(row)) {
      return rows.push_back(std::move(row));
    }
    for (const Pattern* choice : row.tests[0].pattern->as<OrPattern>().choices) {
      Row alternative{row.owner, {}, row.passed};
      add_tests(alternative, row.tests[0].place, *choice);
      add_row(rows, std::move(alternative));
    }
  }

  void write(llvm::MutableArrayRef<Row> rows, Label& failed) {
    while (!rows.empty() && out_.is_reachable()) {
      Label more;
      const size_t count = switch_length(rows);
      Label& next = std::max<size_t>(count, 1) == rows.size() ? failed : more;
      count == 0 ? write_row(rows.front(), next) : write_switch(rows.take_front(count), next);
      rows = rows.drop_front(std::max<size_t>(count, 1));
      out_.enter(more.block);
    }
    out_.go_to(failed);
  }

 private:
  static bool is_enum(const Pattern& pattern) {
    return pattern.type->is(TypeKind::Adt) && pattern.type->item<Adt>().is_enum;
  }
  static bool is_guarded(const Row& row) { return row.owner->has_guard && row.passed == &row.owner->matched; }

  /// How many of the leading rows can switch on one place. Puts that test next in each.
  static size_t switch_length(llvm::MutableArrayRef<Row> rows) {
    if (rows[0].tests.empty() || !key_of(rows[0].tests.back())) return 0;
    const Path& place = rows[0].tests.back().place;
    size_t count = 1;
    for (; count < rows.size(); ++count) {
      auto& tests = rows[count].tests;
      auto* same =
          llvm::find_if(tests, [&](const Test& test) { return test.place == place && key_of(test); });
      if (same == tests.end()) break;
      std::rotate(same, same + 1, tests.end());
    }
    return count;
  }

  void write_switch(llvm::MutableArrayRef<Row> rows, Label& next) {
    const Test subject = rows[0].tests.back();
    Groups groups;
    for (Row& row : rows) {
      auto& [block, members] = groups[*key_of(row.tests.back())];
      if (members.empty()) block = out_.add_block();
      members.push_back(&row);
    }
    is_sparse(*subject.pattern, groups) ? test_variants(subject, groups, next)
                                        : end_with_switch(subject, groups, next);
    for (auto& [key, group] : groups) {
      out_.enter(group.first);
      Rows narrowed;
      for (Row* row : group.second) add_row(narrowed, after_switch(std::move(*row)));
      write(narrowed, next);
    }
  }

  /// A switch has an edge for every variant, so many that name few of a large enum would take quadratic
  /// space.
  static bool is_sparse(const Pattern& pattern, const Groups& groups) {
    constexpr size_t kMostEdgesForOneTest = 128;
    return is_enum(pattern) &&
           pattern.type->item<Adt>().variants.size() > kMostEdgesForOneTest * groups.size();
  }

  void test_variants(const Test& subject, const Groups& groups, Label& next) {
    const Span span = subject.pattern->span;
    for (const auto& [variant, group] : groups) {
      const BlockId onward = out_.add_block();
      out_.end_infallible({.kind = core::ExitKind::IfVariant,
                           .subject = out_.operand(OperandKind::Lent, subject.place, span),
                           .targets = {group.first, onward},
                           .variant = static_cast<uint32_t>(variant),
                           .span = span});
      out_.enter(onward);
    }
    out_.go_to(next);
  }

  void end_with_switch(const Test& subject, const Groups& groups, Label& next) {
    auto target_of = [&](Uint128 key) {
      const auto group = groups.find(key);
      return group == groups.end() ? out_.block_of(next) : group->second.first;
    };

    const Pattern& pattern = *subject.pattern;
    core::Exit exit{.kind = core::ExitKind::SwitchValue, .span = pattern.span};
    if (pattern.is<PartsPattern>()) {
      exit.kind = core::ExitKind::SwitchVariant;
      exit.subject = out_.operand(OperandKind::Lent, subject.place, pattern.span);
      for (const Variant* variant : pattern.type->item<Adt>().variants)
        exit.targets.push_back(target_of(variant->index));
    } else if (pattern.type->is(TypeKind::Bool)) {
      exit.kind = core::ExitKind::Branch;
      exit.subject = copy(subject.place, pattern);
      exit.targets = {target_of(1), target_of(0)};
    } else {
      const bool is_scalar = pattern.is<RangePattern>();
      exit.subject = copy(is_scalar ? subject.place : length(subject), pattern);
      for (const auto& [key, group] : groups) {
        exit.values.push_back(
            builder_.literal(key, is_scalar ? pattern.type : builder_.usize(), pattern.span).literal());
        exit.targets.push_back(group.first);
      }
      exit.targets.push_back(out_.block_of(next));
    }
    out_.end_infallible(std::move(exit));
  }

  Row after_switch(Row row) {
    const Test test = row.tests.pop_back_val();
    if (const auto* variant = test.pattern->try_as<PartsPattern>()) {
      for (const PartsPattern::Part& part : llvm::reverse(variant->parts)) {
        add_tests(row, test.place.then(StepKind::Payload, part.field, variant->variant), *part.pattern);
      }
    } else if (!test.pattern->is<RangePattern>()) {
      row.tests.push_back({test.place, test.pattern, true});
    }
    return row;
  }

  void write_row(Row& row, Label& next) {
    while (!row.tests.empty() && !key_of(row.tests.back()) && out_.is_reachable()) {
      write_test(row, row.tests.pop_back_val(), next);
    }
    if (!out_.is_reachable()) return;
    if (!row.tests.empty()) return write_switch(row, next);
    if (is_guarded(row)) row.owner->retry = out_.block_of(next);
    out_.go_to(*row.passed);
  }

  /// A test that no switch can make. Goes on if it passes.
  void write_test(Row& row, const Test& test, Label& next) {
    const Pattern& pattern = *test.pattern;
    const Span span = pattern.span;
    if (const auto* range = pattern.try_as<RangePattern>()) {
      require(Op::Ge, {copy(test.place, pattern), builder_.literal(range->low, pattern.type, span)}, span,
              next);
      require(range->excludes_high ? Op::Lt : Op::Le,
              {copy(test.place, pattern), builder_.literal(range->high, pattern.type, span)}, span, next);
    } else if (const auto* text = pattern.try_as<TextPattern>()) {
      if (text->text.empty() && test.is_length_known) return;
      const Path bytes = is_array(pattern) ? builder_.as_slice(test.place, span) : test.place;
      const Path expected = builder_.text_place(text->text, span);
      require(Op::BytesEqual,
              {out_.operand(OperandKind::Lent, bytes, span), out_.operand(OperandKind::Lent, expected, span)},
              span, next);
    } else if (const auto* slice = pattern.try_as<SlicePattern>()) {
      write_slice(row, test, *slice, next);
    } else {
      Label passed;
      Rows alternatives;
      add_row(alternatives, {row.owner, {test}, &passed});
      write(alternatives, next);
      out_.enter(passed.block);
    }
  }

  void write_slice(Row& row, const Test& test, const SlicePattern& slice, Label& next) {
    const size_t least = slice.before.size() + slice.after.size();
    if (!is_array(slice) && !test.is_length_known && least > 0) {
      require(Op::Ge, {copy(length(test), slice), builder_.literal(least, builder_.usize(), slice.span)},
              slice.span, next);
    }
    auto is_tested = [](const Pattern& part) {
      return !part.is<WildPattern>() && (!part.is<BindPattern>() || part.as<BindPattern>().inner != nullptr);
    };
    SliceParts(builder_, slice, test.place).for_each(is_tested, [&](const Pattern& part, const Path& place) {
      add_tests(row, place, part);
    });
  }

  void require(Op comparison, List<Operand> operands, Span span, Label& otherwise) {
    const LocalId holds = builder_.compute(comparison, builder_.boolean(), operands, span);
    const BlockId onward = out_.add_block();
    out_.end_block({.kind = core::ExitKind::Branch,
                    .subject = out_.operand(OperandKind::Copy, holds, span),
                    .targets = {onward, out_.block_of(otherwise)},
                    .span = span});
    out_.enter(onward);
  }

  Operand copy(const Path& place, const Pattern& pattern) {
    return out_.operand(OperandKind::Copy, place, pattern.span);
  }
  Path length(const Test& test) { return builder_.length_of(test.place, test.pattern->span); }

  Builder& builder_;
  Emitter& out_;
};

/// Extends each of `ways` with each way for `pattern` to match. False if that makes too many.
bool extend_choices(const Pattern& pattern, llvm::SmallVector<Choices, 1>& ways) {
  const auto* alternatives = pattern.try_as<OrPattern>();
  if (alternatives == nullptr) {
    bool fits = true;
    for_each_part(pattern, [&](const Pattern& part) { fits = fits && extend_choices(part, ways); });
    return fits;
  }
  if (!has_bindings(pattern)) return true;
  if (ways.size() > 1 && ways.size() * alternatives->choices.size() > kMaxCombinations) return false;
  llvm::SmallVector<Choices, 1> all;
  for (const Choices& way : ways) {
    for (const Pattern* choice : alternatives->choices) {
      llvm::SmallVector<Choices, 1> extended{way};
      extended[0].emplace_back(alternatives, choice);
      if (!extend_choices(*choice, extended)) return false;
      all.append(extended);
    }
    if (ways.size() > 1 && all.size() > kMaxCombinations) return false;
  }
  ways = std::move(all);
  return true;
}

}  // namespace

const Pattern* Case::chosen(const OrPattern& alternatives) const {
  const auto* found =
      llvm::find_if(choices, [&](const auto& choice) { return choice.first == &alternatives; });
  return found == choices.end() ? nullptr : found->second;
}

std::optional<llvm::SmallVector<Choices, 1>> choices_of(const Pattern& pattern) {
  llvm::SmallVector<Choices, 1> ways(1);
  return extend_choices(pattern, ways) ? std::optional(std::move(ways)) : std::nullopt;
}

Label decide(Builder& builder, const Path& subject, llvm::MutableArrayRef<Case> cases) {
  Decision decision(builder);
  Rows rows;
  for (Case& one : cases) {
    Row row{&one, {}, &one.matched};
    decision.add_tests(row, subject, *one.pattern);
    decision.add_row(rows, std::move(row));
  }
  Label failed;
  decision.write(rows, failed);
  return failed;
}

}  // namespace tenure::lower
