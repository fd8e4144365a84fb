#pragma once

#include <vector>

#include "sema/check/builder.h"

namespace tenure::sema {

/// A part of an f-string or of a sum of strings.
struct TextPiece {
  Expr* value;
  /// The library function that formats it; null if it is a `str` to append as it is.
  const Item* writer = nullptr;
  /// May be null.
  Expr* spec = nullptr;
};

/// Makes the code that builds strings. It waits for the end of the body, since whether a text can be written
/// straight into its destination depends on final types, and on what else the body does with the destination.
class TextBuilding {
 public:
  TextBuilding(Context& context, Builder& build, const Env* env)
      : context_(context), build_(build), env_(env) {}

  /// Stands for a String of the pieces, appended to the String `start` if that is not null.
  Expr* add(std::vector<TextPiece> pieces, Span span, Expr* start = nullptr);
  /// False if `text` is not from `add`.
  bool extend(Expr* text, TextPiece piece);
  /// Gives what stands for a call that appends its second argument to its first. `loop` is the outermost
  /// around it.
  Expr* note_append(CallExpr& call, Span loop);
  /// Gives what stands for the assignment, which may be `s = s + x`.
  Expr* note_assignment(Expr* assignment, Span loop);

  /// Requires resolved types.
  void expand();

 private:
  struct Text {
    BlockExpr* node;
    std::vector<TextPiece> pieces;
    Expr* start = nullptr;
    /// What it is appended to, and the block that stands for doing so.
    Expr* target = nullptr;
    BlockExpr* statement = nullptr;
    /// In `s = s + x`, the first piece is there already.
    size_t pieces_kept = 0;
    Span loop;
  };

  Text* text_of(Expr* expr);
  void build_fresh(const Text& text);
  bool build_in_place(const Text& text);
  bool cannot_view(const Expr* piece, const Text& text);
  void find_exposures();
  Stmt write(Expr* target, const TextPiece& piece);
  Expr* copy_place(Expr* place);

  Context& context_;
  Builder& build_;
  const Env* env_;
  std::vector<Text> texts_;
  llvm::DenseMap<const Expr*, size_t> index_;
  /// For each local, where a lasting view of it may first be made.
  llvm::DenseMap<const Local*, uint32_t> exposures_;
  bool has_exposures_ = false;
  /// How many expressions there were before expanding.
  size_t written_exprs_ = 0;
};

}  // namespace tenure::sema
