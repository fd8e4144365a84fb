#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <utility>
#include <vector>

#include "ownership/summary.h"

namespace tenure::ownership {

/// The first names are the function's locals, in order.
enum class NameId : uint32_t { None = kNoId };
using NameList = llvm::SmallVector<NameId, 4>;

struct Name {
  Part part;
  /// For an Entry or Beyond root, the root that it is reached from.
  NameId parent = NameId::None;
  NameId root = NameId::None;
  /// Itself, or for an open name the part before the `…`.
  NameId closed = NameId::None;
  /// None for an open name, and for one that is no value.
  core::TypeId type = core::TypeId::None;
  /// The innermost value at or around it whose slots are its own, and the number of that value's first slot.
  core::TypeId region = core::TypeId::None;
  uint32_t first_slot = 0;

  uint32_t depth = 0;
  uint32_t fields = 0;
  /// How many views it goes through, after its root.
  uint32_t throughs = 0;
  /// How many views lie between a parameter and its root.
  uint8_t views_deep = 0;
  /// It belongs to the caller.
  bool is_outside = false;
  /// It stands for one place, whose slots are its own.
  bool is_exact = true;
  bool has_element = false;
  /// Its slots can only be found in `region`, by their kind.
  bool is_inside = false;
  /// Extending it makes it open.
  bool is_saturated = false;
  /// The views in this root start with Beyond roots.
  bool ends_chain = false;

  [[nodiscard]] bool is_mark() const { return part.kind == PartKind::Ended || part.kind == PartKind::Made; }
  [[nodiscard]] bool is_route() const { return throughs != 0; }
  [[nodiscard]] bool is_home() const { return !is_route() && !is_mark(); }
  [[nodiscard]] bool is_entry() const {
    return part.kind == PartKind::Entry || part.kind == PartKind::Beyond;
  }
};

Part part_of(core::Step step, const core::Type& base);
/// Of a part from Field to Through. An Element step has no index.
core::Step step_of(Part part);

/// The names of one function: a trie of places that knows their types and numbers their slots.
class Names {
 public:
  /// A name is cut after this many fields and payloads.
  static constexpr uint32_t kMostFields = 8;
  /// Views behind this many others are told apart only by their kind.
  static constexpr uint32_t kMostViewsDeep = 5;
  static constexpr uint32_t kSlotBits = 28;

  Names(const core::Program& program, const Shapes& shapes) : program_(program), shapes_(shapes) {}

  /// Forgets all names, and makes those of the function's locals.
  void reset(const core::Function& function);

  const Name& operator[](NameId name) const { return names_[name]; }
  [[nodiscard]] uint32_t size() const { return names_.size(); }
  [[nodiscard]] static NameId local(core::LocalId local) { return static_cast<NameId>(local); }
  [[nodiscard]] bool is_local(NameId root) const { return index_of(root) < local_count_; }
  [[nodiscard]] bool is_parameter(NameId root) const { return index_of(root) - 1 < param_count_; }

  /// A root that is no place of the program: Raw, or the mark with that number.
  NameId special(PartKind kind, uint32_t number = 0);
  /// Extends a place as written.
  NameId child(NameId parent, Part part);
  /// Extends any other name, and cuts it where it would grow too long. A mark stays as it is.
  NameId extend(NameId parent, Part part);
  /// What a slot of a parameter or of an outside root points to on entry.
  NameId entry(NameId root, uint32_t slot);
  /// The root that a numbered slot lies in.
  [[nodiscard]] NameId owner_of(uint32_t slot_number) const;

  /// Whether the closed part of `inner` is `outer` or lies in it.
  [[nodiscard]] bool is_within(NameId inner, NameId outer) const;
  [[nodiscard]] bool overlap(NameId a, NameId b) const { return is_within(a, b) || is_within(b, a); }
  /// Whether `loan` goes through a view that is stored inside `place`.
  [[nodiscard]] bool is_route_within(NameId loan, NameId place) const {
    return names_[loan].throughs > names_[place].throughs && is_within(loan, place);
  }

  /// The name as a summary has it.
  PathId path_of(NameId name, Paths& paths) const;

 private:
  template <typename Make>
  NameId intern(NameId parent, Part part, Make make);
  NameId add_root(Name root);
  NameId add_step(NameId parent, Part part);
  void locate(Name& name, const Name& parent, core::Step step) const;
  [[nodiscard]] bool accepts(const Name& parent, Part part) const;
  [[nodiscard]] bool repeats_type(const Name& name) const;

  const core::Program& program_;
  const Shapes& shapes_;
  Store<NameId, Name> names_;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, NameId> index_;
  /// The roots that have slots, in the order of their slots.
  std::vector<NameId> slot_owners_;
  uint32_t slot_count_ = 0;
  uint32_t local_count_ = 0;
  uint32_t param_count_ = 0;
};

}  // namespace tenure::ownership
