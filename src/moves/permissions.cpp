#include "moves/permissions.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "core/access.h"
#include "core/describe.h"

namespace tenure::moves {

using namespace core;

namespace {

/// The step of a place that takes a permission away, with the type that it starts from.
struct Barrier {
  size_t position;
  Step step;
  const Type* base;
};

template <typename Blocks>
std::optional<Barrier> last_barrier(const Subject& subject, PlaceId place, Blocks blocks) {
  std::optional<Barrier> barrier;
  TypeId type = subject.function.types[subject.body.locals[subject.body.places[place].local].type];
  for (const auto [position, step] : llvm::enumerate(subject.body.steps_of(place))) {
    const Type& base = subject.program.types[type];
    if (blocks(step, base)) barrier = {position, step, &base};
    type = subject.program.step_type(type, step);
  }
  return barrier;
}

bool is_frozen(const Step& step, const Type& base) {
  return step.kind == StepKind::Inner && base.kind == TypeKind::Box && base.box_kind != BoxKind::Unique;
}

/// What a move leaves of an array is dropped one element at a time.
void check_array_length(const Subject& subject, PlaceId place, Span span, Errors& errors) {
  constexpr uint64_t kLongestSplitArray = 4096;
  auto is_too_long = [](const Step& /*step*/, const Type& base) {
    return base.kind == TypeKind::Array && base.needs_drop && base.length > kLongestSplitArray;
  };
  if (subject.stage == Stage::Placed || !last_barrier(subject, place, is_too_long)) return;
  errors
      .add("limit", span,
           concat("an element cannot be moved out of an array of more than ", kLongestSplitArray))
      .help("take it with `mem::replace`, or use `into_iter()`");
}

class Refusal {
 public:
  Refusal(const Subject& subject, PlaceId place, Span span, Errors& errors)
      : subject_(subject),
        place_(place),
        span_(span),
        errors_(errors),
        root_id_(subject.body.places[place].local),
        root_(subject.body.locals[root_id_]),
        name_(quote_place(subject.program, subject.function, place)) {}

  void not_owned() {
    const auto barrier = last_barrier(subject_, place_, [](const Step& step, const Type& base) {
      return step.kind > StepKind::Inner || base.kind == TypeKind::Buffer || is_frozen(step, base);
    });
    if (!barrier) return move_from_parameter();
    if (barrier->step.kind == StepKind::Target) {
      const Type& pointer = *barrier->base;
      cannot_move(pointer.kind == TypeKind::Raw ? "which is behind a raw pointer"
                                                : "which is only viewed here")
          .help(pointer.kind == TypeKind::Raw ? "copy it out with the pointer's `read()`"
                : pointer.is_exclusive        ? kTakeCure
                                              : kCopyCure);
    } else if (is_frozen(barrier->step, *barrier->base)) {
      cannot_move("which other handles may share").help(kCopyCure);
    } else {
      cannot_move("which would leave a hole among the elements")
          .help("view it with `&`, `clone()` it, or take it out with `remove`, `swap_remove` or `mem::take`");
    }
  }

  void inside_destructor(TypeId whole) {
    const std::string type = describe_type(subject_.program, whole);
    if (subject_.program.types[whole].is_guard) {
      cannot_move(concat("which a `", type, "` only gives access to")).help(kTakeCure);
      return;
    }
    errors_
        .add("move-from-drop", span_,
             concat("cannot move ", name_, " out of `", type, "`, which has its own `drop`"))
        .here("that `drop` will need the whole value")
        .help(kTakeCure);
  }

  void not_writable() {
    const auto barrier = last_barrier(subject_, place_, [](const Step& step, const Type& base) {
      return (step.kind == StepKind::Target && !base.is_exclusive) || is_frozen(step, base);
    });
    if (!barrier) return change_in_parameter();
    const std::string holder = quote_place(subject_.program, subject_.function, root_id_,
                                           subject_.body.steps_of(place_).take_front(barrier->position));
    if (const Global* global = viewed_global()) {
      errors_.add("not-mutable", span_, concat("cannot change the global `", global->name, "`"))
          .here("changed here")
          .label(global->span, "a global is read-only")
          .help("keep it in a share, such as `Locked` or `Atomic`");
    } else if (barrier->base->box_kind == BoxKind::Peek) {
      errors_.add("not-mutable", span_, "cannot change a value through a read guard")
          .here("other readers may be looking at it")
          .help("take the lock with `write()`");
    } else if (barrier->step.kind == StepKind::Inner) {
      cannot_change("which is frozen")
          .here("other handles may be reading it")
          .help("to change a shared value, keep it in a `Shared` or a `Locked`");
    } else if (barrier->base->kind == TypeKind::Raw) {
      cannot_change("through a `*const` pointer").help("use a `*mut` pointer");
    } else {
      cannot_change("through a shared view")
          .here(holder.starts_with('`') && holder != name_ ? concat(holder, " only allows reading")
                                                           : "this can only be read")
          .help(
              "changing needs an exclusive view: loop over or match on `&mut` of the place, or use "
              "`iter_mut()` or `get_mut()`; or else a share such as `Locked`");
    }
  }

  void immutable_binding() {
    const bool is_whole = name_ == concat("`", root_.name, "`");
    suggest_mut(
        cannot_change(is_whole ? "which is not `mut`" : concat("since `", root_.name, "` is not `mut`")),
        subject_.body, root_id_);
  }

 private:
  static constexpr const char* kCopyCure = "view it with `&`, or make a copy with `clone()`";
  static constexpr const char* kTakeCure =
      "leave another value in its place with `mem::take`, `mem::replace` or `Option::take`, or `clone()` it";

  Diagnostic& refuse(std::string_view code, std::string_view verb, std::string_view why) {
    return errors_.add(code, span_,
                       concat("cannot ", verb, " ", name_, why.starts_with("through") ? " " : ", ", why));
  }
  Diagnostic& cannot_move(std::string_view why) {
    return refuse("move-from-lent", "move", why).here("moved here");
  }
  Diagnostic& cannot_change(std::string_view why) {
    return refuse("not-mutable", "change", why).here("changed here");
  }

  [[nodiscard]] bool is_capture() const {
    return subject_.program.types[subject_.function.types[root_.type]].is_closure;
  }
  [[nodiscard]] bool is_optional() const {
    const Symbol type = subject_.program.types[subject_.program.place_type(subject_.function, place_)].name;
    return type == "Option" || type == "Result";
  }
  [[nodiscard]] Span before_root() const { return {root_.span.begin, root_.span.begin}; }

  /// The global that the place lies in, if any.
  [[nodiscard]] const Global* viewed_global() const {
    if (!root_.name.empty()) return nullptr;
    for (const Block& block : subject_.body.blocks) {
      for (const Instruction& view : block.instructions) {
        if (view.op == Op::ViewGlobal && subject_.body.places[view.result].local == root_id_) {
          return &subject_.program.globals[GlobalId{view.index}];
        }
      }
    }
    return nullptr;
  }

  void move_from_parameter() {
    if (is_capture()) {
      cannot_move("which the closure needs for its next call").help(kCopyCure);
      return;
    }
    Diagnostic& error = cannot_move("which the caller still owns");
    if (mode_of(subject_.function, root_id_) == Mode::Inout) {
      error.label(root_.span, "an `inout` parameter goes back to the caller whole").help(kTakeCure);
    } else if (root_.name.empty()) {
      error.help(kCopyCure);
    } else {
      error.label(root_.span, "this parameter is only lent")
          .help(concat("declare it `sink ", root_.name, "` to take it over, view it with `",
                       is_optional() ? ".as_ref()" : "&", "`, or make a copy with `clone()`"))
          .fix(before_root(), "sink ");
    }
  }

  void change_in_parameter() {
    if (is_capture()) {
      cannot_change("which a `Fn` closure may only read")
          .help("ask for a `FnMut` where the closure is passed");
      return;
    }
    Diagnostic& error = cannot_change("which is lent read-only");
    if (root_.name.empty()) return;
    const bool is_generic =
        subject_.type_of(place_).kind == TypeKind::Opaque && subject_.body.steps_of(place_).empty();
    error.label(root_.span, "a parameter is read-only unless it is `inout` or `sink`")
        .help(concat("declare it `inout ", root_.name, "` to change the caller's value",
                     is_generic
                         ? concat(", or `sink ", root_.name, "`, as is usual for a closure or an iterator")
                         : ""))
        .fix(before_root(), "inout ");
  }

  const Subject& subject_;
  PlaceId place_;
  Span span_;
  Errors& errors_;
  LocalId root_id_;
  const Local& root_;
  std::string name_;
};

}  // namespace

Diagnostic& Errors::add(std::string_view code, Span span, std::string message) {
  auto& codes = seen_[span.begin];
  if (llvm::is_contained(codes, code)) return repeated_ = {.labels = {{span, {}}}};
  codes.push_back(code);
  return diagnostics_.error(code, span, std::move(message));
}

void check_movable(const Subject& subject, PlaceId place, Span span, Errors& errors) {
  const Access access = access_of(subject.program, subject.function, place);
  if (access.is_movable()) return check_array_length(subject, place, span, errors);
  Refusal refusal(subject, place, span, errors);
  access.is_owned ? refusal.inside_destructor(access.inside_destructor) : refusal.not_owned();
}

void check_changeable(const Subject& subject, PlaceId place, Span span, Errors& errors) {
  const Access access = access_of(subject.program, subject.function, place);
  if (!access.is_writable) return Refusal(subject, place, span, errors).not_writable();
  if (subject.stage == Stage::Lowered && !access.is_behind_pointer &&
      !subject.body.locals[subject.body.places[place].local].is_mutable) {
    Refusal(subject, place, span, errors).immutable_binding();
  }
}

void suggest_mut(Diagnostic& error, const Body& body, LocalId id) {
  const Local& local = body.locals[id];
  const bool is_param = index_of(id) <= body.param_count;
  error.label(local.span, "declared here")
      .help(
          concat("declare it `mut ", local.name, "`",
                 is_param ? " to change this function's copy, or `inout` to change the caller's value" : ""))
      .fix({local.span.begin, local.span.begin}, "mut ");
}

}  // namespace tenure::moves
