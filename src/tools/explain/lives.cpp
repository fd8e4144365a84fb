#include "tools/explain/lives.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <map>
#include <set>

#include "base/text.h"
#include "core/describe.h"
#include "ownership/wording.h"

namespace tenure::tools {
namespace {

using core::BlockId;
using Kind = Moment::Kind;

class MomentFinder {
 public:
  MomentFinder(const core::Program& program, const core::Function& function)
      : program_(program), function_(function), body_(*function.body) {}

  std::vector<Moment> find() {
    llvm::SetVector<BlockId> reached;
    reached.insert(BlockId::Entry);
    for (size_t next = 0; next < reached.size(); ++next) {
      const core::Block& block = body_.blocks[reached[next]];
      for (const core::Instruction& instruction : block.instructions)
        add(instruction, is_guarded_.contains(reached[next]));
      if (block.exit.kind == core::ExitKind::IfPresent) {
        is_guarded_.insert(block.exit.targets.front());
      } else if (core::has_subject(block.exit.kind) && block.exit.subject.is_place()) {
        add(Kind::Used, block.exit.subject.span, block.exit.subject.place());
      }
      reached.insert_range(block.exit.targets);
    }
    std::vector<Moment> moments;
    for (auto& [position, moment] : found_) moments.push_back(std::move(moment));
    return moments;
  }

 private:
  void add(const core::Instruction& instruction, bool is_guarded) {
    if (instruction.op == core::Op::End) return;
    const bool releases_pool = instruction.op == core::Op::Call &&
                               instruction.statement != core::StatementId::None &&
                               body_.pooled[instruction.statement].is_pool();
    const bool destroys =
        instruction.op == core::Op::Drop || instruction.op == core::Op::BoxFree || releases_pool;
    for (const core::Operand& operand : body_.operands_of(instruction)) {
      if (!operand.is_place()) continue;
      if (destroys) {
        add(is_guarded ? Kind::MaybeDestroyed : Kind::Destroyed, instruction.span, operand.place());
      } else {
        add(operand.kind == core::OperandKind::Move ? Kind::Moved : Kind::Used, operand.span,
            operand.place());
      }
    }
    if (instruction.result != core::PlaceId::None) add(Kind::Assigned, instruction.span, instruction.result);
  }

  void add(Kind kind, Span span, core::PlaceId place) {
    std::string text = core::describe_place(program_, function_, place);
    // A deferred body is there once for each exit.
    if (text.empty() || !span.is_known() || !seen_.insert({span.begin, span.end, kind, text}).second) return;
    found_.emplace(span.end, Moment{kind, span, body_.places[place].local, std::move(text)});
  }

  const core::Program& program_;
  const core::Function& function_;
  const core::Body& body_;
  llvm::DenseSet<BlockId> is_guarded_;
  std::set<std::tuple<uint32_t, uint32_t, Kind, std::string>> seen_;
  std::multimap<uint32_t, Moment> found_;
};

std::string place_of(const ownership::History& history, ownership::NameId name) {
  const ownership::Frame& frame = history.frame();
  return describe_path(frame.program, frame.summaries, history.function(),
                       frame.names.path_of(name, frame.summaries.paths));
}

}  // namespace

std::string describe(const Moment& moment) {
  static constexpr std::string_view kDeeds[] = {
      "used", "assigned", "viewed", "moved", "destroyed if it has not been moved", "destroyed"};
  return concat('`', moment.place, "` is ", kDeeds[index_of(moment.kind)]);
}

std::vector<Moment> moments_of(const core::Program& program, const core::Function& function) {
  return MomentFinder(program, function).find();
}

std::vector<Moment> views_made(const ownership::History& history) {
  std::vector<Moment> moments;
  for (const ownership::Event& event : history.makings()) {
    const auto variable = static_cast<core::LocalId>(history.frame().names[event.place].root);
    std::string place = place_of(history, event.place);
    if (!place.empty()) moments.push_back({Kind::Viewed, event.span, variable, std::move(place)});
  }
  return moments;
}

std::vector<std::string> viewed_by(const ownership::History& history, core::LocalId variable) {
  std::set<std::string> places;
  for (const ownership::NameId loan : history.frame().loans[history.held_by(variable)]) {
    if (history.frame().names[loan].is_home()) places.insert(place_of(history, loan));
  }
  places.erase("");
  return {places.begin(), places.end()};
}

}  // namespace tenure::tools
