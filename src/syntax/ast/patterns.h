#pragma once

#include "syntax/ast/types.h"

/// Patterns, as written.
namespace tenure::ast {

enum class PatternKind : uint8_t { Wild, Rest, Name, Value, Range, View, Tuple, Struct, Slice, Or, Error };

struct Pattern : NodeCasts<Pattern> {
  PatternKind kind;
  Span span;
};

/// `x`, `mut x` or `x @ inner`. A bare name may turn out to be a constant or a variant.
struct NamePattern : NodeOf<Pattern, PatternKind::Name> {
  Name name;
  bool is_mutable = false;
  const Pattern* inner = nullptr;
};
/// A literal, a negated literal, or a path that is more than a bare name.
struct ValuePattern : NodeOf<Pattern, PatternKind::Value> {
  const Expr* value;
};
struct RangePattern : NodeOf<Pattern, PatternKind::Range> {
  /// Either may be null.
  const Expr* low;
  const Expr* high;
  bool is_inclusive;
};
struct ViewPattern : NodeOf<Pattern, PatternKind::View> {
  const Pattern* inner;
  bool is_exclusive;
};
/// `(a, .., b)`, or `Path(a, b)` if `path` is not null.
struct TuplePattern : NodeOf<Pattern, PatternKind::Tuple> {
  const Path* path = nullptr;
  List<const Pattern*> parts;
};
struct StructPattern : NodeOf<Pattern, PatternKind::Struct> {
  /// The shorthand `x` has a NamePattern.
  struct Field {
    Name name;
    const Pattern* pattern;
  };
  Path path;
  List<Field> fields;
  bool has_rest = false;
};
struct SlicePattern : NodeOf<Pattern, PatternKind::Slice> {
  List<const Pattern*> parts;
};
struct OrPattern : NodeOf<Pattern, PatternKind::Or> {
  List<const Pattern*> choices;
};

}  // namespace tenure::ast
