#include "tools/facts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

#include "base/text.h"
#include "core/describe.h"
#include "ownership/wording.h"

namespace tenure::tools {

using ownership::PathId;

std::vector<std::string> describe_summary(const core::Program& program, const ownership::Summaries& summaries,
                                          core::FunctionId id) {
  const core::Function& function = program.functions[id];
  const ownership::Summary& summary = summaries[id];
  std::vector<std::string> phrases;
  auto say = [&](const std::string& verb, List<PathId> paths) {
    std::set<std::string> places;
    for (const PathId path : paths) {
      const std::string place = describe_path(program, summaries, function, path);
      if (!place.empty()) places.insert(concat('`', place, '`'));
    }
    if (!places.empty()) phrases.push_back(concat(verb, ' ', llvm::join(places, ", ")));
  };
  say("reads", summary.reads);
  say("changes", summary.writes);

  std::map<std::string, std::vector<PathId>> loans_by_holder;
  for (const ownership::Output& output : summary.on_return) {
    if (output.loan == PathId::None) continue;
    const bool is_result = summaries.paths.origin(output.root) == core::LocalId::Result;
    const std::string holder =
        is_result ? "" : describe_slot(program, summaries, function, output.root, output.slot);
    if (is_result || !holder.empty())
      loans_by_holder[is_result ? "the result" : concat('`', holder, '`')].push_back(output.loan);
  }
  for (const auto& [holder, loans] : loans_by_holder) say(holder + " may view", loans);
  say("puts in a share a view of", summary.shares);
  return phrases;
}

std::vector<DropPoint> drop_points(const core::Program& program, core::FunctionId id) {
  const core::Function& function = program.functions[id];
  const core::Body& body = *function.body;
  std::vector<DropPoint> points;
  llvm::SetVector<core::BlockId> reached;
  reached.insert(core::BlockId::Entry);
  for (size_t next = 0; next < reached.size(); ++next) {
    const core::Block& block = body.blocks[reached[next]];
    reached.insert_range(block.exit.targets);
    for (const core::Instruction& instruction : block.instructions) {
      if (instruction.op != core::Op::Drop || !instruction.span.is_known()) continue;
      const core::Operand& dropped = body.operands_of(instruction).front();
      if (!dropped.is_place() || !program.types[program.operand_type(function, dropped)].needs_drop) continue;
      std::string place = core::describe_place(program, function, dropped.place());
      if (!place.empty()) points.push_back({instruction.span, std::move(place)});
    }
  }
  return points;
}

}  // namespace tenure::tools
