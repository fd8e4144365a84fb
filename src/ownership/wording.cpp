#include "ownership/wording.h"

#include "base/text.h"
#include "core/describe.h"

namespace tenure::ownership {
namespace {

using core::Step;
using core::StepKind;

/// Turns a path back into a Core place, as far as it is closed.
class Speller {
 public:
  Speller(const core::Program& program, const Summaries& summaries, const core::Function& function)
      : program_(program), summaries_(summaries), function_(function) {}

  void walk(PathId path) {
    const Path link = summaries_.paths[path];
    if (link.parent != PathId::None) walk(link.parent);
    switch (link.part.kind) {
      case PartKind::Local:
        local_ = static_cast<core::LocalId>(link.part.first);
        type_ = function_.types[function_.body->locals[local_].type];
        break;
      case PartKind::Entry:
        walk_to_slot(link.part.first);
        is_held_ |= is_open_;
        take({StepKind::Target});
        break;
      case PartKind::Field: take({StepKind::Field, link.part.first}); break;
      case PartKind::Payload: take({StepKind::Payload, link.part.first, link.part.second}); break;
      case PartKind::Inner: take({StepKind::Inner}); break;
      case PartKind::Element: take({StepKind::Element}); break;
      case PartKind::Through: take({StepKind::Target}); break;
      case PartKind::Beyond: is_held_ = is_open_ = true; break;
      case PartKind::Raw:
      case PartKind::Ended:
      case PartKind::Kept:
      case PartKind::Made:
      case PartKind::Cell:
      case PartKind::Any: is_open_ = true; break;
    }
  }

  void walk_to_slot(uint32_t slot) {
    if (is_open_) return;
    const SlotPath way = summaries_.shapes.path_to(type_, slot);
    for (const Step& step : way.steps) take(step);
    is_open_ = way.is_folded;
  }

  [[nodiscard]] std::string text() const {
    return local_ == core::LocalId::None ? "" : core::describe_place(program_, function_, local_, steps_);
  }

  /// The path goes on from that place through some view in it.
  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  void take(Step step) {
    if (is_open_) return;
    steps_.push_back(step);
    type_ = program_.step_type(type_, step);
  }

  const core::Program& program_;
  const Summaries& summaries_;
  const core::Function& function_;
  core::LocalId local_ = core::LocalId::None;
  llvm::SmallVector<Step, 8> steps_;
  core::TypeId type_ = core::TypeId::None;
  bool is_open_ = false;
  bool is_held_ = false;
};

}  // namespace

std::string describe_path(const core::Program& program, const Summaries& summaries,
                          const core::Function& function, PathId path) {
  Speller speller(program, summaries, function);
  speller.walk(path);
  return speller.text();
}

std::string quote_path(const core::Program& program, const Summaries& summaries,
                       const core::Function& function, PathId path) {
  Speller speller(program, summaries, function);
  speller.walk(path);
  const std::string text = speller.text();
  if (text.empty()) return "";
  return speller.is_held() ? concat("what `", text, "` holds") : concat('`', text, '`');
}

std::string describe_slot(const core::Program& program, const Summaries& summaries,
                          const core::Function& function, PathId root, uint32_t slot) {
  Speller speller(program, summaries, function);
  speller.walk(root);
  speller.walk_to_slot(slot);
  return speller.text();
}

}  // namespace tenure::ownership
