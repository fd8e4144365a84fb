#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <optional>

#include "lower/code.h"
#include "lower/last_use.h"
#include "lower/patterns.h"
#include "lower/scopes.h"

namespace tenure::lower {

/// The most that some code can do that matters to an operand evaluated before it.
enum class Effect : uint8_t {
  None,    ///< it is only named, by the instruction that takes it
  Reads,   ///< it reads places and may panic
  Writes,  ///< it may do anything
};

/// Lowers one function, closure or initialiser. The file that defines each group of methods is named above
/// it.
///
/// A `result` is a local that is absent so far. It is None where the value is unit or never comes.
class Builder {
 public:
  using Expr = sema::Expr;

  // builder.cpp
  Builder(Services& services, const sema::Body& source, const sema::Closure* closure, Template& code);
  void build();

  Emitter& out() { return out_; }
  const core::Type& core_type(Ty type) { return services_.program.types[type_id(type)]; }
  sema::TypeTable& types() { return services_.sema.types(); }
  Ty usize() { return services_.sema.types().usize(); }
  Ty boolean() { return services_.sema.types().boolean(); }
  LocalId temporary(Ty type, Span span) { return out_.add_local({.type = type_slot(type), .span = span}); }
  Operand literal(Uint128 bits, Ty type, Span span);
  /// A place that holds the bytes of `text`.
  Path text_place(std::string_view text, Span span);
  /// Adds an instruction that the tests before it keep from panicking, and gives its result.
  LocalId compute(Op op, Ty type, List<Operand> operands, Span span);
  LocalId length_of(const Path& slice, Span span);
  Path as_slice(const Path& array, Span span);
  /// Moves or copies what `rest` matches of an array, from `first` on, into an array of its own.
  LocalId take_elements(const Path& array, uint32_t first, const sema::Pattern& rest);

 private:
  struct KnownType {
    TypeId id;
    TypeSlot slot = TypeSlot::None;
  };

  /// A loop or a labelled block around the code being lowered.
  struct Breakable {
    const Expr* expr;
    LocalId result;
    Target* end;
    Target* next;
  };

  /// The `let` whose initialiser is being lowered, for the temporaries that last as long as its bindings.
  struct Extension {
    ScopeId scope = ScopeId::None;
    llvm::SmallPtrSet<const Expr*, 4> extended;
    bool keeps_memory = false;
  };

  TypeId type_id(Ty type);
  TypeSlot type_slot(Ty type);
  Ty instantiated(Ty type) { return services_.types.instantiate(type, identity_, env_); }
  bool shows_view(Ty type) { return services_.sema.shows_view(instantiated(type), env_); }
  uint32_t callee_slot(CalleeUse use);
  LocalId declare(const sema::Local& local);
  void add_binding(ScopeId scope, const sema::Local& local);
  bool is_assigned(const sema::Local& local);
  void declare_params();
  void bind_params();
  void write_exits(Span end);
  void emit(Op op, LocalId result, List<Operand> operands, Span span, uint32_t index = 0);
  PlaceId result_place(LocalId result) {
    return result == LocalId::None ? PlaceId::None : out_.place(result);
  }
  Diagnostic& error(std::string_view code, Span span, std::string message);

  /// Runs `write` in a scope of its own for the temporaries that it makes.
  template <typename Write>
  void with_temporaries(Span span, Write write) {
    const ScopeId outer = std::exchange(temporaries_, scopes_.open());
    write();
    scopes_.close(end_of(span));
    temporaries_ = outer;
  }
  /// Runs `write` with no `let` extending its temporaries, or with this one.
  template <typename Write>
  void with_extension(const Extension* extension, Write write) {
    const Extension* outer = std::exchange(extension_, extension);
    write();
    extension_ = outer;
  }
  static Span end_of(Span span) { return span.is_known() ? Span{span.end - 1, span.end} : span; }

  // places.cpp
  Path place(const Expr& expr, Effect later = Effect::None);
  Path changed_place(const Expr& expr);
  Path subslice(const sema::SubsliceExpr& expr, Effect later);
  LocalId index(const Expr& expr, Effect later);
  LocalId materialize(const Expr& expr);
  void evaluate_indices(const Expr& expr);
  std::optional<Path> take_held(const Expr& expr);
  void check_bounds(const Path& path, const Expr& expr);
  static bool is_found_by_code(const Expr& expr);
  Effect place_effect(const Expr& expr, int depth = 0);
  Effect value_effect(const Expr& expr, int depth = 0);

  // promotion.cpp
  Path viewed_place(const Expr& expr);
  bool is_promoted(const Expr& value);
  void extend_initializer();
  Path view_global(core::GlobalId global, const Expr& expr);
  Path view_associated_const(const sema::CallExpr& expr);

  // values.cpp
  void lower(const Expr& expr, LocalId result);
  void lower_kind(const Expr& expr, LocalId result);
  LocalId evaluate(const Expr& expr);
  void discard(const Expr& expr);
  Operand operand(const Expr& expr, Effect later = Effect::None);
  Operand take(const Path& path, Ty type, Span span);
  std::optional<Operand> constant_operand(const Expr& expr);
  bool is_fresh_const(const Expr& expr);
  bool is_made_at_each_use(const Expr& expr);
  void read_place(const Expr& expr, LocalId result);
  void view(const sema::ViewExpr& expr, LocalId result);
  void operate(const sema::OperatorExpr& expr, const Path& result);
  void cast(const sema::CastExpr& expr, LocalId result);
  void upcast(const sema::CastExpr& expr, LocalId result);
  void upcast_share(const sema::CastExpr& expr, LocalId result);
  void assign(const sema::AssignExpr& expr);
  void displace(const Path& target, const sema::AssignExpr& expr, Operand value);

  // calls.cpp
  using Operands = llvm::SmallVector<Operand, 4>;
  Operands arguments(List<sema::Argument> list, bool copies_lent = false, Effect last = Effect::None);
  Operand lend(const Expr& expr, Effect later, bool copies);
  void consume(Op op, LocalId result, List<Operand> operands, Span span, uint32_t index = 0);
  void make(const sema::MakeExpr& expr, LocalId result);
  void make_closure(const sema::ClosureExpr& expr, LocalId result);
  void call(const sema::CallExpr& expr, LocalId result);
  void call_intrinsic(const sema::CallExpr& expr, List<Operand> operands, LocalId result);

  // control.cpp
  void choose(const sema::IfExpr& expr, LocalId result);
  void loop(const sema::LoopExpr& expr, LocalId result);
  void leave(const Expr& expr, const Expr* value, LocalId result, Target& target);
  const Breakable& breakable(const Expr* expr);
  void truth(const Expr& expr, LocalId result);
  void require(const Expr& condition, bool expected, Target& otherwise);
  void require_logical(const sema::LogicalExpr& condition, bool expected, Target& otherwise);
  void require_match(const sema::MatchesExpr& condition, bool expected, Target& otherwise);

  // statements.cpp
  void block(const sema::BlockExpr& expr, LocalId result);
  void scoped_block(const sema::BlockExpr& expr, LocalId result);
  void statements(const sema::BlockExpr& expr, ScopeId scope);
  void statement(const sema::Stmt& statement, ScopeId scope, bool is_transparent);
  void defer(const Expr& body);
  void let(const sema::Stmt& statement, ScopeId scope, bool is_transparent);
  void initialize(const sema::Stmt& statement, Target& otherwise);
  static void find_extended(const Expr& value, llvm::SmallPtrSetImpl<const Expr*>& extended);
  Extension extension_of(const sema::Stmt& statement, ScopeId scope);

  // pools/blocks.cpp
  void pool(const sema::BlockExpr& expr, LocalId result);
  core::StatementId begin_pooled(Span span, bool is_pool = false,
                                 core::HeapReason reason = core::HeapReason::None);
  void rescue_bindings(const sema::Pattern& pattern);
  /// Runs `write`, whose code goes to the pool or to the heap as one.
  template <typename Write>
  void as_statement(Span span, Write write) {
    const core::StatementId outer = begin_pooled(span);
    write();
    out_.set_statement(outer);
  }

  // matches.cpp
  void match(const sema::MatchExpr& expr, LocalId result);
  void iterate(const sema::MatchExpr& expr, LocalId result);
  void lower_arm(const sema::MatchExpr& expr, const sema::MatchExpr::Arm& arm, const Path& subject,
                 List<Case> cases, LocalId result);
  void lower_guarded_arm(const sema::MatchExpr::Arm& arm, const Path& subject, Case& taken, LocalId result);
  Path scrutinee(const Expr& expr, bool may_end_temporaries);
  void add_cases(const sema::Pattern& pattern, bool has_guard, Cases& cases);
  void destructure(const sema::Pattern& pattern, const Path& subject, Target* otherwise);
  void bind_cases(const Path& subject, List<Case> cases);
  void bind(const sema::BindPattern& pattern, const Path& source);
  void declare_bindings(const sema::Pattern& pattern);
  void add_bindings(ScopeId scope, const sema::Pattern& pattern);
  void end_bindings(const sema::Pattern& pattern);

  Services& services_;
  const sema::Body& source_;
  const sema::Closure* closure_;
  const sema::Code& tree_;
  Template& code_;
  sema::Args identity_;
  const Env* env_;

  /// The identity instance, whose types decide what is copied and dropped.
  core::Function function_;
  core::Body& body_;
  Emitter out_;
  Scopes scopes_;
  LastUses last_uses_;

  llvm::DenseMap<Ty, KnownType> known_types_;
  llvm::DenseMap<std::pair<const sema::Item*, Ty>, uint32_t> known_callees_;
  llvm::DenseMap<const sema::Local*, LocalId> locals_;
  /// Bindings that move only once their guard has passed. Until then each stands for its source.
  llvm::DenseMap<const sema::Local*, Path> aliases_;
  /// Parts of a place that have been evaluated ahead of its being found.
  llvm::DenseMap<const Expr*, Path> held_;
  std::optional<llvm::SmallPtrSet<const sema::Local*, 8>> assigned_;

  Target exit_;
  llvm::SmallVector<Breakable, 4> breakables_;
  ScopeId temporaries_ = ScopeId::None;
  const Extension* extension_ = nullptr;
  Extension initializer_;
  /// How many loops are around, whose code may be run again.
  uint32_t repeat_depth_ = 0;
  uint32_t defer_depth_ = 0;
  /// An error has left the body incomplete.
  bool has_failed_ = false;
};

}  // namespace tenure::lower
