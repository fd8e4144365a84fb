#include "ownership/messages.h"

#include "base/text.h"

namespace tenure::ownership {
namespace {

using core::FunctionId;

constexpr std::string_view kTemporary = "a temporary value";

/// Why a view ended, in the function where that happened.
struct Ending {
  const History* history = nullptr;
  const Mark* mark = nullptr;

  [[nodiscard]] const Event& event() const { return mark->event; }
  [[nodiscard]] bool is_passed_on() const {
    return event().callee != FunctionId::None && event().path == PathId::Ended;
  }
  /// The view pointed into a local of that function.
  [[nodiscard]] bool is_of_local() const {
    if (mark->loan == NameId::None) return false;
    const Name& loan = history->frame().names[mark->loan];
    return !loan.is_outside && !loan.is_route();
  }
  [[nodiscard]] bool is_scope_end() const {
    const Action action = event().action;
    return (action == Action::Drop && event().callee == FunctionId::None) || action == Action::End ||
           action == Action::Return;
  }
  /// The binding, if `#[nll_drop]` destroyed it ahead of its block's end.
  [[nodiscard]] const core::Local* dropped_early() const {
    if (!is_of_local() || event().action == Action::Move || event().place == NameId::None ||
        history->function().body == nullptr)
      return nullptr;
    const core::Local& local =
        history->function()
            .body->locals[static_cast<core::LocalId>(history->frame().names[event().place].root)];
    return local.drops_early && (is_scope_end() || event().action == Action::Drop) ? &local : nullptr;
  }
  [[nodiscard]] std::string place() const {
    return history->quote(event().place, is_of_local() ? kTemporary : "its target");
  }
};

/// Whether the view that the event makes goes straight into a closure.
bool is_captured(const core::Program& program, const core::Function& function, const Event& made) {
  const core::Body& body = *function.body;
  const auto rest = List<core::Instruction>(body.blocks[made.block].instructions).drop_front(made.position);
  const auto* user = llvm::find_if(rest, [](const core::Instruction& it) { return it.op != core::Op::View; });
  return user != rest.end() && user->op == core::Op::Make &&
         program.types[program.place_type(function, user->result)].is_closure;
}

class Wording {
 public:
  Wording(const Problem& problem, const History& history, Histories& histories)
      : problem_(problem),
        history_(history),
        histories_(histories),
        ending_{&history, history.ending(problem.loans)} {}

  std::optional<Message> word() && {
    switch (problem_.kind) {
      case ProblemKind::Followed: used_after_end(); break;
      case ProblemKind::Stored: is_result_of_local() ? escaped("returns") : used_after_end(); break;
      case ProblemKind::Returned: ending_.is_of_local() ? escaped("returns") : used_after_end(); break;
      case ProblemKind::LeftBehind:
        if (!ending_.is_of_local()) return std::nullopt;
        escaped(concat("leaves in ", history_.quote(problem_.loan, "its argument")));
        break;
      case ProblemKind::Pinned: pinned(); break;
      case ProblemKind::UnknownVariant: unknown_variant(); break;
      case ProblemKind::Overlap: overlap(); break;
      case ProblemKind::Shared: shared(); break;
      case ProblemKind::RawEscapes: raw_escapes(); break;
      case ProblemKind::BrokenContract: broken_contract(); break;
    }
    return std::move(message_);
  }

 private:
  Diagnostic& error(std::string_view code, Span span, std::string text) {
    return message_.diagnostic = {Severity::Error,
                                  code,
                                  std::move(text),
                                  {{span.is_known() ? span : history_.function().span, {}}}};
  }

  [[nodiscard]] bool keeps_in_result() const {
    const NameId place = problem_.event.place;
    return place != NameId::None && history_.frame().names[place].root == Names::local(core::LocalId::Result);
  }
  [[nodiscard]] bool is_result_of_local() const {
    return keeps_in_result() && ending_.is_of_local() && ending_.is_scope_end();
  }

  /// Follows a view that came back ended from a call to where that happened.
  [[nodiscard]] Ending origin() const {
    constexpr int kDeepest = 64;
    Ending ending = ending_;
    for (int depth = 0; depth < kDeepest && ending.is_passed_on(); ++depth) {
      const History& callee = histories_[ending.event().callee];
      if (callee.passed_on() == nullptr) break;
      ending = {&callee, callee.passed_on()};
    }
    return ending;
  }

  /// What an event does to its place, as in "`text` is moved".
  [[nodiscard]] std::string deed(const Event& event) const {
    const bool is_in_callee = event.callee != FunctionId::None;
    const std::string by = is_in_callee ? concat(" by ", histories_.quote(event.callee)) : "";
    if (is_in_callee) return concat(event.claim == Claim::Read ? "read" : "changed", by);
    switch (event.action) {
      case Action::Read: return "read";
      case Action::Move: return "moved";
      case Action::Assign: return "assigned";
      case Action::View: return "viewed";
      case Action::ViewExclusively: return "viewed exclusively";
      case Action::Drop:
      case Action::End:
      case Action::Return: return "dropped";
      case Action::Change:
      case Action::Call: break;
    }
    return "changed";
  }

  void label_making(const Ending& ending) {
    if (ending.mark->made == NameId::None) return;
    const Event& made = ending.history->mark(ending.mark->made).event;
    if (!ending.history->function().is_library || ending.history == &history_) {
      message_.cause = made.span;
      if (made.span != message_.diagnostic.labels.front().span) {
        const std::string place = ending.history->quote(made.place, "");
        message_.diagnostic.label(made.span,
                                  concat("the view", place.empty() ? "" : " of ", place, " is made here"));
      }
    }
    if (is_surprising(made, ending)) histories_.label_callees(made, message_.diagnostic);
  }

  /// That a call's result views an argument needs telling only if a contract or a dispatch is the reason, or
  /// if the call is not in the user's sight.
  [[nodiscard]] bool is_surprising(const Event& made, const Ending& ending) const {
    if (made.callee == FunctionId::None) return false;
    const core::Function& callee = history_.frame().program.functions[made.callee];
    return callee.params.size() > 1 || !callee.contracts.empty() ||
           callee.kind == core::FunctionKind::Dispatch || ending.history->function().is_library;
  }

  void label_ending(const Ending& ending) {
    if (!ending.history->function().is_library || ending.history == &history_) {
      std::string_view when = ending.dropped_early() != nullptr ? " at its last use, by `#[nll_drop]`" : "";
      if (ending.history->is_unwinding(ending.event())) when = " after a panic";
      message_.diagnostic.label(ending.event().span, concat(ending.place(), " is ", deed(ending.event()),
                                                            " here", when, ", which ends the view"));
    }
    histories_.label_callees(ending.event(), message_.diagnostic);
  }

  [[nodiscard]] std::string use() const {
    const Event& event = problem_.event;
    const std::string_view when = history_.is_unwinding(event) ? ", after a panic" : "";
    if (problem_.kind == ProblemKind::Returned) return "the view is returned here";
    if (problem_.kind == ProblemKind::Stored)
      return concat(keeps_in_result() ? "the view is returned here" : "the view is stored here", when);
    if (event.callee == FunctionId::None)
      return concat(history_.quote(event.place, "the view"), " is used here", when);
    return concat(histories_.quote(event.callee), " uses the view here", when);
  }

  /// Whether the event is in the making of a struct, a tuple or an array.
  [[nodiscard]] bool makes_value(const Event& event) const {
    const core::Body* body = history_.function().body;
    if (body == nullptr) return false;
    const auto& instructions = body->blocks[event.block].instructions;
    return event.position < instructions.size() && instructions[event.position].op == core::Op::Make;
  }

  void used_after_end() {
    const Ending ending = origin();
    const bool is_same_call = !ending_.is_passed_on() &&
                              problem_.event.is_same_instruction(ending_.event()) &&
                              ending_.event().action != Action::Assign &&
                              ending_.event().action != Action::Drop && !makes_value(problem_.event);
    if (is_same_call) {
      error("overlap", problem_.event.span,
            concat(ending.place(), " is ", deed(ending.event()), " while the same call needs a view of it"))
          .help(
              "a call cannot change what it is also given a view of: pass a copy made with `.clone()`, or an "
              "index");
    } else if (ending.history->function().is_library) {
      const std::string where =
          ending_.is_passed_on() ? histories_.quote(ending_.event().callee) : "the library";
      error("view-ended", problem_.event.span,
            concat("a view is kept within ", where, " until after it has ended"))
          .help(
              "what is only lent until the next call cannot be kept: use each item at once, or keep a copy "
              "of it");
    } else {
      error("view-ended", problem_.event.span,
            concat("a view is used after ", ending.place(), " was ", deed(ending.event())))
          .help(cure(ending));
    }
    message_.diagnostic.here(use());
    message_.cause = ending_.event().span;
    label_making(ending);
    if (ending_.is_passed_on()) {
      message_.diagnostic.label(
          ending_.event().span,
          concat("the view has ended when ", histories_.quote(ending_.event().callee), " hands it back"));
    }
    if (!ending.is_passed_on()) label_ending(ending);
    if (problem_.event.action == Action::Drop) histories_.label_callees(problem_.event, message_.diagnostic);
  }

  [[nodiscard]] std::string cure(const Ending& ending) const {
    const std::string place = ending.place();
    const Event& event = ending.event();
    if (const core::Local* local = ending.dropped_early()) {
      return concat("a view does not keep its owner: put `#[lexical_drop]` on the `let` of `", local->name,
                    "` to keep it to the end of its block");
    }
    if (problem_.kind == ProblemKind::Stored && event.span == problem_.event.span) {
      return "a new value cannot view the one that it replaces: give it an owned copy, or a variable of its "
             "own";
    }
    if (ending.is_scope_end()) {
      if (place == kTemporary)
        return "give the value a name with `let`, so that it lasts as long as the view";
      if (problem_.event.action == Action::Drop)
        return concat("declare ", place, " before the value that views it, so that it is dropped after that");
      return concat("declare ", place,
                    " where it outlives the view, or keep an owned copy instead of a view");
    }
    if (event.action == Action::Move)
      return concat("finish with the view before moving ", place, ", or move a `.clone()` of it");
    const bool is_read = event.callee == FunctionId::None
                             ? event.action == Action::Read || event.action == Action::View
                             : event.claim == Claim::Read;
    if (is_read)
      return concat("an exclusive view is the only way to its target: finish with it first, or read ", place,
                    " through it");
    return "finish with the view before the change, make it again afterwards, or keep a copy with `.clone()`";
  }

  [[nodiscard]] std::string escape_cure(const Event* made) const {
    const core::Function& function = history_.function();
    if (made != nullptr && made->callee == FunctionId::None && made->place != NameId::None) {
      if (is_captured(history_.frame().program, function, *made))
        return "write `move` before the closure, so that it owns what it captures";
      const NameId root = history_.frame().names[made->place].root;
      if (history_.frame().names.is_parameter(root) &&
          history_.frame().program.types[function.params[index_of(root) - 1].type].is_copy)
        return "a parameter of a `Copy` type is a copy: declare it as a view, `&T`, to return one";
    }
    return "hand over an owned value instead of a view, or let the caller own the value and lend it";
  }

  void escaped(std::string_view how) {
    const Event* made =
        ending_.mark->made == NameId::None ? nullptr : &history_.mark(ending_.mark->made).event;
    const std::string place = ending_.place();
    error("view-escapes", made != nullptr ? made->span : problem_.event.span,
          concat("the function ", how, " a view of ", place, ", which it owns"))
        .here("this view outlives the function")
        .help(escape_cure(made));
    label_making(ending_);
    label_ending(ending_);
    if (problem_.kind == ProblemKind::Stored) label_if_new(problem_.event.span, "it is returned here");
  }

  void label_if_new(Span span, std::string text) {
    if (llvm::none_of(message_.diagnostic.labels, [&](const Label& label) { return label.span == span; })) {
      message_.diagnostic.label(span, std::move(text));
    }
  }

  void pinned() {
    const std::string what = concat(ending_.place(), " is ", deed(ending_.event()));
    error("view-ended", ending_.event().span, concat(what, " while a thread uses it"))
        .here(concat(what, " here"))
        .help(
            "join the thread first, give it a value of its own with `move`, or share the value in a "
            "`Locked`");
    label_making(ending_);
    histories_.label_callees(ending_.event(), message_.diagnostic);
  }

  void unknown_variant() {
    const std::string place = history_.quote(problem_.event.place, "the value");
    if (ending_.mark == nullptr) {
      error("view-ended", problem_.event.span, concat("the variant of ", place, " is not known here"))
          .help("test the variant on every path that leads here");
      return;
    }
    error("view-ended", problem_.event.span,
          concat(place, " may have another variant by the time that its payload is used"))
        .here("the payload is used here")
        .label(ending_.event().span,
               concat(ending_.place(), " is ", deed(ending_.event()), " here, after the variant was tested"))
        .help("a guard may not change what is being matched: make the change in the arm, or match on a copy");
    message_.cause = ending_.event().span;
    histories_.label_callees(ending_.event(), message_.diagnostic);
  }

  void overlap() {
    const Event& first = problem_.other;
    const Event& second = problem_.event;
    auto access = [&](Event event) {
      if (event.callee != FunctionId::None)
        event = {.action = event.claim == Claim::Read ? Action::Read : Action::Change, .place = event.place};
      return concat(history_.quote(event.place, "a value"), " is ", deed(event));
    };
    error("overlap", second.span,
          concat(access(first), " through one argument while ", access(second), " through another"))
        .here("these arguments may be the same place")
        .help(history_.frame().names[first.place].has_element
                  ? "all elements of a collection count as one place: use `swap` or `split_at_mut`, or take "
                    "one out first"
                  : "pass places that are separate, or a copy made with `.clone()` before the call");
    histories_.label_callees(first, message_.diagnostic);
    histories_.label_callees(second, message_.diagnostic);
  }

  void label_loan(std::string text) {
    const Event* made = history_.making(problem_.loans, problem_.loan);
    if (made == nullptr) return;
    message_.cause = made->span;
    label_if_new(made->span, std::move(text));
    histories_.label_callees(*made, message_.diagnostic);
  }

  void shared() {
    const std::string place = history_.quote(problem_.loan, kTemporary);
    error("view-escapes", problem_.event.span,
          concat("a view of ", place, " is put in a share, which may outlive it"))
        .here("the share is given the view here")
        .help(
            "put an owned value in it: only literals and globals last long enough, and an `Rc` or `Arc` "
            "takes only shared views");
    label_loan("the view is made here");
    histories_.label_callees(problem_.event, message_.diagnostic);
  }

  void raw_escapes() {
    error("view-escapes", history_.function().span, "a view made from a raw pointer leaves the function")
        .here("nothing says how long the view is valid")
        .help("return it as the result, and name what keeps it valid: `-> &T from self`");
    label_loan("the view is made here");
  }

  void broken_contract() {
    const std::string place = history_.quote(problem_.loan, "an argument");
    error("broken-contract", problem_.other.span,
          concat("the result may view ", place, ", which the `from` clause does not allow"))
        .here("callers rely on this")
        .help(concat("add ", place, " to the clause, or return something that does not view it"));
    label_loan(concat("the view of ", place, " is made here"));
    if (message_.diagnostic.labels.size() == 1)
      label_if_new(history_.function().span, "this function exceeds it");
  }

  const Problem& problem_;
  const History& history_;
  Histories& histories_;
  Ending ending_;
  Message message_;
};

}  // namespace

std::optional<Message> word(const Problem& problem, const History& history, Histories& histories) {
  return Wording(problem, history, histories).word();
}

}  // namespace tenure::ownership
