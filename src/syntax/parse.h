#pragma once

#include "base/arena.h"
#include "base/diagnostic.h"
#include "base/source.h"
#include "syntax/ast.h"

namespace tenure::syntax {

enum class Bodies : uint8_t {
  Parse,
  /// For trusted text, of which a program uses little: only find where each function and each impl ends.
  Skip,
};

/// Always gives a tree. Where it has reported an error, the tree has an Error node or lacks an item.
/// `path_heads`, if not null, gains the first name of each longer path: the modules that the file may need.
ast::File parse_file(const SourceFile& file, Bodies bodies, Arena& arena, Diagnostics& diagnostics,
                     std::vector<Symbol>* path_heads = nullptr);

/// Parses a body that `parse_file` skipped.
const ast::BlockExpr* parse_body(const SourceFile& file, Span body, Arena& arena, Diagnostics& diagnostics);

/// The same for an impl's members, whose own bodies are skipped.
List<const ast::Item*> parse_members(const SourceFile& file, Span members, Arena& arena,
                                     Diagnostics& diagnostics);

/// A member of an impl that has not been parsed, with what stands before it.
struct SkimmedMember {
  Symbol name;
  uint32_t begin;
};

/// Finds the skipped members of an impl far sooner than parsing would. The impl must stand at the top of a
/// file that is as `tenure fmt` leaves it.
List<SkimmedMember> skim_members(const SourceFile& file, Span members, Arena& arena);
const ast::Item& parse_member(const SourceFile& file, SkimmedMember member, Arena& arena,
                              Diagnostics& diagnostics);

}  // namespace tenure::syntax
