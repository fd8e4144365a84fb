#include "moves/check.h"

#include "base/text.h"
#include "core/describe.h"
#include "moves/moves.h"

namespace tenure::moves {

using namespace core;

namespace {

class Checker {
 public:
  Checker(PresenceFlow& flow, Errors& errors)
      : flow_(flow),
        subject_(flow.subject),
        body_(subject_.body),
        parts_(flow.parts),
        errors_(errors),
        absence_(flow, errors) {}

  std::vector<DropSite> run() {
    for (const BlockId id : flow_.order.blocks()) {
      if (!flow_.on_entry(id)) continue;
      row_ = flow_.rows.keep(*flow_.on_entry(id));
      point_ = {id, 0};
      for (const Instruction& instruction : body_.blocks[id].instructions) {
        check(instruction);
        ++point_.index;
      }
      check(body_.blocks[id].exit);
    }
    return std::move(drops_);
  }

 private:
  [[nodiscard]] bool is_placed() const { return subject_.stage == Stage::Placed; }

  void check(const Instruction& instruction) {
    taken_ = 0;
    for (const Operand& operand : body_.operands_of(instruction)) {
      if (operand.is_place()) check(instruction, operand);
      flow_.take(row_, instruction, operand);
      ++taken_;
    }
    if (instruction.result != PlaceId::None) check_store(instruction.result, instruction.span);
    flow_.store(row_, instruction);
  }

  void check(const Instruction& instruction, const Operand& operand) {
    const PlaceId place = operand.place();
    const Span span = operand.span.is_known() ? operand.span : instruction.span;
    if (instruction.op == Op::Drop && !is_placed()) return note_drop(instruction, place);
    if (instruction.op == Op::End) return check_discarded(parts_.locate(place).part, span);
    if (consumes(instruction, operand)) {
      check_movable(subject_, place, span, errors_);
    } else if (operand.kind == OperandKind::Inout) {
      check_changeable(subject_, place, span, errors_);
    }
    instruction.op == Op::BoxFree ? check_box_free(place, span) : check_use(place, span);
  }

  void check(const Exit& exit) {
    taken_ = 0;
    if (exit.kind == ExitKind::Return || exit.kind == ExitKind::Unwind) return check_leaving(exit);
    if (!has_subject(exit.kind) || !exit.subject.is_place()) return;
    const PlaceId place = exit.subject.place();
    const Span span = exit.subject.span.is_known() ? exit.subject.span : exit.span;
    if (exit.kind == ExitKind::IfPresent) return check_movable(subject_, place, span, errors_);
    // Only placed drops may test the variant of a partly moved enum.
    if (exit.kind != ExitKind::SwitchVariant || !is_placed()) return check_use(place, span);
    check_indices(place, span);
    const Location location = parts_.locate(place);
    require(location.is_exact ? Location{location.part} : location, span);
  }

  void require(Location location, Span span, bool is_store = false) {
    const PartId absent = flow_.absent_part(row_, location);
    if (absent == PartId::None) return;
    absence_.report(
        {point_, taken_, location.part, absent, flow_.get(row_, absent) == Presence::Absent, is_store, span});
  }

  void check_indices(PlaceId place, Span span) {
    for (const Step& step : body_.steps_of(place)) {
      if (step.kind >= StepKind::Element) require({parts_.root(LocalId{step.first})}, span);
      if (step.kind == StepKind::Range) require({parts_.root(LocalId{step.second})}, span);
    }
  }

  void check_use(PlaceId place, Span span) {
    check_indices(place, span);
    require(parts_.locate(place), span);
  }

  void check_store(PlaceId place, Span span) {
    const Location location = parts_.locate(place);
    const auto [part, is_exact, reaches_inside] = location;
    if (is_exact && parts_[part].parent == PartId::None) {
      check_first_assignment(parts_[part].local, span);
    } else {
      check_changeable(subject_, place, span, errors_);
      check_indices(place, span);
      require(is_exact ? Location{parts_[part].parent} : location, span, true);
    }
    if (is_exact) return check_discarded(part, span);
    if (is_placed() && subject_.type_of(place).needs_drop) {
      report_leak(quote_place(subject_.program, subject_.function, place), span);
    }
  }

  void check_first_assignment(LocalId id, Span span) {
    const PartId mark = parts_.assigned_mark(id);
    if (mark == PartId::None || !allows(flow_.get(row_, mark), Presence::Present)) return;
    const Local& local = body_.locals[id];
    suggest_mut(
        errors_
            .add("not-mutable", span, concat("cannot assign `", local.name, "` again, since it is not `mut`"))
            .here(flow_.get(row_, mark) == Presence::Present ? "it has been assigned before"
                                                             : "it may have been assigned before"),
        body_, id);
  }

  void note_drop(const Instruction& drop, PlaceId place) {
    drops_.push_back({point_, flow_.rows.keep(row_)});
    const PartId part = parts_.locate(place).part;
    if (drop.index == kMustBeConsumed && part != PartId::None &&
        allows(flow_.get(row_, part), Presence::Present)) {
      report_unconsumed(part, drop.span);
    } else if (body_.places[place].steps.size != 0 || part == PartId::None) {
      if (subject_.type_of(place).needs_drop) check_movable(subject_, place, drop.span, errors_);
    }
  }

  void report_unconsumed(PartId part, Span exit) {
    const Local& local = body_.locals[parts_[part].local];
    errors_
        .add("must-consume", local.span,
             concat("`", local.name, "` is `nodrop`, but is not moved away whole on every path"))
        .here("declared `nodrop` here")
        .label(exit, flow_.get(row_, part) == Presence::Present ? "it is still here" : "it may still be here")
        .help(concat("pass it to a `sink` parameter before that, or call `drop(", local.name, ")`"));
  }

  void check_box_free(PlaceId place, Span span) {
    const auto [part, is_exact, reaches_inside] = parts_.locate(place);
    require({part}, span);
    const Type& type = subject_.type_of(place);
    if (!is_placed() || !is_exact || type.kind != TypeKind::Box) return;
    if (parts_.is_split(part)) return check_discarded(parts_.inner_cells(part), span);
    if (type.box_kind == BoxKind::Unique && subject_.program.types[type.element].needs_drop) {
      report_leak("the content of this box", span);
    }
  }

  void check_leaving(const Exit& exit) {
    if (!is_placed()) return;
    const PartId result = parts_.root(LocalId::Result);
    if (exit.kind == ExitKind::Unwind) return check_discarded(CellRange{0, parts_.size()}, exit.span);
    if (!subject_.program.types[subject_.function.result].is_unit()) require({result, true, true}, exit.span);
    check_discarded(CellRange{parts_[result].end, parts_.size()}, exit.span);
  }

  void check_discarded(PartId part, Span span) {
    if (part != PartId::None) check_discarded(parts_.all_cells(part), span);
  }

  void check_discarded(CellRange cells, Span span) {
    const PartId owner = is_placed() ? flow_.present_owner(row_, cells) : PartId::None;
    if (owner == PartId::None) return;
    report_leak(quote_place(subject_.program, subject_.function, parts_[owner].local, parts_.steps_to(owner)),
                span);
  }

  void report_leak(const std::string& what, Span span) {
    errors_.add("leak", span,
                concat("in `", subject_.function.name, "`, ", what, " may be lost without being dropped"));
  }

  PresenceFlow& flow_;
  const Subject& subject_;
  const Body& body_;
  const Parts& parts_;
  Errors& errors_;
  AbsenceReporter absence_;
  std::vector<DropSite> drops_;
  Row row_ = 0;
  Point point_{};
  size_t taken_ = 0;
};

}  // namespace

std::vector<DropSite> check_body(PresenceFlow& flow, Errors& errors) { return Checker(flow, errors).run(); }

}  // namespace tenure::moves
