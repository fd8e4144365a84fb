#pragma once

#include <llvm/ADT/SmallVector.h>

#include <functional>
#include <vector>

#include "lower/emitter.h"

namespace tenure::lower {

enum class ScopeId : uint32_t { None = kNoId };

/// Where a jump goes. It leaves the scopes from `first_left` up.
struct Target {
  ScopeId first_left;
  Label label;
};

/// What has to be done on the way out of the open scopes, by any route.
///
/// Exits are written when a scope closes, not when they are met. By then all is known about its locals, and
/// all the jumps to one target can share a chain, as all panics do. A drop means "whatever is present", so it
/// is always right for an exit to pass the drop of something that was made after it, or has gone before it.
class Scopes {
 public:
  /// Code that runs at an exit. It is written once for each chain.
  using Action = std::function<void()>;

  /// What the scopes need to know of a binding.
  struct Traits {
    /// It is assigned once, and that is where it is added.
    bool is_assigned_once = true;
    /// Its scope is run again, and it is to count as new then.
    bool is_bound_again = false;
    bool is_nodrop = false;
  };

  explicit Scopes(Emitter& out) : out_(out) {}

  ScopeId open();
  void close(Span end) { close(end, true); }
  /// Closes a scope whose values have just been taken by an instruction.
  void close_consumed() { close({}, false); }
  [[nodiscard]] ScopeId innermost() const { return static_cast<ScopeId>(scopes_.size() - 1); }

  /// Has a local, now present, destroyed with `scope`.
  void add(ScopeId scope, LocalId local, Traits traits);
  void add(ScopeId scope, LocalId local) { add(scope, local, {}); }
  /// Has a result that is being made destroyed if a later cleanup panics before it is handed over.
  void guard(LocalId result);
  void defer(Action action);
  void destroy(LocalId local, Span span);

  /// The `index` of a drop of this place on a normal path.
  uint32_t drop_index(const Path& path);

  [[nodiscard]] Target target() const { return {static_cast<ScopeId>(scopes_.size()), {}}; }
  void jump(Target& target, Span span);
  /// A block that makes the jump.
  BlockId edge_to(Target& target, Span span) { return out_.block_of(route(target, span)); }
  BlockId panic_block() { return panic_block_below(scopes_.size()); }
  /// Where a panic arrives once it has left every scope.
  [[nodiscard]] BlockId unwound() const { return unwound_; }

  /// Adds an instruction, with the panic edge that it needs.
  void emit(core::Instruction instruction);
  /// The same for one that earlier tests keep from panicking, so that no cleanup need allow for it.
  void emit_infallible(core::Instruction instruction);
  /// The same for one that takes all the values of the innermost scope, which it closes.
  void emit_consuming(const core::Instruction& instruction);
  /// Whether closing the innermost scope would write anything.
  [[nodiscard]] bool has_cleanups() const { return !scopes_.back().entries.empty(); }

  /// Runs `write`, whose code is run on only some paths, or more than once.
  template <typename Write>
  void conditionally(const Write& write) {
    ++branch_depth_;
    write();
    --branch_depth_;
  }

 private:
  enum class Kind : uint8_t { Local, Guard, Action };

  struct Entry {
    Kind kind;
    /// A local, or an index into `actions_`.
    uint32_t id;
    /// For a guard, `risky_cleanups_` when it was added.
    uint32_t risks = 0;
    /// Where a panic runs this entry and those beneath. It is written when the entry goes.
    BlockId on_panic = BlockId::None;
  };

  struct Jump {
    Target* target;
    Label label;
    /// How many of the scope's entries it has yet to run.
    uint32_t height;
    Span span;
  };

  struct Scope {
    core::StatementId statement;
    llvm::SmallVector<Entry, 2> entries;
    /// The indices of those that a panic runs.
    llvm::SmallVector<uint32_t, 2> unwinds;
    llvm::SmallVector<Jump, 0> jumps;
  };

  struct LocalState {
    Traits traits;
    ScopeId scope = ScopeId::None;
    uint32_t entry = 0;
    uint32_t branch_depth = 0;
    bool is_viewed = false;
    bool is_partly_moved = false;
    bool is_gone = false;
  };

  void close(Span end, bool runs_entries);
  void gather_jumps(llvm::SmallVectorImpl<Jump>& running);
  Label& route(Target& target, Span span);
  void push(ScopeId scope, Entry entry, bool unwinds);
  void run(const Entry& entry, Span span);

  BlockId panic_block_below(size_t scope_count);
  BlockId panic_block_at(size_t scope, size_t unwind_count);
  void write_panic_block(const Entry& entry, BlockId next);
  bool seal(size_t scope, size_t unwind_count);

  /// Whether the instruction can panic before it has taken its moved operands.
  [[nodiscard]] bool may_fault(const core::Instruction& instruction) const;
  void note_operands(const core::Instruction& instruction);
  void note_moves(const core::Instruction& instruction);
  void forget(LocalId local);
  LocalState& state(LocalId local);

  Emitter& out_;
  llvm::SmallVector<Scope, 16> scopes_;
  Store<LocalId, LocalState> locals_;
  std::vector<Action> actions_;
  BlockId unwound_ = BlockId::None;
  /// How many cleanups that may panic have been written on normal paths.
  uint32_t risky_cleanups_ = 0;
  uint32_t branch_depth_ = 0;
  /// Then an exit has a chain of its own, so that an error can name the exit.
  bool has_nodrop_ = false;
};

}  // namespace tenure::lower
