#include "tools/facts.h"

#include <llvm/ADT/STLExtras.h>

#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

#include "base/text.h"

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
      const std::string place = quote_path(program, summaries, function, path);
      if (!place.empty()) places.insert(place);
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

}  // namespace tenure::tools
