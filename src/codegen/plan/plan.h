#pragma once

#include <vector>

#include "codegen/codegen.h"
#include "codegen/plan/shapes.h"
#include "core/layout.h"

namespace tenure::codegen {

// Core's names are this layer's vocabulary.
using namespace core;

/// What a body does with one of its locals.
struct LocalUse {
  /// How many instructions assign it whole, counting no further than 2. A parameter starts with one.
  uint8_t definitions = 0;
  /// A part of it is assigned, it is lent for changing, or it is only sometimes present.
  bool is_changed = false;
  /// Its address may outlive an instruction.
  bool is_viewed = false;
  /// It or a part of it is moved, and whoever takes that may change it where it lies.
  bool is_moved = false;
  /// It is a `Copy` parameter that the function only reads, so the caller's own value may stand for it.
  bool is_only_read = false;

  /// Then its one definition comes before each use, so it needs no storage of its own.
  [[nodiscard]] bool is_constant() const { return definitions <= 1 && !is_changed && !is_viewed; }
};

/// What is decided about a function before any code is made. It covers only blocks that control can reach.
struct FunctionPlan {
  bool may_panic = false;
  bool may_return = false;
  /// Its body stands in place of each call, and it has no code of its own.
  bool is_inlined = false;
  /// It is recursive glue, which must move to a fresh stack when this one runs low.
  bool guards_stack = false;
  /// Something outside its unit refers to it.
  bool is_shared = false;
  /// It is light enough for LLVM to inline, so each unit that calls it has its own copy.
  bool is_copied = false;
  /// How deep the functions inlined into it nest.
  uint8_t depth = 0;
  /// About how many LLVM instructions it takes, with what is inlined.
  uint32_t cost = 0;
  /// The unit that has its code, if any does.
  uint32_t unit = kNoId;
  /// Tells it from the other functions of its name.
  uint32_t label = 0;
  /// Its index in `blamed`, if it is the user's.
  uint32_t blame_index = kNoId;
  Store<LocalId, LocalUse> locals;
  /// The subjects of its `if_present` exits, which need flags.
  std::vector<PlaceId> flagged;
  /// The functions with code of their own that it calls, also from what is inlined.
  std::vector<FunctionId> calls;
};

/// Everything that the threads which make code share. They only read it.
struct Plan {
  Plan(const Program& program, const Sources& sources, const Options& options);

  [[nodiscard]] const Layout& layout(TypeId type) const { return layouts.of(type); }
  /// Instances that would come to the same machine code have the same twin, which alone has a plan.
  [[nodiscard]] FunctionId twin(FunctionId function) const { return twins[function]; }
  [[nodiscard]] const FunctionPlan& of(FunctionId function) const { return functions[twins[function]]; }
  [[nodiscard]] bool is_release() const { return options.profile == Profile::Release; }
  [[nodiscard]] bool uses_own_allocator() const {
    return options.allocator == Allocator::Tenure && options.sanitizer == Sanitizer::None;
  }
  [[nodiscard]] bool traces_panics() const { return !is_release() || options.debug_info; }
  /// Whether a debugger is told of the function. Then it is neither inlined nor shared.
  [[nodiscard]] bool is_debugged(const Function& function) const {
    return options.debug_info && !function.is_library && function.span.is_known();
  }
  /// Whether values of the type go about as their parts, rather than by address.
  [[nodiscard]] bool in_registers(TypeId type) const;
  /// Whether pointers of this type follow C's conventions.
  [[nodiscard]] bool is_c_pointer(TypeId fn_pointer) const;
  /// Whether a function is one that can run, unlike those that only serve to check generic code.
  [[nodiscard]] bool is_runnable(FunctionId function) const;

  const Program& program;
  const Options& options;
  mutable Layouts layouts;
  Store<TypeId, Shape> shapes;
  Store<FunctionId, FunctionId> twins;
  Store<FunctionId, FunctionPlan> functions;
  /// For each twin, how many instructions call it, counting no further than 2.
  Store<FunctionId, uint8_t> call_sites;
  /// For each FnPointer, what its members have in common, which decides how calls through it are made.
  llvm::DenseMap<TypeId, FunctionPlan> pointers;
  /// What is entered other than by a call: the entry, initialisers, and what C or a pointer may call.
  std::vector<FunctionId> roots;
  /// For each unit, its shared functions. It also defines whatever else of its own they call.
  std::vector<std::vector<FunctionId>> units;
  /// They tell a type from all others, and a global from those of its name.
  Store<TypeId, uint32_t> type_labels;
  Store<GlobalId, uint32_t> global_labels;
  /// The user's functions, which a panic's place may name, and between them Nones.
  std::vector<FunctionId> blamed;
  /// Whether memory may be freed by a thread that did not allocate it.
  bool has_threads = false;
  bool has_pools = false;
  /// Whether memory may be changed through a raw pointer, by the program or by C.
  bool has_raw_access = false;
  /// A function with a local that no stack could hold.
  FunctionId oversized = FunctionId::None;
};

/// Surveys one function, given the plans of its callees.
FunctionPlan plan_function(Plan& plan, FunctionId function);

/// Gives the functions in `order`, the types and the globals the numbers by which code refers to them.
void assign_labels(Plan& plan, List<FunctionId> order, const Sources& sources);

/// Shares out the functions in `order`, which has callees first, among units that are compiled side by side.
void partition(Plan& plan, List<FunctionId> order);

}  // namespace tenure::codegen
