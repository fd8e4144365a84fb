#pragma once

#include <llvm/ADT/SmallVector.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/source.h"
#include "base/store.h"
#include "base/text.h"

/// The kernel language of `proof/Tenure/Machine/Syntax.lean`.
namespace tenure::verify {

enum class KernelType : uint32_t { Scalar = 0, None = kNoId };
enum class Duty : uint8_t { Nothing, Free, Destroy };
/// A position in the code that may not have been reached yet.
enum class Mark : uint32_t { None = kNoId };

using Numbers = llvm::SmallVector<uint32_t, 4>;

/// A part of a kernel local.
struct Slot {
  uint32_t local = kNoId;
  Numbers path;

  [[nodiscard]] Slot operator/(uint32_t step) const {
    Slot part = *this;
    part.path.push_back(step);
    return part;
  }
};

void write(std::string& out, uint32_t number);
void write(std::string& out, const Numbers& list);
void write(std::string& out, const Slot& slot);
inline void write(std::string& out, Duty duty) { write(out, static_cast<uint32_t>(duty)); }

/// The code of one kernel function. Each instruction goes on to the one written after it.
class Code {
 public:
  Slot local(KernelType type);
  [[nodiscard]] KernelType type_of_local(uint32_t local) const { return KernelType{locals_[local]}; }

  Mark mark();
  /// What follows is at `mark`, and what came before goes on there.
  void enter(Mark mark);
  void jump(Mark target);

  /// An operation or a call that goes to `failed` if it fails or panics.
  template <typename... Operands>
  void attempt(Mark failed, std::string_view word, const Operands&... operands) {
    std::string text(word);
    (write(text, operands), ...);
    add(std::move(text), failed, true);
  }
  /// An operation that cannot fail.
  template <typename... Operands>
  void emit(std::string_view word, const Operands&... operands) {
    attempt(Mark::None, word, operands...);
  }
  /// `return`, `unwind` or `halt`.
  void finish(std::string_view word) { add(std::string(word), Mark::None, false); }

  /// Goes to `other`, or else on.
  void choose(Mark other) { attempt(other, "choose"); }
  /// Runs `body` any number of times.
  template <typename Body>
  void repeat(Body body) {
    const Mark head = mark();
    const Mark done = mark();
    enter(head);
    choose(done);
    body();
    jump(head);
    enter(done);
  }
  /// For a path that only forgetting the scalars has made possible.
  Mark impossible();

  /// Appends the function, and gives the span of each instruction.
  std::vector<Span> print(std::string& out);

  /// Where the next instructions come from.
  Span span;

 private:
  struct Line {
    std::string text;
    Mark next;
    Mark failed;
    Span span;
  };
  /// A mark is at an instruction, or the same as another, or still open.
  struct Position {
    uint32_t line = kNoId;
    Mark same = Mark::None;
  };

  void add(std::string text, Mark failed, bool goes_on);
  Mark resolve(Mark mark);

  Numbers locals_;
  std::vector<Line> lines_;
  Store<Mark, Position> positions_;
  Mark here_ = mark();
  /// Whether anything leads to `here_`.
  bool is_reached_ = true;
  Mark impossible_ = Mark::None;
};

}  // namespace tenure::verify
