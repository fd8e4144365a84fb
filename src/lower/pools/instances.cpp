// What pools need of each instance, once the program is complete.

#include "lower/instances.h"

#include "base/text.h"
#include "lower/blame.h"
#include "lower/pools/pools.h"

namespace tenure::lower {
namespace {

using namespace core;

/// Whether it destroys one of a pool's own bindings, or a part of one, as the block is left.
bool is_release(const Body& body, const Instruction& instruction) {
  return instruction.op == Op::Drop && instruction.statement != StatementId::None &&
         body.pooled[instruction.statement].is_pool() &&
         !body.locals[body.places[body.operands_of(instruction)[0].place()].local].name.empty();
}

llvm::BitVector blocks_without_panic(const Body& body) {
  llvm::BitVector reached(body.blocks.size());
  llvm::SmallVector<BlockId, 32> pending{BlockId::Entry};
  while (!pending.empty()) {
    const BlockId block = pending.pop_back_val();
    if (reached.test(index_of(block))) continue;
    reached.set(index_of(block));
    llvm::append_range(pending, body.blocks[block].exit.targets);
  }
  return reached;
}

}  // namespace

/// Gives the instance a body of its own, in which the pool's bindings are released rather than dropped.
void Instances::prepare_pools(FunctionId id, const Site& site) {
  Body& body = program_.bodies.emplace_back(*program_.functions[id].body);
  program_.functions[id].body = &body;
  PooledInstance& instance = pooled_.emplace_back(PooledInstance{id, &body, {}});
  const llvm::BitVector is_normal = blocks_without_panic(body);
  for (const BlockId block : body.blocks.ids()) {
    for (Instruction& instruction : body.blocks[block].instructions) {
      if (!is_release(body, instruction)) continue;
      const PlaceId place = body.operands_of(instruction)[0].place();
      const TypeId type = program_.place_type(program_.functions[id], place);
      if (!program_.types[type].needs_glue) continue;
      // A binding that only a panic leaves to the pool needs no impl.
      if (is_normal.test(index_of(block))) instance.released.push_back(place);
      const FunctionId release = glue(type, GlueKind::Release, site);
      instruction.op = Op::Call;
      instruction.index = index_of(program_.functions[id].callees.add(release));

      ++body.callee_slot_count;
    }
  }
}

bool Instances::is_pool_aware(TypeId type) {
  const TypeMap::Origin origin = types_.origin(type);
  return sema_.implements(origin.type, sema_.library_item("ops::PoolAware").as<sema::Trait>(), origin.env);
}

void Instances::check_released(const PooledInstance& instance, Holdings& holdings,
                               llvm::DenseSet<uint32_t>& reported) {
  for (const PlaceId place : instance.released) {
    const Local& local = instance.body->locals[instance.body->places[place].local];
    holdings.for_each_owned(
        program_.place_type(program_.functions[instance.function], place), [&](TypeId held) {
          if (!program_.types[held].has_destructor) return;
          const auto& adt = types_.origin(held).type->item<sema::Adt>();
          if (adt.is_library || is_pool_aware(held) || !reported.insert(local.span.begin).second) return;
          Diagnostic& error =
              services_.diagnostics
                  .error("not-pool-aware", local.span,
                         concat("`", local.name, "` holds a `", adt.name, "`, which is not `PoolAware`"))
                  .here("it is still here when its pool is released")
                  .label(adt.span, "this type has a destructor")
                  .help(concat("write `impl PoolAware for ", adt.name,
                               " {}`, or `drop` it before the end of the block"));
          blame_request(program_, program_.functions[instance.function], error);
        });
  }
}

void Instances::check_rescued(const PooledInstance& instance, Holdings& holdings,
                              llvm::DenseSet<uint32_t>& reported) {
  const Body& body = *instance.body;
  for (const Block& block : body.blocks) {
    for (const Instruction& call : block.instructions) {
      if (call.statement == StatementId::None || body.pooled[call.statement].reason != HeapReason::Rescues)
        continue;
      const TypeId error = program_.place_type(program_.functions[instance.function], call.result);
      if (!holdings.holds_raw(error) || !reported.insert(call.span.begin).second) continue;
      Diagnostic& refusal =
          services_.diagnostics
              .error("escapes-pool", call.span, "this error cannot be carried out of its pool")
              .here("it holds a raw pointer or a `MaybeUninit`, so its memory cannot be moved to the heap")
              .help("match on the result, and return an error that is made in the `return` itself");
      blame_request(program_, program_.functions[instance.function], refusal);
    }
  }
}

void Instances::finish_pools() {
  // Where a function has errors, nothing is known of where its memory goes.
  auto has_errors = [](const Function& function) {
    return function.kind == FunctionKind::Unknown && !function.is_generic;
  };
  if (pooled_.empty() || llvm::any_of(program_.functions, has_errors)) return;
  Holdings holdings(program_);
  const CallEffects effects(program_, holdings);
  // An error that several instances have is reported once, and at the definition if that has it too.
  std::ranges::sort(pooled_, {}, [&](const PooledInstance& instance) {
    return std::pair(program_.functions[instance.function].requested_by != FunctionId::None,
                     instance.function);
  });
  llvm::DenseSet<uint32_t> reported;
  for (const PooledInstance& instance : pooled_) {
    check_released(instance, holdings, reported);
    check_rescued(instance, holdings, reported);
    const Function& function = program_.functions[instance.function];
    const Flows flows(program_, function, holdings, effects);
    const PooledFunction subject{program_, function, *instance.body, flows};
    route_statements(subject);
    check_escapes(subject, services_.diagnostics, reported);
    apply_routes(subject, holdings);
  }
}

}  // namespace tenure::lower
