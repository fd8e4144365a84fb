#include "grower.h"

#include <llvm/ADT/STLExtras.h>

#include "base/diagnostic.h"
#include "base/text.h"
#include "core/drop_needs.h"

namespace tenure::generate {

using namespace core;

namespace {

constexpr uint32_t kInjectionsWhileShrinking = 200;

}  // namespace

Grower::Grower(uint64_t seed, bool is_library, bool has_extras)
    : random_(seed),
      world_(has_extras ? random_.pick(List<std::string_view>(kThemes)) : std::string_view()),
      is_library_(is_library) {
  if (has_extras) add_extras();
  for (uint32_t count = has_extras ? 1 : 1 + random_.below(3); count != 0; --count) {
    repertoire_.types.push_back(world_.type(random_.pick(List<std::string_view>(kThemes))));
  }
  const bool has_dyn = llvm::is_contained(repertoire_.types, world_.type("BoxAny"));
  // The parts of the themes, and views of them.
  for (size_t next = 0, themes = repertoire_.types.size(); next < themes; ++next) {
    const TypeId theme = repertoire_.types[next];
    for_each_owned_type(world_[theme], [&](TypeId part) {
      if (!world_[part].is_unsized() && theme != world_.handle) repertoire_.types.push_back(part);
    });
    repertoire_.types.insert(repertoire_.types.end(), {theme, world_.view_of(theme, random_.percent(60))});
  }
  repertoire_.types.insert(repertoire_.types.end(),
                           {world_.view_of(world_.number, false), world_.view_of(world_.number, true)});

  add_entry(add_function({}, world_.unit));
  if (has_extras) {
    const Param task{Mode::Sink, world_[world_.type("Job")].element};
    add_function({task}, world_.type("Maybe"), world_.function("work"));
  }
  for (uint32_t count = 1 + random_.below(3); count != 0; --count)
    add_random_function(has_dyn && random_.percent(70));

  for (Draft& draft : drafts_) end_with_return(draft);
}

TypeId Grower::some_type() { return random_.pick(repertoire_.types); }

void Grower::add_extras() {
  const Extra extra = random_.pick(List<Extra>(kExtras));
  repertoire_.types = {world_.type(extra.theme), world_[world_.type("Job")].element};
  for (const std::string_view callee : extra.callees) {
    if (!callee.empty()) repertoire_.callees.push_back(world_.function(callee));
  }
  repertoire_.has_pools = extra.callees.front().empty() || random_.percent(60);
}

FunctionId Grower::add_function(llvm::SmallVector<Param, 3> params, TypeId result, FunctionId replaced) {
  params.push_back({Mode::Sink, world_.index});
  Draft draft{.id = replaced != FunctionId::None ? replaced : world_.program.functions.add({}),
              .function = {.name = Symbol(concat("f", drafts_.size())),
                           .params = params,
                           .result = result,
                           .is_library = is_library_}};
  draft.body.param_count = params.size();
  draft.add_local(result, false);
  for (const Param& param : params) draft.add_local(param.type, true);
  // Until it has a way to return, it traps.
  Body& body = world_.program.bodies.emplace_back(draft.body);
  body.blocks.add({});
  draft.function.body = &body;
  world_.program.functions[draft.id] = draft.function;
  drafts_.push_back(std::move(draft));
  return drafts_.back().id;
}

void Grower::add_random_function(bool is_method) {
  constexpr Mode kModes[] = {Mode::Lent, Mode::Inout, Mode::Inout, Mode::Sink};
  llvm::SmallVector<Param, 3> params;
  for (uint32_t count = 1 + random_.below(3); count != 0; --count) {
    Param param{random_.pick(List<Mode>(kModes)), some_type()};
    if (param.mode != Mode::Sink && world_[param.type].kind == TypeKind::View && random_.percent(50))
      param.type = world_[param.type].element;
    params.push_back(param);
  }
  const TypeId result = random_.percent(25) ? world_.unit : some_type();
  // A thread or a cell cannot be made of the function's own locals, so the caller has to give one.
  const TypeId wanted = world_[result].kind == TypeKind::View ? world_[result].element : result;
  if (world_[wanted].is_cell || wanted == world_.handle || wanted == world_.type("Handles"))
    params.push_back({Mode::Sink, wanted});
  if (!is_method) return repertoire_.callees.push_back(add_function(params, result));

  const TypeId any = world_.type("Any");
  Function dispatch{.kind = FunctionKind::Dispatch,
                    .name = Symbol(concat("method", drafts_.size())),
                    .result = result,
                    .is_library = true};
  params.front().mode = random_.percent(70) ? Mode::Inout : Mode::Lent;
  for (const Member& member : world_[any].members) {
    params.front().type = member.type;
    dispatch.targets.push_back(add_function(params, result));
  }
  dispatch.params = drafts_.back().function.params;
  dispatch.params.front().type = any;
  repertoire_.callees.push_back(world_.program.functions.add(std::move(dispatch)));
}

/// Calls `main` with several sets of choices, and counts its panics.
void Grower::add_entry(FunctionId main) {
  Draft entry{.id = FunctionId::None, .function = {.name = Symbol("start"), .result = world_.status}};
  const PlaceId count = entry.body.add_place(entry.add_local(world_.status, false));
  auto block = [&](Instruction instruction, uint32_t next) {
    entry.body.blocks.add({{instruction}, {.kind = ExitKind::Goto, .targets = {static_cast<BlockId>(next)}}});
  };
  block(entry.instruction(Op::Use, count, entry.literal(world_.status, 0)), 1);
  for (uint32_t round = 0; round < kRounds; ++round) {
    const uint64_t choices = round == 0 ? 0 : round == 1 ? 0xfff : random_.bits() & 0xffff;
    Instruction call = entry.instruction(Op::Call, PlaceId::None, entry.literal(world_.index, choices),
                                         entry.callee_slot(main));
    call.on_panic = static_cast<BlockId>(2 * round + 2);
    block(call, 2 * round + 3);
    block(entry.instruction(Op::WrappingAdd, count,
                            {entry.operand(OperandKind::Copy, count), entry.literal(world_.status, 1)}),
          2 * round + 3);
  }
  entry.body.blocks.add({{}, {.kind = ExitKind::Return}});
  entry.function.body = &world_.program.bodies.emplace_back(std::move(entry.body));
  world_.program.entry = world_.program.functions.add(std::move(entry.function));
}

/// Prefers a result that is as good as the user's own would have to be.
void Grower::end_with_return(Draft& draft) {
  constexpr int kPatience = 12;
  const Repertoire all = repertoire_;
  repertoire_.callees.clear();
  for (int attempt = 0;; ++attempt) {
    Draft ended = draft;

    ended.function.is_library = attempt >= kPatience;
    ended.statements.push_back(author_at(ended, gaps_of(ended).back()).return_statement());
    const Verdict verdict = try_draft(ended, 0);
    if (verdict.kind == Verdict::Kind::Faulty)
      internal_error(concat("a first draft is faulty: ", verdict.reason));
    if (verdict.kind != Verdict::Kind::Clean) continue;
    ended.function.is_library |= is_library_;
    draft = std::move(ended);
    install(draft, world_);
    break;
  }
  repertoire_ = all;
}

void Grower::find_gaps(Sequence& sequence, Gap outer, std::vector<Gap>& gaps) {
  outer.sequence = &sequence;
  for (outer.position = 0; outer.position < sequence.size(); ++outer.position) {
    Statement& statement = sequence[outer.position];
    gaps.push_back(outer);
    if (statement.kind == Statement::Kind::Return) return;
    for (uint32_t arm = 0; arm < statement.arms.size(); ++arm) {
      Gap inner = outer;
      if (statement.kind == Statement::Kind::Match) inner.variants.emplace_back(statement.subject, arm);
      inner.is_in_pool |= statement.kind == Statement::Kind::Pool;
      find_gaps(statement.arms[arm], std::move(inner), gaps);
    }
    llvm::append_range(outer.variables, statement.declared);
  }
  gaps.push_back(std::move(outer));
}

std::vector<Grower::Gap> Grower::gaps_of(Draft& draft) const {
  Gap start{};
  for (uint32_t param = 0; param + 1 < draft.function.params.size(); ++param)
    start.variables.push_back(Body::param(param));
  std::vector<Gap> gaps;
  find_gaps(draft.statements, std::move(start), gaps);
  return gaps;
}

Author Grower::author_at(Draft& draft, const Gap& gap) {
  Author author(world_, random_, repertoire_, draft);
  for (const LocalId variable : gap.variables) author.offer(variable);
  for (const auto& [subject, variant] : gap.variants) author.offer_payload(subject, variant);
  return author;
}

std::optional<Verdict> Grower::put_in(const Draft& draft) {
  if (!install(draft, world_)) return Verdict{Verdict::Kind::Unmovable};
  if (!repertoire_.has_pools) return std::nullopt;
  // What runs on the heap depends on what the callees do.
  for (const Draft& other : drafts_) {
    if (other.id != draft.id && has_pool(world_.program.functions[other.id])) install(other, world_);
  }
  if (route_pools(world_.program)) return std::nullopt;
  return Verdict{Verdict::Kind::Refused, "escapes-pool"};
}

Verdict Grower::try_draft(const Draft& draft, uint32_t injections) {
  const std::optional<Verdict> refusal = put_in(draft);
  return refusal ? *refusal : try_program(world_, injections);
}

void Grower::settle() {
  if (!rejected_) return;
  put_in(*llvm::find_if(drafts_, [&](const Draft& draft) { return draft.id == rejected_->id; }));
  rejected_.reset();
}

Verdict Grower::grow(uint32_t injections) {
  settle();
  while (true) {
    Draft& chosen = drafts_[random_.percent(40) ? 0 : random_.below(drafts_.size())];
    Draft draft = chosen;
    std::vector<Gap> gaps = gaps_of(draft);
    // It takes several statements in one pool to carry memory out of it.
    if (llvm::any_of(gaps, [](const Gap& gap) { return gap.is_in_pool; }) && random_.percent(60))
      std::erase_if(gaps, [](const Gap& gap) { return !gap.is_in_pool; });
    // Late gaps have the most in scope.
    const uint32_t early = random_.below(gaps.size());
    const Gap& gap = gaps[std::max(early, random_.below(gaps.size()))];
    std::optional<Statement> statement = author_at(draft, gap).any_statement();
    if (!statement) continue;
    const bool is_return = statement->kind == Statement::Kind::Return;
    const bool is_at_end =
        gap.position == gap.sequence->size() || (*gap.sequence)[gap.position].kind == Statement::Kind::Return;
    if (is_return && !is_at_end) continue;
    if (is_return) gap.sequence->resize(gap.position);
    gap.sequence->insert(gap.sequence->begin() + gap.position, std::move(*statement));

    Verdict verdict = try_draft(draft, injections);
    if (verdict.kind == Verdict::Kind::Clean) {
      chosen = std::move(draft);
    } else {
      rejected_ = std::move(draft);
    }
    return verdict;
  }
}

Verdict Grower::shrink() {
  for (Draft& draft : drafts_) {
    if (rejected_ && draft.id == rejected_->id) draft = *std::exchange(rejected_, std::nullopt);
  }
  for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
    for (Draft& draft : drafts_) {
      for (size_t gap = gaps_of(draft).size(); gap-- != 0;) {
        Draft smaller = draft;
        const std::vector<Gap> gaps = gaps_of(smaller);
        if (gap >= gaps.size() || gaps[gap].position == gaps[gap].sequence->size()) continue;
        if ((*gaps[gap].sequence)[gaps[gap].position].kind == Statement::Kind::Return) continue;
        gaps[gap].sequence->erase(gaps[gap].sequence->begin() + gaps[gap].position);
        if (try_draft(smaller, kInjectionsWhileShrinking).kind != Verdict::Kind::Faulty) continue;
        draft = std::move(smaller);
        has_shrunk = true;
      }
      put_in(draft);
    }
  }
  return try_program(world_, kInjectionsWhileShrinking);
}

}  // namespace tenure::generate
