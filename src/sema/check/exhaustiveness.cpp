// Maranget's search for an unmatched value: take the first column of a matrix of patterns, and for each way
// to build a value of its type go on with the rows that allow it.

#include "sema/check/exhaustiveness.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

/// The next column is last, here and in a list of types. A null pattern is wild.
using Row = llvm::SmallVector<const Pattern*, 4>;
using Rows = std::vector<Row>;
using Columns = llvm::SmallVector<Ty, 4>;
using Witness = std::optional<llvm::SmallVector<std::string, 4>>;

/// The question is NP-complete, so it needs a limit.
constexpr size_t kMostRowsVisited = 20'000'000;

class Search {
 public:
  Search(Context& context, const Env* env) : context_(context), env_(env) {}

  [[nodiscard]] bool gave_up() const { return visited_ > kMostRowsVisited; }

  Witness find(const Rows& given, Columns columns) {
    visited_ += given.size() + 1;
    auto is_wild = [](const Row& row) {
      return llvm::all_of(row, [](const Pattern* pattern) { return shape_of(pattern) == nullptr; });
    };
    if (gave_up() || llvm::any_of(given, is_wild)) return std::nullopt;
    if (columns.empty()) return Witness(std::in_place);

    Rows rows;
    for (const Row& row : given) add_choices(rows, row, row.back());
    Ty type = instantiate(context_, columns.pop_back_val(), {}, env_);
    if (is_empty(type)) return std::nullopt;
    const auto shaped = llvm::find_if(rows, [](const Row& row) { return row.back() != nullptr; });
    if (shaped == rows.end() && (!given.empty() || !type->is(TypeKind::Adt) || !type->item<Adt>().is_enum))
      return unlisted(rows, columns, "_");
    if (shaped != rows.end() && shaped->back()->is<DerefPattern>())
      return through_deref(rows, columns, shaped->back()->as<DerefPattern>().inner->type);
    if (type->is(TypeKind::Tuple) || type->is(TypeKind::Adt)) return by_variant(rows, columns, type);
    if (type->is(TypeKind::Slice) || type->is(TypeKind::Array)) return by_length(rows, columns, type);
    if (type->kind <= TypeKind::Char && !type->is_float()) return by_range(rows, columns, type);
    return unlisted(rows, columns, "_");
  }

 private:
  static const Pattern* shape_of(const Pattern* pattern) {
    while (pattern != nullptr && pattern->is<BindPattern>()) pattern = pattern->as<BindPattern>().inner;
    return pattern == nullptr || pattern->is<WildPattern>() ? nullptr : pattern;
  }

  static void add_choices(Rows& rows, const Row& row, const Pattern* head) {
    head = shape_of(head);
    if (head != nullptr && head->is<OrPattern>()) {
      for (const Pattern* choice : head->as<OrPattern>().choices) add_choices(rows, row, choice);
    } else {
      rows.emplace_back(row).back() = head;
    }
  }

  static Row replace_head(const Row& row, List<const Pattern*> parts) {
    Row result(row.begin(), row.end() - 1);
    result.append(parts.rbegin(), parts.rend());
    return result;
  }

  static bool is_empty(Ty type) {
    return type->is(TypeKind::Never) || (type->is(TypeKind::Adt) && type->item<Adt>().variants.empty());
  }

  /// Goes on inside a value with the given parts; `spell` writes it from theirs.
  template <typename Spell>
  Witness inside(const Rows& rows, Columns columns, List<Ty> parts, Spell spell) {
    columns.append(parts.rbegin(), parts.rend());
    Witness witness = find(rows, columns);
    if (!witness) return witness;
    llvm::SmallVector<std::string, 4> spelled;
    for (size_t i = 0; i < parts.size(); ++i) spelled.push_back(witness->pop_back_val());
    witness->push_back(spell(spelled));
    return witness;
  }

  /// For a value that no row names, only wild rows count.
  Witness unlisted(const Rows& rows, const Columns& columns, const std::string& value) {
    Rows rest;
    for (const Row& row : rows) {
      if (row.back() == nullptr) rest.push_back(replace_head(row, {}));
    }
    return inside(rest, columns, {}, [&](List<std::string>) { return value; });
  }

  Witness through_deref(Rows& rows, const Columns& columns, Ty content) {
    for (Row& row : rows) row.back() = row.back() == nullptr ? nullptr : row.back()->as<DerefPattern>().inner;
    return inside(rows, columns, content, [](List<std::string> parts) { return parts[0]; });
  }

  static std::string spell_variant(Ty type, uint32_t index, List<std::string> parts) {
    if (type->is(TypeKind::Tuple)) return concat("(", llvm::join(parts, ", "), ")");
    const auto& adt = type->item<Adt>();
    const Variant& variant = *adt.variants[index];
    const std::string name =
        adt.is_enum && !adt.is_library ? concat(adt.name, "::", variant.name) : concat(variant.name);
    if (variant.decl->shape != ast::VariantShape::Named)
      return parts.empty() ? name : concat(name, "(", llvm::join(parts, ", "), ")");
    std::string fields;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i] != "_") fields += concat(variant.decl->fields[i].name.symbol, ": ", parts[i], ", ");
    }
    return concat(name, " { ", fields, ".. }");
  }

  Witness by_variant(const Rows& rows, const Columns& columns, Ty type) {
    const size_t count = type->is(TypeKind::Tuple) ? 1 : type->item<Adt>().variants.size();
    std::vector<llvm::SmallVector<const Row*, 1>> naming(count);
    llvm::SmallVector<const Row*, 4> wild;
    for (const Row& row : rows)
      (row.back() == nullptr
           ? wild
           : static_cast<llvm::SmallVectorImpl<const Row*>&>(naming[row.back()->as<PartsPattern>().variant]))
          .push_back(&row);
    auto fields_of = [&](uint32_t variant) {
      if (type->is(TypeKind::Tuple)) return Columns(type->args);
      const Args declared = context_.collector.field_types(*type->item<Adt>().variants[variant]);
      return Columns(instantiate(context_, context_.types.tuple(declared), type->args, env_)->args);
    };
    for (uint32_t variant = 0; variant < count; ++variant) {
      if (!naming[variant].empty() || llvm::any_of(fields_of(variant), is_empty)) continue;
      return unlisted(rows, columns,
                      spell_variant(type, variant, std::vector<std::string>(fields_of(variant).size(), "_")));
    }
    for (uint32_t variant = 0; variant < count; ++variant) {
      const Columns fields = fields_of(variant);
      Rows inner;
      for (const Row* row : llvm::concat<const Row*>(naming[variant], wild)) {
        Row parts(fields.size());
        for (const PartsPattern::Part& part :
             row->back() == nullptr ? List<PartsPattern::Part>() : row->back()->as<PartsPattern>().parts)
          parts[part.field] = part.pattern;
        inner.push_back(replace_head(*row, parts));
      }
      if (Witness witness = inside(inner, columns, fields, [&](List<std::string> parts) {
            return spell_variant(type, variant, parts);
          }))
        return witness;
    }
    return std::nullopt;
  }

  /// Lengths past the longest that any pattern tells apart all behave alike.
  Witness by_length(const Rows& rows, const Columns& columns, Ty type) {
    size_t before = 0;
    size_t after = 0;
    size_t longest = 0;
    for (const Row& row : rows) {
      const auto* slice = row.back() == nullptr ? nullptr : row.back()->try_as<SlicePattern>();
      if (slice == nullptr) continue;
      if (slice->rest == nullptr) longest = std::max(longest, slice->before.size() + 1);
      if (slice->rest != nullptr) before = std::max(before, slice->before.size());
      after = std::max(after, slice->after.size());
    }
    longest = std::max(longest, before + after);
    const bool is_array = type->is(TypeKind::Array);
    if (is_array) longest = std::min<size_t>(longest, type->args[1]->value);
    for (size_t length = is_array ? longest : 0; length <= longest; ++length) {
      Rows inner;
      for (const Row& row : rows) {
        Row parts(length);
        if (row.back() != nullptr) {
          const auto* slice = row.back()->try_as<SlicePattern>();
          if (slice == nullptr ||
              (slice->rest == nullptr ? slice->before.size() != length
                                      : slice->before.size() + slice->after.size() > length))
            continue;
          llvm::copy(slice->before, parts.begin());
          std::copy_backward(slice->after.begin(), slice->after.end(), parts.end());
        }
        inner.push_back(replace_head(row, parts));
      }
      auto spell = [&](List<std::string> parts) {
        return concat("[", llvm::join(parts, ", "),
                      is_array || length < longest ? "]"
                      : parts.empty()              ? "..]"
                                                   : ", ..]");
      };
      if (Witness witness = inside(inner, columns, Columns(length, type->args[0]), spell)) return witness;
    }
    return std::nullopt;
  }

  static std::string spell_scalar(Ty type, Uint128 value) {
    if (type->is(TypeKind::Bool)) return value != 0 ? "true" : "false";
    if (type->is(TypeKind::Char))
      return concat("'\\u{", llvm::utohexstr(static_cast<uint64_t>(value), true), "}'");
    const ScalarRange all = range_of(type);
    if (value == all.high || (value == all.low && value != 0))
      return concat(to_string(type), value == all.high ? "::MAX" : "::MIN");
    if (type->bits() > 64 && static_cast<Int128>(value) != static_cast<int64_t>(value)) return "_";
    return type->is_signed() ? concat(static_cast<int64_t>(value)) : concat(static_cast<uint64_t>(value));
  }

  /// Values count from the type's least, and between two neighbouring ends of ranges all behave alike.
  Witness by_range(const Rows& rows, const Columns& columns, Ty type) {
    const ScalarRange all = range_of(type);
    std::vector<ScalarRange> ranges;
    for (const Row& row : rows) {
      if (row.back() != nullptr)
        ranges.push_back(
            {row.back()->as<RangePattern>().low - all.low, row.back()->as<RangePattern>().high - all.low});
    }
    constexpr ScalarRange kSurrogates{0xD800, 0xDFFF};
    if (type->is(TypeKind::Char)) ranges.push_back(kSurrogates);
    llvm::sort(ranges, [](const ScalarRange& a, const ScalarRange& b) { return a.low < b.low; });
    std::vector<Uint128> starts{0};
    std::optional<Uint128> uncovered = 0;
    for (const ScalarRange& range : ranges) {
      const bool is_last = range.high == all.high - all.low;
      starts.push_back(range.low);
      if (!is_last) starts.push_back(range.high + 1);
      if (uncovered && range.low <= *uncovered && range.high >= *uncovered)
        uncovered = is_last ? std::nullopt : std::optional(range.high + 1);
    }
    if (uncovered) return unlisted(rows, columns, spell_scalar(type, *uncovered + all.low));
    llvm::sort(starts);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    for (const Uint128 start : starts) {
      if (type->is(TypeKind::Char) && start >= kSurrogates.low && start <= kSurrogates.high) continue;
      Rows inner;
      for (const Row& row : rows) {
        const auto* range = row.back() == nullptr ? nullptr : &row.back()->as<RangePattern>();
        if (range == nullptr || (range->low - all.low <= start && start <= range->high - all.low))
          inner.push_back(replace_head(row, {}));
      }
      if (Witness witness = inside(inner, columns, {},
                                   [&](List<std::string>) { return spell_scalar(type, start + all.low); }))
        return witness;
    }
    return std::nullopt;
  }

  Context& context_;
  const Env* env_;
  size_t visited_ = 0;
};

}  // namespace

ScalarRange range_of(Ty type) {
  constexpr char32_t kLastCharacter = 0x10FFFF;
  if (!type->is_integer()) return {0, type->is(TypeKind::Bool) ? 1 : kLastCharacter};
  const Uint128 largest = ~Uint128{0} >> (128 - type->bits() + (type->is_signed() ? 1 : 0));
  return {type->is_signed() ? ~largest : 0, largest};
}

std::optional<std::string> find_unmatched(Context& context, const Env* env, Ty type,
                                          List<const Pattern*> patterns, Span span) {
  Rows rows;
  for (const Pattern* pattern : patterns) rows.push_back({pattern});
  Search search(context, env);
  const Witness witness = search.find(rows, {type});
  if (search.gave_up()) {
    context.diagnostics
        .error("limit", span, "these patterns are too intricate to tell whether they cover every value")
        .help("add an arm for `_`");
  }
  return witness && !search.gave_up() ? std::optional(witness->back()) : std::nullopt;
}

}  // namespace tenure::sema
