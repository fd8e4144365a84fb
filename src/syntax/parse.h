#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"
#include "base/source.h"
#include "syntax/ast.h"

namespace tenure::syntax {

enum class Bodies : uint8_t {
  Parse,
  /// For trusted text, of which a program uses little: only find where each function's body ends.
  Skip,
};

/// Always gives a tree. Where it has reported an error, the tree has an Error node or lacks an item.
ast::File parse_file(const SourceFile& file, Bodies bodies, Arena& arena, Diagnostics& diagnostics);

/// Parses a body that `parse_file` skipped.
const ast::BlockExpr* parse_body(const SourceFile& file, Span body, Arena& arena, Diagnostics& diagnostics);

}  // namespace tenure::syntax
