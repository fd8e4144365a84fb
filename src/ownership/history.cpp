#include "ownership/history.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "core/describe.h"
#include "ownership/wording.h"

namespace tenure::ownership {
namespace {

using core::FunctionId;

/// A longer chain of calls is shown by its start and its last line.
constexpr size_t kLongestChain = 4;

std::vector<bool> blocks_without_panic(const core::Body& body) {
  std::vector<bool> is_reached(body.blocks.size());
  std::vector<core::BlockId> pending{core::BlockId::Entry};
  while (!pending.empty()) {
    const core::BlockId block = pending.back();
    pending.pop_back();
    if (is_reached[index_of(block)]) continue;
    is_reached[index_of(block)] = true;
    llvm::append_range(pending, body.blocks[block].exit.targets);
  }
  return is_reached;
}

}  // namespace

History::History(const core::Program& program, Summaries& summaries, FunctionId id)
    : analysis_(program, summaries, &trace_) {
  analysis_.run(id);
  if (function().kind == core::FunctionKind::Defined) is_normal_ = blocks_without_panic(*function().body);
}

const Mark* History::ending(LoansId view) const {
  if (!frame().loans.is_ended(view)) return nullptr;
  const List<NameId> marks = frame().loans[view];
  const NameId* normal = llvm::find_if(marks, [&](NameId name) { return !is_unwinding(mark(name).event); });
  return &mark(normal == marks.end() ? marks.front() : *normal);
}

const Event* History::making(LoansId view, NameId loan) const {
  const NameId made = frame().making(view, loan);
  return made == NameId::None ? nullptr : &mark(made).event;
}

std::vector<Event> History::makings() const {
  std::vector<Event> events;
  for (uint32_t index = 0; index < frame().names.size(); ++index) {
    const auto name = static_cast<NameId>(index);
    if (frame().names[name].part.kind != PartKind::Made) continue;
    // Testing a variant reads a place, and is a view only to the checker.
    const Event& event = mark(name).event;
    if (event.place != NameId::None && event.action != Action::Read) events.push_back(event);
  }
  return events;
}

const Event* History::witness(PathId path, Claim claim) const {
  const auto found = trace_.witnesses.find({path, claim});
  return found == trace_.witnesses.end() ? nullptr : &found->second;
}

std::string History::quote(NameId name, std::string_view otherwise) const {
  return quote(name == NameId::None ? PathId::None : frame().names.path_of(name, frame().summaries.paths),
               otherwise);
}

std::string History::quote(PathId path, std::string_view otherwise) const {
  if (path == PathId::None || function().kind != core::FunctionKind::Defined) return std::string(otherwise);
  const std::string text = quote_path(frame().program, frame().summaries, function(), path);
  return text.empty() ? std::string(otherwise) : text;
}

const History& Histories::operator[](FunctionId function) {
  std::unique_ptr<History>& history = histories_[function];
  if (history == nullptr) history = std::make_unique<History>(program_, summaries_, function);
  return *history;
}

std::string Histories::quote(FunctionId id) const {
  const core::Function& function = program_.functions[id];
  if (function.is_glue) return "a destructor";
  std::string_view name = function.name.text();
  if (name.empty() || name.ends_with("{closure}")) return "the closure";
  // The library's free functions are known without their module.
  const size_t module_end = name.find("::");
  if (function.is_library && module_end != std::string_view::npos && llvm::isLower(name.front()))
    name.remove_prefix(module_end + 2);
  return concat("`", name, "`");
}

void Histories::label_callees(const Event& event, Diagnostic& diagnostic) {
  llvm::DenseSet<std::pair<FunctionId, PathId>> seen;
  size_t shown = 0;
  const Event* asked = &event;
  while (asked->callee != FunctionId::None && seen.insert({asked->callee, asked->path}).second) {
    const History& callee = (*this)[asked->callee];
    const Event* done = callee.witness(asked->path, asked->claim);
    if (done == nullptr) return;

    if (callee.function().kind == core::FunctionKind::Dispatch && done->callee != FunctionId::None) {
      label_conversion(callee.function(), *done, diagnostic);
    } else if (!callee.function().is_library && !callee.function().is_glue && done->span.is_known()) {
      if (++shown > kLongestChain) diagnostic.labels.pop_back();
      diagnostic.label(done->span, concat(quote(asked->callee), " ", deed(callee, *asked, *done)));
    }
    asked = done;
  }
}

void Histories::label_conversion(const core::Function& dispatch, const Event& call,
                                 Diagnostic& diagnostic) const {
  const core::TypeId type = dispatch.params.front().type;
  diagnostic.label(program_.types[type].members[call.position].converted_at,
                   concat("this conversion to `", core::describe_type(program_, type),
                          "` lets the call reach ", quote(call.callee)));
}

std::string Histories::deed(const History& history, const Event& asked, const Event& done) const {
  const std::string place = history.quote(asked.path, "it");
  const bool is_assumed = done.span == history.function().span && done.callee == FunctionId::None;
  const std::string where = is_assumed ? ", for all that can be known of foreign or `unsafe` code" : " here";
  const bool passes_on = done.callee != FunctionId::None && !program_.functions[done.callee].is_library;
  if (passes_on && asked.claim != Claim::Loan)
    return concat("passes ", place, " on to ", quote(done.callee), " here");
  switch (asked.claim) {
    case Claim::Read: return concat("reads ", place, where);
    case Claim::Write:
      return concat(done.action == Action::ViewExclusively ? "takes an exclusive view of " : "changes ",
                    place, where);
    case Claim::Use: return concat("uses the view", where);
    case Claim::Share: return "puts the view in a share here";
    case Claim::Loan: break;
  }
  return done.action == Action::Return ? concat("may view ", place, ", as this clause says")
                                       : concat("makes the view of ", place, " here");
}

}  // namespace tenure::ownership
