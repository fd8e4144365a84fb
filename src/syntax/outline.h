#pragma once

#include <vector>

#include "base/diagnostic.h"
#include "syntax/token.h"

namespace tenure::syntax {

/// What a token does where it stands, as far as its layout depends on it.
struct Roles {
  /// It is the first of an expression, a type or a pattern.
  bool starts_term : 1 = false;
  bool is_infix : 1 = false;
  /// It is the first of a statement, an item or a match arm.
  bool starts_statement : 1 = false;
  /// It is the first of an element in a list with commas.
  bool starts_element : 1 = false;
  bool follows_attribute : 1 = false;
  /// A `{` with statements inside.
  bool opens_block : 1 = false;
  /// A `{` with items or match arms inside.
  bool opens_members : 1 = false;

  bool operator==(const Roles&) const = default;
};

struct OutlineToken {
  Tok kind;
  Roles roles;
  Span span;
};

/// The file's tokens as the parser reads them, so that `>>` may be two, and then the End. Whatever lies
/// between two of them is white space and comments. It is of use only if no error is reported.
std::vector<OutlineToken> outline(const SourceFile& file, Diagnostics& diagnostics);

}  // namespace tenure::syntax
