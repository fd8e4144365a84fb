#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <vector>

#include "ownership/last_uses.h"
#include "ownership/state.h"
#include "ownership/trace.h"

namespace tenure::ownership {

/// A place that an instruction has found.
struct Place {
  NameId written = NameId::None;
  core::TypeId type = core::TypeId::None;
  /// `names(p)`: the homes where it may lie, and the routes to it.
  NameList names;
  /// The views that it was reached through, from the last shared one on: a run of the frame's values.
  uint32_t first_guard = 0;
  uint32_t guard_count = 0;
  /// The last box, list, enum or view that it was found in, as written.
  NameId anchor = NameId::None;
  /// No access as written can conflict with it, as it lies behind a shared view or a raw pointer.
  bool is_detached = false;
  /// Finding it read a box, a buffer or a length.
  bool is_indirect = false;
  /// Finding it checked an index.
  bool is_indexed = false;
};

/// A value in flight within one instruction: a run of the frame's values, one for each slot of the type.
struct Value {
  core::TypeId type = core::TypeId::None;
  uint32_t first = 0;
};

/// How a place is accessed.
enum class Access : uint8_t {
  Read,
  Write,
  /// A write that throws the place's views away, so that the views made through them live on.
  Discard,
};

/// The abstract machine of one function: its state, and the actions of docs/views.md on it.
class Frame {
 public:
  /// With a trace it records the history of each view; without, only that there is a problem.
  Frame(const core::Program& program, Summaries& summaries, Trace* trace = nullptr);

  void reset(core::FunctionId function);
  /// Drops the values of the last instruction.
  void start(core::BlockId block, uint32_t position);
  /// Says what the following actions are for.
  void doing(Action action, Span span) { now = {action, span, now.block, now.position}; }

  // Places (places.cpp).
  Place find(core::PlaceId place);
  Place find(core::LocalId local, List<core::Step> steps = {});
  /// Requires that the views on the way to a place have not ended since it was found.
  void check_guards(const Place& place);
  /// Learns that the enum at a place holds the variant.
  void learn_variant(core::PlaceId id, const Place& place, uint32_t variant);

  // Accesses.
  void access(const Place& place, Access how);
  /// Reads `p.#`, and nothing that the place holds.
  void read_shell(Place place);
  /// Ends the views that conflict with an access to a place as written.
  void end_conflicts(NameId written, Access how);
  /// Adds to the summary, if the name is a home of the caller's.
  void record(NameId name, Claim claim);
  /// Reports a view that has ended, and otherwise records its use.
  void follow(LoansId view);
  /// Requires that the views in a slot last for ever.
  void share(LoansId view);

  // Contents.
  Value new_value(core::TypeId type);
  LoansId& slot_of(Value value, uint32_t slot) { return values_[value.first + slot].loans; }
  /// The same views in a value of another type: slot for slot if the two are alike, and otherwise by kind.
  Value convert(Value value, core::TypeId type);
  Value load(const Place& place);
  /// Discards the place and clears it, then adds the value.
  void store(const Place& place, Value value);
  void clear(const Place& place);
  void add(const Place& place, Value value);

  /// These take one slot of a value of `type` that lies at any of the homes among `names`.
  LoansId held(List<NameId> names, core::TypeId type, uint32_t slot);
  void add(List<NameId> names, core::TypeId type, uint32_t slot, LoansId loans);
  /// Does nothing unless there is one home, and that is exact.
  void clear(List<NameId> names, core::TypeId type, uint32_t slot);
  [[nodiscard]] State join(State a, State b);

  // Problems and their history.
  void report(Problem problem);
  /// Adds the mark of the current event to a new view of `place`.
  LoansId mark_made(LoansId view, NameId place);
  /// What a view holds once the current event has hit `loan`, with an access to `place`.
  LoansId ended(LoansId view, NameId loan, NameId place);
  /// The same for a slot, which is an error if it is pinned.
  LoansId end_slot(Key key, LoansId view, NameId loan, NameId place);
  /// The first Made mark of a view whose place overlaps the loan, or else its first of all, if it has any.
  [[nodiscard]] NameId making(LoansId view, NameId loan) const;

  [[nodiscard]] List<Slot> slots_of(core::TypeId type) const { return shapes[type].slots; }
  [[nodiscard]] bool has_claim(NameId name, Claim claim) const {
    return index_of(name) < claims_.size() && (claims_[name] >> index_of(claim) & 1) != 0;
  }
  /// The names that have some claim.
  [[nodiscard]] List<NameId> claimed() const { return claimed_; }

  const core::Program& program;
  Summaries& summaries;
  const Shapes& shapes;
  Trace* const trace;
  const core::Function* function = nullptr;

  Names names;
  Loans loans;
  States states;
  State state = State::Empty;
  Event now;
  bool has_problem = false;
  /// The outcome depended on which view types are equal, so instances with other types cannot share it.
  bool is_type_dependent = false;

 private:
  struct Carried {
    LoansId loans;
    ViewKind kind;
  };

  void take_step(Place& place, core::Step step);
  void follow_step(Place& place);
  LoansId without_idle_routes(LoansId view);
  Key variant_key(core::LocalId local, List<core::Step> steps, NameId written, uint32_t variant);
  void require_variant(const Place& place, core::LocalId local, List<core::Step> steps, uint32_t variant);

  LoansId after_access(LoansId view, Key key, NameId written, Access how);
  void rewrite_all(NameId root, uint32_t flags, States::Rewrite change);
  void delete_routes(NameId home);
  LoansId without_routes(LoansId view, NameId place);

  [[nodiscard]] bool are_alike(core::TypeId a, core::TypeId b) const;
  [[nodiscard]] NameId exact_home(List<NameId> names, core::TypeId type) const;
  [[nodiscard]] Key key_of(const Name& home, uint32_t slot) const;
  void for_each_key(List<NameId> names, core::TypeId type, uint32_t slot,
                    llvm::function_ref<void(Key)> visit);
  void for_each_of_kind(core::TypeId type, ViewKind kind, llvm::function_ref<void(uint32_t)> visit);
  LoansId on_entry(Key key);
  LoansId get(Key key);
  void set(Key key, LoansId view);

  std::vector<Carried> values_;
  std::optional<LastUses> last_uses_;
  /// A bit for each Claim.
  Store<NameId, uint8_t> claims_;
  std::vector<NameId> claimed_;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, uint32_t> spellings_;
};

}  // namespace tenure::ownership
