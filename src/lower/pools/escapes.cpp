// The escape check: memory of a pool may go only to locals that are declared in it.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "core/flow.h"
#include "lower/blame.h"
#include "lower/pools/pools.h"

namespace tenure::lower {

using namespace core;

namespace {

/// The innermost pool whose memory a local may hold. The pools at one point of a function nest, so a depth
/// names it.
struct Pooled {
  uint8_t depth = 0;
  Span made_at;
};
using State = llvm::SmallDenseMap<LocalId, Pooled, 4>;

bool raise(State& state, LocalId local, Pooled pooled) {
  if (pooled.depth <= state.lookup(local).depth) return false;
  state[local] = pooled;
  return true;
}

/// The locals whose memory could get out of a pool by any order of the instructions. Following only these
/// keeps the states small.
llvm::BitVector find_suspects(const PooledFunction& subject) {
  const Body& body = subject.body;
  Store<LocalId, std::vector<LocalId>> feeders(body.locals.size());
  std::vector<LocalId> pending;
  subject.for_each_flow([&](const Instruction&, const Flow& flow) {
    for (const LocalId source : flow.sources) {
      bool is_suspect = flow.shares_memory;
      for (const LocalId sink : flow.sinks) {
        feeders[sink].push_back(source);
        is_suspect |= body.locals[sink].pool_depth < body.locals[source].pool_depth;
      }
      if (is_suspect) pending.push_back(source);
    }
  });
  llvm::BitVector suspects(body.locals.size());
  while (!pending.empty()) {
    const LocalId local = pending.back();
    pending.pop_back();
    if (!suspects.test(index_of(local))) llvm::append_range(pending, feeders[local]);
    suspects.set(index_of(local));
  }
  return suspects;
}

class EscapeCheck {
 public:
  EscapeCheck(const PooledFunction& subject, Diagnostics& diagnostics, llvm::DenseSet<uint32_t>& reported)
      : subject_(subject),
        body_(subject.body),
        suspects_(find_suspects(subject)),
        diagnostics_(diagnostics),
        reported_(reported) {}

  void run() {
    if (suspects_.none()) return;
    const BlockOrder order(body_);
    auto join = [](State& into, const State& from) {
      bool has_grown = false;
      for (const auto& [local, pooled] : from) has_grown |= raise(into, local, pooled);
      return has_grown;
    };
    // States only grow, so what escapes on the way to the fixed point escapes at it.
    solve_forward(
        order, State(),
        [&](BlockId id, State state, auto flow_to) {
          const Block& block = body_.blocks[id];
          for (const auto [i, instruction] : llvm::enumerate(block.instructions)) {
            apply(instruction, subject_.flows.at(id, i), state);
            if (instruction.on_panic != BlockId::None) flow_to(instruction.on_panic, state);
          }
          if (block.exit.on_panic != BlockId::None) flow_to(block.exit.on_panic, state);
          for (const BlockId target : block.exit.targets) flow_to(target, state);
        },
        join);
  }

 private:
  void apply(const Instruction& instruction, const Flow& flow, State& state) {
    const uint8_t depth = subject_.depth(instruction);
    if (instruction.op == Op::PoolClose) return forget_from(depth, state);
    if (depth == 0) return;
    LocalId source = LocalId::None;
    Pooled given;
    for (const LocalId local : flow.sources) {
      if (state.lookup(local).depth > given.depth) given = state[source = local];
    }
    if (instruction.op == Op::Call &&
        subject_.body.pooled[instruction.statement].reason == HeapReason::Rescues)
      given = {};
    const bool is_kept_outside = flow.shares_memory || llvm::any_of(flow.sinks, [&](LocalId sink) {
                                   return body_.locals[sink].pool_depth < given.depth;
                                 });
    if (given.depth != 0 && is_kept_outside)
      report(instruction, source, std::exchange(given, {}), flow.shares_memory);
    if (flow.makes && subject_.runs_in_pool(instruction, flow)) given = {depth, instruction.span};

    // A fault leaves the moved operands where they are.
    for (const Operand& operand : body_.operands_of(instruction)) {
      if (operand.kind == OperandKind::Move && instruction.on_panic == BlockId::None)
        forget_whole(operand.place(), state);
    }
    if (instruction.result != PlaceId::None && instruction.on_panic == BlockId::None)
      forget_whole(instruction.result, state);
    for (const LocalId sink : flow.sinks) {
      if (suspects_.test(index_of(sink))) raise(state, sink, given);
    }
  }

  void forget_whole(PlaceId place, State& state) const {
    if (body_.steps_of(place).empty()) state.erase(body_.places[place].local);
  }

  void forget_from(uint8_t depth, State& state) const {
    State kept;
    for (const auto& [local, pooled] : state) {
      if (body_.locals[local].pool_depth < depth) kept[local] = pooled;
    }
    state = std::move(kept);
  }

  void report(const Instruction& instruction, LocalId source, Pooled pooled, bool is_shared) {
    const PooledStatement& statement = body_.pooled[instruction.statement];
    const Local& local = body_.locals[source];
    const bool is_drop = destroys(body_, instruction);
    const Span span = is_drop ? local.span : statement.span;
    if (!reported_.insert(span.begin).second) return;
    const std::string name = local.name.empty() ? "this value" : concat("`", local.name, "`");
    const char* place = is_shared ? "a share or a thread" : "a place outside the pool";
    Diagnostic& error =
        diagnostics_.error("escapes-pool", span, concat("memory of ", name, " may outlive its pool"));
    if (is_drop) {
      error.here(concat("its destructor can store it in ", place)).help("make it before the `pool` block");
    } else {
      error.here(concat("this can put it in ", place))
          .help("lend it, or `clone` it in this very statement, which runs on the ordinary heap");
    }
    if (pooled.made_at != span) error.label(pooled.made_at, "it may get memory from the pool here");
    blame_request(subject_.program, subject_.function, error);
  }

  const PooledFunction& subject_;
  const Body& body_;
  llvm::BitVector suspects_;
  Diagnostics& diagnostics_;
  llvm::DenseSet<uint32_t>& reported_;
};

}  // namespace

void check_escapes(const PooledFunction& subject, Diagnostics& diagnostics,
                   llvm::DenseSet<uint32_t>& reported) {
  EscapeCheck(subject, diagnostics, reported).run();
}

}  // namespace tenure::lower
