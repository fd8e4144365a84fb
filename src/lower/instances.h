#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <deque>
#include <map>
#include <tuple>
#include <variant>
#include <vector>

#include "lower/code.h"
#include "lower/pools/holdings.h"
#include "lower/shares.h"
#include "lower/shim.h"

namespace tenure::lower {

using core::FunctionId;

/// Who asks for a function.
struct Site {
  /// Null unless the types asked for may mention parameters.
  const Env* env = nullptr;
  FunctionId caller = FunctionId::None;
  Span span;

  /// Code for types without parameters is the same whoever asks for it.
  [[nodiscard]] Site narrowed_to(Ty types) const {
    return {types->has(sema::Type::HasParam) ? env : nullptr, caller, span};
  }
};

/// Makes the functions of a program, each once. Asking for one only declares it; `drain` fills them all in.
/// The file that defines each group of methods is named above it.
class Instances {
 public:
  Instances(sema::Sema& sema, core::Program& program, Diagnostics& diagnostics)
      : services_(sema, program, diagnostics), sema_(sema), program_(program), types_(services_.types) {}

  // roots.cpp: as in Lowering
  void add_root(const sema::Body& body);
  void add_entry(const sema::Function& main);
  FunctionId initializer_of(const sema::Callee& constant);
  bool complete_so_far();
  void finish();
  void use_stand_ins() { uses_stand_ins_ = true; }
  void replace_stand_ins();

 private:
  /// As a pool is left, its bindings get `bulk_release` in place of `drop`.
  enum class GlueKind : uint8_t { Drop, Release };

  /// What is left to do for a function that has been declared.
  struct FillSlots {
    const Template* code;
    Ty args;
  };
  struct WriteGlue {
    GlueKind kind;
  };
  struct WriteRescuer {};
  struct FindGlue {};
  struct WriteCrossing {
    enum class Kind : uint8_t { IsWhole, Visit, Refuse };
    Kind kind;
    TypeId type;
    /// Null for a visit.
    Ty args = nullptr;
  };
  struct AddTargets {
    enum class Kind : uint8_t { Method, Drop, Release, Upcast, Rescue, Visit };
    Kind kind;
    const sema::Item* method = nullptr;
    /// A tuple of the method's arguments, or the view or box that an upcast or a rescue gives.
    Ty types = nullptr;
  };
  struct ReplaceStandIn {
    const sema::Item* item;
    Ty args;
  };
  struct Job {
    std::variant<std::monostate, FillSlots, WriteGlue, WriteRescuer, FindGlue, WriteCrossing, AddTargets,
                 ReplaceStandIn>
        work;
    Site site;
  };

  struct Dyn {
    std::vector<Ty> members;
    llvm::DenseSet<Ty> known;
    std::vector<FunctionId> dispatchers;
  };

  struct PooledInstance {
    FunctionId function;
    core::Body* body;
    /// What is left to its pools on normal paths.
    std::vector<core::PlaceId> released;
  };

  /// What is called, its types, their bounds, and the modes that it is called in.
  using Key = std::tuple<const void*, Ty, const Env*, uint64_t>;
  /// Their addresses stand in a key for functions that no item or template declares.
  static constexpr char kUpcast = 0, kPointerCall = 0, kPlainDrop = 0, kConstParam = 0;

  // roots.cpp
  FunctionId root(const sema::Item& item, Ty args, const Env* env);
  void add_closure_root(const sema::Closure& closure);
  void drain();
  void complete_global(core::GlobalId global);
  const sema::Item* first_with_generics_of(const sema::Item& item);
  bool complete_reachable(FunctionId root);

  // instances.cpp
  static Key key(const void* what, Ty types, const Env* env, List<core::Param> params);
  template <typename Make>
  FunctionId once(const Key& key, Make make) {
    if (auto known = functions_.find(key); known != functions_.end()) return known->second;
    const FunctionId made = make();
    return functions_[key] = made;
  }
  FunctionId declare(core::FunctionKind kind, Symbol name, const Shape& shape, const Site& site);
  void schedule(FunctionId function, Job job);
  void complete(FunctionId function);
  Shape shape_of(List<sema::Param> params, Ty result, sema::Args args, const Env* env);
  FunctionId resolve(const sema::Item& item, Ty args, const Shape& shape, const Site& site);
  FunctionId resolve_anew(const sema::Item& item, Ty args, const Shape& shape, const Site& site);
  FunctionId instance(const sema::Item& item, const sema::Closure* closure, Ty args, const Shape& shape,
                      const Site& site);
  FunctionId written_instance(const sema::Item& item, const sema::Closure* closure, Ty args,
                              const Shape& shape, const Site& site);
  FunctionId instantiate(const sema::Item& item, const Template& code, Ty args, const Shape& shape,
                         const Site& site);
  FunctionId external(const sema::Function& item, Shape shape);
  FunctionId unknown(const sema::Item& item, const Shape& shape, const Site& site);
  bool is_within_limits(const sema::Item& item, Ty args, const Site& site);
  bool can_adopt(const Template& code, const Shape& shape) const;
  void fill_slots(FunctionId function, const FillSlots& job, const Env* env);
  FunctionId callee(const CalleeUse& use, sema::Args args, const Site& site);

  // stand_ins.cpp
  bool may_stand_in(const sema::Item& item, Ty args, const Site& site);
  FunctionId stand_in(const sema::Item& item, Ty args, const Shape& shape, const Site& site);
  void replace_stand_in(FunctionId function, const ReplaceStandIn& job, const Site& site);
  void replace_stand_ins_in_constants();

  // templates.cpp
  const Template& template_of(const sema::Item& item, const sema::Closure* closure);
  void report_const_cycle(Symbol name, Span span);
  const core::Contract* contract(const sema::Contract* contract);
  void add_contract(FunctionId function, const sema::Item& item);

  // shims.cpp
  FunctionId add_shim(Shim& shim, const Site& site);
  FunctionId adapt(FunctionId callee, const Shape& shape, const Site& site);
  FunctionId forward(const sema::Item& item, Ty args, const Shape& shape, const Site& site);
  FunctionId copy(const Shape& shape, const Site& site);
  FunctionId clone_fieldwise(const sema::Item& clone, Ty closure, const Shape& shape, const Site& site);
  FunctionId closure_pointer(Ty closure, const Shape& shape, const Site& site);
  FunctionId const_block(Ty closure, const Shape& shape, const Site& site);
  FunctionId const_view(const sema::Item& item, Ty args, const Shape& shape, const Site& site);
  FunctionId constant(Ty value, const Shape& shape, const Site& site);
  FunctionId intrinsic(const sema::Item& item, Ty args, const Shape& shape, const Site& site);
  FunctionId type_description(const sema::Item& item, Ty type, const Shape& shape, const Site& site);
  FunctionId convert_member(const AddTargets& job, Ty member, const Shape& shape, const Site& site);
  FunctionId drop_plainly(const Shape& shape, const Site& site);

  // glue.cpp
  FunctionId glue(TypeId type, GlueKind kind, const Site& site);
  FunctionId destructor(TypeId type, GlueKind kind, const Site& site);
  void find_glue(FunctionId function, List<core::PlaceId> dropped, const Site& site);
  void write_glue(FunctionId function, GlueKind kind, const Site& site);

  // crossing.cpp
  FunctionId crossing(const sema::Item& item, Ty args, const Shape& shape, const Site& site);
  FunctionId declare_crossing(const WriteCrossing& job, const Shape& shape, const Site& site);
  FunctionId visitor(TypeId type, const Shape& like, const Site& site);
  void finish_crossings();
  void write_crossing(FunctionId function, const WriteCrossing& job, const Site& site);
  void write_visit(Shim& shim, const Shape& shape, const Site& site);
  void refuse_crossing(FunctionId function, std::string message, std::string cure);

  // dispatch.cpp
  FunctionId dispatcher(Symbol name, const Shape& shape, AddTargets job, const Site& site);
  FunctionId pointer_dispatcher(Ty pointer, const Site& site);
  Shape pointer_shape(TypeId pointer) const;
  void add_member(Ty dyn, Ty member, const Site& site);
  void add_pointer_member(Ty pointer, FunctionId function, const Site& site);
  void add_targets(FunctionId function, const AddTargets& job, const Site& site);
  FunctionId target(const AddTargets& job, Ty member, const Shape& shape, const Site& site);

  // pools/instances.cpp
  void prepare_pools(FunctionId function, const Site& site);
  bool is_pool_aware(TypeId type);
  void check_released(const PooledInstance& instance, Holdings& holdings, llvm::DenseSet<uint32_t>& reported);
  void check_rescued(const PooledInstance& instance, Holdings& holdings, llvm::DenseSet<uint32_t>& reported);
  void finish_pools();

  // pools/rescue.cpp
  FunctionId rescuer(TypeId type, const Site& site);
  void write_rescuer(FunctionId function, const Site& site);

  Services services_;
  sema::Sema& sema_;
  core::Program& program_;
  TypeMap& types_;

  /// By the address of a function, a value or a closure. Null while it is being lowered.
  llvm::DenseMap<const void*, const Template*> templates_;
  std::deque<Template> template_store_;
  llvm::DenseMap<const sema::Contract*, const core::Contract*> contracts_;
  /// What each call comes to, and each instance of a template.
  llvm::DenseMap<Key, FunctionId> functions_;
  llvm::DenseMap<TypeId, Dyn> dyns_;
  llvm::DenseSet<std::pair<TypeId, FunctionId>> pointer_members_;

  llvm::DenseMap<TypeId, FunctionId> visitors_;
  /// They wait until each dyn has all its members, since most turn out to have nothing to do.
  std::vector<FunctionId> unwritten_crossings_;
  HandleSearch handles_{program_};

  llvm::DenseMap<TypeId, FunctionId> releases_;
  llvm::DenseMap<TypeId, FunctionId> rescuers_;
  std::deque<PooledInstance> pooled_;

  Store<FunctionId, Job> jobs_;
  /// The functions being completed. A constant in a type may have to be evaluated in the middle of one.
  std::vector<FunctionId> under_way_;
  /// A stack, so that an endless chain of instances reaches the limit before it has branched.
  std::vector<FunctionId> pending_;
  uint32_t completed_globals_ = 0;
  std::vector<const sema::Body*> roots_;
  /// The first type parameters with those names; and the first item with those names and those bounds on
  /// them.
  std::map<std::string, sema::Args> generics_by_names_;
  std::map<std::pair<std::string, std::vector<uintptr_t>>, const sema::Item*> generics_by_bounds_;
  FunctionId main_ = FunctionId::None;
  bool has_all_roots_ = false;
  bool is_over_limit_ = false;
  bool uses_stand_ins_ = false;
  std::vector<FunctionId> stand_ins_;
};

}  // namespace tenure::lower
