#pragma once

#include <llvm/ADT/SmallPtrSet.h>

#include <functional>
#include <optional>
#include <vector>

#include "sema/check/builder.h"
#include "sema/check/obligations.h"
#include "sema/check/text_building.h"
#include "sema/names/type_resolver.h"

namespace tenure::sema {

/// A `Box`, an `Rc` or an `Arc`.
inline bool is_pointer_like(Ty type) {
  const Builtin builtin = builtin_of(type);
  return builtin == Builtin::Box || builtin == Builtin::Rc || builtin == Builtin::Arc;
}

/// Infers the types of a function or a constant. Null if it has errors.
const Body* check_body(Context& context, const Item& item);

/// Turns the syntax of one body into a typed tree. Each group of members below has its own file.
///
/// A `hint` is the type that the context would like, or null. It guides literals, closures and conversions,
/// but only `coerce` and `lend` insist on a type.
class Checker {
 public:
  Checker(Context& context, const Item& owner);
  const Body* run();
  /// Gives the types in the mentions from `first` on what is known of them, even after errors.
  void resolve_mentions(size_t first);

 private:
  using Syntax = const ast::Expr;

  // body.cpp: parameters, scopes, and the steps of inference.
  Ty reveal_own_opaques(Ty type, llvm::SmallVectorImpl<Ty>& hidden);
  Code::Param declare_param(const ast::Pattern& pattern, Mode mode, Ty type);
  Code::Param declare_as_view(const ast::Pattern& written, Ty type, llvm::SmallVectorImpl<Stmt>& prologue);
  void rebox_self(Local& self, Ty written, llvm::SmallVectorImpl<Stmt>& prologue);
  void declare(Local* local);
  void forget_locals(size_t keep);

  TypeResolver resolver() { return {context_, owner_, *module_, &inference_}; }
  Ty resolve_type(const ast::Type& syntax) { return written_type(resolver().resolve(syntax), syntax.span); }
  Ty written_type(Ty type, Span span);
  Ty normalize(Ty type, Span span);
  void require(const Trait& trait, Args args, Span span);
  void require_bounds(const Item& item, Args args, Span span);
  bool may_implement(Ty type, const Trait& trait);
  bool is_copy(Ty type);
  /// Also true of a type that is too little known to tell, as the elements of a list yet to be filled are.
  bool may_be_copy(Ty type);
  /// The shallow type, after doing what can be done to learn it.
  Ty settled(Ty type);
  /// As `settled`, but an unknown type is an error.
  Ty known(Ty type, Span span);
  /// Stands for what `resume` gives once `awaited` is known, or once nothing more can be learnt.
  Expr* defer(Ty awaited, Ty type, Span span, std::function<Expr*()> resume);
  void resume_deferred(bool forces);
  void require_unsafe(Span span, std::string_view what);
  Diagnostic& error(std::string_view code, Span span, std::string message);
  std::string quoted(Ty type);

  // finish.cpp
  bool finish();
  void apply_defaults();
  void report_unknown_type(Ty type);
  void check_values();
  void analyse_closures();

  // expressions.cpp
  Expr* check(Syntax& syntax, Ty hint);
  Expr* check_as(Syntax& syntax, Ty type) { return coerce(check(syntax, type), type); }
  Expr* dispatch(Syntax& syntax, Ty hint);
  Expr* check_literal(const ast::LiteralExpr& syntax, Ty hint, bool is_negated = false);
  Expr* check_element(Syntax& syntax, Ty hint);
  Expr* check_tuple(const ast::TupleExpr& syntax, Ty hint);
  Expr* check_array(const ast::ArrayExpr& syntax, Ty hint);
  Expr* check_repeat(const ast::RepeatExpr& syntax, Ty hint);
  Expr* check_range(const ast::RangeExpr& syntax, Ty hint);
  Expr* check_struct(const ast::StructExpr& syntax, Ty hint);
  Expr* complete_from_base(Expr* made, Syntax& base, const Variant& variant, List<uint32_t> missing);
  Ty element_hint(Ty hint);

  // paths.cpp
  struct Named {
    /// A Function, a Value or a Variant; null after an error.
    const Item* item = nullptr;
    Args args;
  };
  Expr* check_path(const ast::Path& path, Ty hint);
  Local* find_local(const ast::Path& path);
  Named resolve_value(const ast::Path& path);
  void report_unknown_value(ast::Name name);
  Named resolve_on_type(Ty type, const ast::Segment& segment);
  Named with_own_arguments(const Item& item, Args inherited, const ast::Segment& segment);
  /// For a struct expression or pattern.
  Named resolve_variant(const ast::Path& path);
  /// Null unless the item is a `static` of an `extern` block.
  Expr* use_foreign_variable(const Item& item, Span span);
  Expr* use_named(const Named& named, Ty hint, Span span);
  Expr* use_value(const Value& value, Args args, Span span);
  Ty type_of_variant(const Named& variant) {
    return types_.of_item(TypeKind::Adt, *variant.item->parent, variant.args);
  }
  Ty field_type(const Named& variant, uint32_t field, Span span);
  bool is_visible(const Variant& variant, const ast::FieldDecl& field);
  std::optional<uint32_t> expect_field(const Variant& variant, ast::Name name);

  // places.cpp
  Ty deref_type(Ty type, Span span);
  llvm::SmallVector<Ty, 4> deref_steps(Ty type, Span span);
  /// What is left when all views are read through.
  Ty target_of(Ty type);
  Expr* deref(Expr* base, size_t times = 1);
  Expr* peel_views(Expr* expr);
  Expr* whole_slice(Expr* array);
  Expr* view_of(Expr* place, bool is_exclusive);
  void make_mutable(Expr* place);
  bool is_owned(const Expr* place);
  bool is_writable(const Expr* place);
  /// Lent or Inout for a bare parameter that stands for the caller's place, else Sink.
  static Mode param_mode(const Expr* expr);
  Expr* check_view(const ast::ViewExpr& syntax, Ty hint);
  void report_starred_param(const Local& param, std::string_view what, Span span);
  Expr* check_deref(const ast::UnaryExpr& syntax);
  Expr* check_field(const ast::FieldExpr& syntax);
  Expr* check_index(const ast::IndexExpr& syntax);
  Expr* check_subslice(Expr* base, const ast::RangeExpr& range, Span span);
  Expr* check_assign(const ast::AssignExpr& syntax);
  Expr* check_assigned_place(Syntax& syntax);

  // destructuring.cpp
  bool is_destructuring(Syntax& target);
  const ast::Pattern* pattern_for(Syntax& target, llvm::SmallVectorImpl<Syntax*>& places);
  Expr* check_destructuring(const ast::AssignExpr& syntax);

  // coerce.cpp
  Expr* as_value(Expr* expr);
  Expr* coerce(Expr* expr, Ty type);
  /// Null if it does not fit.
  Expr* try_coerce(Expr* expr, Ty type, bool may_view_temporary = false);
  Expr* try_coerce_to_view(Expr* expr, Ty view, bool may_view_temporary);
  Expr* as_address(Expr* expr, Ty raw);
  Expr* try_coerce_to_raw(Expr* expr, Ty raw);
  Expr* try_coerce_to_pointer(Expr* expr, Ty pointer);
  std::optional<CastKind> try_unsize(Ty from, Ty to, Span span);
  /// Reads through `place` until it has the type.
  Expr* try_reach(Expr* place, Ty type, bool is_exclusive);

  /// The branches of an `if` or a `match`, the elements of an array, or the values of `break`s.
  struct Merge {
    Ty hint = nullptr;
    Ty type = nullptr;
    llvm::SmallVector<Expr**, 4> slots;
  };
  void merge(Merge& merged, Expr*& slot);
  Ty merged_type(const Merge& merged) { return merged.type == nullptr ? types_.never() : merged.type; }

  // mismatches.cpp
  Expr* mismatch(Expr* expr, Ty expected);
  Expr* refuse_assigned(const Expr& place, Expr* value);
  Expr* blame(Expr* expr, Ty& expected);
  bool report_not_member(Ty target, Ty expected, Span span);
  bool advise_on_missing_value(Diagnostic& diagnostic, const Expr& blamed, Ty expected);
  bool advise_on_view(Diagnostic& diagnostic, Expr& blamed, Ty expected);
  bool advise_on_conversion(Diagnostic& diagnostic, const Expr& blamed, Ty expected);
  void advise_on_wrapping(Diagnostic& diagnostic, Ty found, Ty expected);

  // operators.cpp
  Expr* check_unary(const ast::UnaryExpr& syntax, Ty hint);
  Expr* apply_unary(const ast::UnaryExpr& syntax, Expr* operand);
  Expr* check_binary(const ast::BinaryExpr& syntax);
  Expr* apply_binary(ast::BinaryOp op, Expr* left, Expr* right, Span span, bool is_assignment);
  Expr* apply_scalar(ast::BinaryOp op, Expr* left, Expr* right, Span span, bool is_assignment);
  Expr* apply_overloaded(ast::BinaryOp op, Expr* left, Expr* right, Span span, bool is_assignment);
  bool is_scalar(Ty type);
  bool narrow_number(Ty type, NumberSet numbers, Span span);
  Expr* check_cast(const ast::CastExpr& syntax);
  Expr* apply_cast(Expr* operand, Ty type, Span span);

  // calls.cpp
  /// An argument that is yet to be checked, or one that has been.
  struct Given {
    Syntax* syntax = nullptr;
    Expr* checked = nullptr;
  };
  using Givens = llvm::SmallVector<Given, 6>;
  static Givens givens(List<Syntax*> arguments, Expr* receiver = nullptr);
  Expr* check_call(const ast::CallExpr& syntax, Ty hint);
  Expr* call_named(const Named& callee, List<Given> arguments, Ty hint, Span span, bool has_receiver = false);
  Expr* call_value(Expr* callee, List<Given> arguments, Span span);
  Expr* call_trait(const Trait& trait, std::string_view method, List<Expr*> arguments, Span span);
  void refuse_destructor(const Named& callee, Span span);
  Signature signature_of(const Named& callee, Span span);
  Expr* abandon_call(List<Given> arguments, Span span);
  Expr* check_assert(const ast::CallExpr& syntax);

  // arguments.cpp
  llvm::SmallVector<Argument, 6> check_arguments(const Signature& signature, List<Given> arguments, Ty hint,
                                                 bool has_receiver);
  Ty hint_through(Ty param, Ty result, Ty hint);
  bool needs_signature(const Given& argument, Ty type);
  void prepare_parameter(Param param, Syntax& argument);
  bool is_replaced(Param place, Param value, const Given& given);
  Expr* check_replacement(Expr* place, Ty variable, Syntax& syntax);
  bool is_passed_as_view(const Expr* argument, Param param);
  bool is_passed_as_target(const Expr* argument, Ty type);
  Argument pass(Expr* argument, Param param, Ty wanted);
  Expr* lend(Expr* argument, Ty type, Mode mode);
  bool is_changed_by_bound(Ty variable);
  bool meets_bounds(Ty variable, Ty type);
  Expr* change_as_unknown(Expr* place, Ty variable);
  Expr* lend_to_unknown(Expr* place, Ty variable);

  // methods.cpp
  struct Member {
    const Item* item = nullptr;
    /// Another that fits as well.
    const Item* rival = nullptr;
  };
  Expr* check_method_call(const ast::MethodCallExpr& syntax, Ty hint);
  /// How to get from the expression before the dot to the method's `self`.
  struct Receiver {
    enum class Then : uint8_t { Nothing, View, ViewExclusively, Slice };
    Member member;
    size_t derefs;
    Then then = Then::Nothing;
  };
  /// `previous` is what was dereferenced to reach `type`, if anything.
  std::optional<Receiver> find_method(Ty type, ast::Name name, bool from_any_trait, Ty previous = nullptr);
  Member find_member(Ty type, Symbol name, bool is_method, bool from_any_trait);
  const Item* find_inherent(Ty type, Symbol name, bool is_method);
  Named instantiate_member(const Member& member, Ty self, const ast::Segment& segment);
  void note_miss(List<Ty> types, ast::Name name, bool follows_dot);
  bool report_unmet_impl(Ty type, ast::Name name);
  void report_no_member(Ty type, ast::Name name, bool is_method);

  // closures.cpp
  std::optional<Callable> expected_callable(Ty hint, Span span);
  Code::Param declare_closure_param(const ast::Param& param, Param passed,
                                    llvm::SmallVectorImpl<Stmt>& conversions);
  Expr* check_closure(const ast::ClosureExpr& syntax, Ty hint);
  Expr* function_as_value(const Named& function, Ty hint, Span span);
  Expr* adapt_callable(Expr* callable, Param param);
  /// A closure of that signature whose body is `call` of its parameters.
  Expr* check_const_block(const ast::BlockExpr& syntax, Ty hint);
  Expr* wrap_call(const Callable& signature, bool is_move, Span span,
                  llvm::function_ref<Expr*(List<Given>)> call);
  Expr* finish_closure(Closure& closure);

  // control.cpp
  struct Breakable {
    Symbol label;
    Expr* node;
    /// Null for `while` and `for`, whose `break` takes no value.
    Merge* values;
    bool is_left = false;
  };
  Expr* check_block(const ast::BlockExpr& syntax, Ty hint);
  Stmt check_statement(const ast::Stmt& syntax);
  Stmt check_let(const ast::LetStmt& syntax);
  Expr* check_if(const ast::IfExpr& syntax, Ty hint);
  Expr* check_match(const ast::MatchExpr& syntax, Ty hint);
  void require_exhaustive(MatchExpr& match);
  Expr* check_return(const ast::ReturnExpr& syntax);
  Expr* check_try(const ast::TryExpr& syntax);
  Ty result_for_try(Ty type, Span operand, Span span);
  Expr* convert_cause(Expr* cause, Ty type);
  bool may_leave(Span span, std::string_view how);

  // loops.cpp
  Expr* check_loop(const ast::LoopExpr& syntax, Ty hint);
  Expr* check_while(const ast::WhileExpr& syntax);
  Expr* check_for(const ast::ForExpr& syntax);
  Expr* check_counting_for(const ast::ForExpr& syntax, Expr* low, Expr* high, bool is_inclusive);
  Expr* iterated(Expr* operand);
  Expr* with_operand(Local* local, Expr* operand, Expr* loop);
  Expr* check_loop_body(const ast::BlockExpr& body, Symbol label, Expr* loop);
  Breakable* find_breakable(ast::Name label, Span span);
  Expr* check_break(const ast::BreakExpr& syntax);
  Expr* check_continue(const ast::ContinueExpr& syntax);

  // patterns.cpp
  /// What a name in a pattern binds.
  enum class Binds : uint8_t { Owner, CopyOrView, SharedView, ExclusiveView };
  struct Subject {
    Ty type;
    Binds binds = Binds::Owner;
    bool is_writable = true;

    [[nodiscard]] Subject part(Ty part_type) const { return {part_type, binds, is_writable}; }
  };
  struct Bindings {
    llvm::SmallVector<Local*, 4> locals;
    /// What the first choice of an or-pattern has bound.
    llvm::SmallVector<Local*, 4> reusable;
  };
  Subject check_scrutinee(Syntax& syntax, Expr*& scrutinee);
  Subject subject_of(Expr*& scrutinee);
  Expr* check_matches(Syntax& operand, const ast::Pattern& pattern, bool is_let, Span span);
  /// Brings its bindings into scope.
  Pattern* declare_pattern(const ast::Pattern& syntax, Subject subject);
  Pattern* check_pattern(const ast::Pattern& syntax, Subject subject, Bindings& bindings);
  const ast::NamePattern* as_binding(const ast::Pattern& syntax);
  void refuse_bare_variant(const ast::NamePattern& syntax, Ty type);
  Pattern* check_binding(const ast::NamePattern& syntax, Subject subject, Bindings& bindings);
  Pattern* check_choices(const ast::OrPattern& syntax, Subject subject, Bindings& bindings);
  Pattern* check_shape(const ast::Pattern& syntax, Subject subject, Bindings& bindings);
  Pattern* check_tuple_pattern(const ast::TuplePattern& syntax, Subject subject, Bindings& bindings);
  Pattern* check_struct_pattern(const ast::StructPattern& syntax, Subject subject, Bindings& bindings);
  Pattern* check_slice_pattern(const ast::SlicePattern& syntax, Subject subject, Bindings& bindings);
  bool expect_pattern_type(Ty subject, Ty pattern, Span span);
  void require_irrefutable(const Pattern* pattern, std::string_view where);

  // value_patterns.cpp
  Pattern* check_value_pattern(Syntax& syntax, Ty type);
  Pattern* check_range_pattern(const ast::RangePattern& syntax, Ty type);
  Pattern* pattern_of(const Expr* value, Ty type, Span span);
  std::optional<Callee> constant_of(const Expr* value);
  Expr* spell(const Evaluated& value, Ty type, Span span);
  const LiteralExpr* scalar_of(const Expr* value, Span span);

  // format.cpp
  Expr* check_format(const ast::FormatExpr& syntax);
  void warn_of_holes(Syntax& syntax);
  Expr* check_spec(const ast::FormatSpec& spec, Span span);
  Expr* concatenate(Expr* left, Expr* right, Span span);
  Expr* note_append(CallExpr& call);

  Context& context_;
  TypeTable& types_;
  const Item& owner_;
  const Module* module_;
  const Env* env_;
  Inference inference_;
  Solver solver_;
  Obligations obligations_;
  Builder build_;
  TextBuilding texts_;
  Body* body_;
  size_t error_count_ = 0;

  /// The function or closure being checked.
  struct Frame {
    Code* code = nullptr;
    llvm::SmallVector<Breakable, 4> breakables;
    bool is_in_defer = false;
  };
  Frame frame_;
  bool is_in_unsafe_ = false;
  /// Whether control cannot reach the point being checked.
  bool diverges_ = false;
  Span outermost_loop_;

  llvm::DenseMap<Symbol, Local*> locals_;
  llvm::SmallVector<std::pair<Symbol, Local*>, 32> shadowed_;
  /// Bindings that copy from a place, on which `*` is allowed as if they viewed it.
  llvm::SmallPtrSet<const Local*, 4> copied_bindings_;

  struct Deferred {
    Ty awaited;
    std::function<void()> resume;
  };
  std::vector<Deferred> deferred_;
  struct Number {
    LiteralExpr* literal;
    bool is_negated;
  };
  llvm::SmallVector<Number, 16> numbers_;
  /// Checks that need the final types.
  std::vector<std::function<void()>> final_checks_;
  /// Closures, and calls of them, in the order in which they were finished.
  std::vector<Expr*> closure_events_;
  /// Closures that become function pointers, and so may capture nothing.
  llvm::SmallVector<std::pair<const Closure*, Span>, 1> pointed_closures_;
};

}  // namespace tenure::sema
