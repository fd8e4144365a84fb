#include "moves/place_drops.h"

#include <llvm/ADT/STLExtras.h>

#include "core/drop_needs.h"

namespace tenure::moves {

using namespace core;

namespace {

/// A place to be dropped.
struct Piece {
  PlaceId place;
  TypeId type;
  /// None if it has no part of its own, and so is present or absent as a whole.
  PartId part;
  /// It may be absent for all that its own part says: what is around it has not been tested.
  bool is_unsure = false;
};

/// Where control goes once a piece has gone, and where if its destructor panicked.
struct Onward {
  BlockId next;
  BlockId on_panic;
};

class Placer {
 public:
  Placer(const PresenceFlow& flow, Body& body)
      : flow_(flow), parts_(flow.parts), types_(flow.subject.program.types), body_(body) {}

  /// Works from the end of the block, so that each split moves only the instructions that it passes.
  void place_in_block(List<DropSite> sites) {
    const BlockId id = sites.front().point.block;
    std::vector<Instruction> instructions = std::move(body_.blocks[id].instructions);
    size_t kept = instructions.size();
    for (size_t index = instructions.size(); index-- != 0;) {
      if (!sites.empty() && sites.back().point.index == index) {
        row_ = sites.consume_back().row;
        drop_ = instructions[index];
        const Piece piece = whole_piece();
        if (!has_work(piece)) continue;
        if (!is_plain(piece)) {
          const BlockId rest = split_off(id, List<Instruction>(instructions).drop_front(kept));
          instructions.resize(kept = index);
          const BlockId on_panic = types_[piece.type].needs_glue ? drop_.on_panic : BlockId::None;
          Exit enter = jump(emit(piece, {rest, on_panic}));
          body_.blocks[id].exit = std::move(enter);
          continue;
        }
      }
      instructions[--kept] = instructions[index];
    }
    instructions.erase(instructions.begin(), instructions.begin() + static_cast<ptrdiff_t>(kept));
    body_.blocks[id].instructions = std::move(instructions);
  }

 private:
  Piece whole_piece() {
    const PlaceId place = body_.operands_of(drop_)[0].place();
    const auto [part, is_exact, reaches_inside] = parts_.locate(place);
    const TypeId type = flow_.subject.program.place_type(flow_.subject.function, place);
    if (!is_exact) return {place, type, PartId::None};
    return {place, type, part, flow_.absent_around(row_, parts_[part].parent) != PartId::None};
  }

  BlockId split_off(BlockId block, List<Instruction> rest) {
    Exit& exit = body_.blocks[block].exit;
    if (rest.empty() && exit.kind == ExitKind::Goto) return exit.targets[0];
    return body_.blocks.add({rest.vec(), std::move(exit)});
  }

  [[nodiscard]] bool has_work(const Piece& piece) const {
    if (piece.part == PartId::None) return types_[piece.type].needs_drop;
    return flow_.present_owner(row_, parts_.all_cells(piece.part)) != PartId::None;
  }
  [[nodiscard]] bool may_be_absent(const Piece& piece) const {
    return piece.is_unsure ||
           (piece.part != PartId::None && allows(flow_.get(row_, piece.part), Presence::Absent));
  }
  [[nodiscard]] bool has_holes(PartId part) const {
    return part != PartId::None && flow_.rows.any(row_, parts_.inner_cells(part), Presence::Absent);
  }
  bool goes_by_parts(const Piece& piece) { return has_holes(piece.part) || keeps_views_apart(piece.type); }
  bool is_plain(const Piece& piece) { return !may_be_absent(piece) && !goes_by_parts(piece); }

  /// Moving a value into its glue would end every view that was made through an exclusive view in it.
  bool keeps_views_apart(TypeId id) {
    const Type& type = types_[id];
    if (type.kind != TypeKind::Struct || !type.needs_glue || type.has_destructor || type.is_cell)
      return false;
    auto [known, is_new] = holds_exclusive_view_.try_emplace(index_of(id));
    if (is_new) known->second = holds_exclusive_view(id);
    return known->second;
  }

  [[nodiscard]] bool holds_exclusive_view(TypeId whole) const {
    llvm::SmallVector<TypeId, 16> pending{whole};
    llvm::SmallDenseSet<uint32_t, 16> seen;
    while (!pending.empty()) {
      const Type& type = types_[pending.pop_back_val()];
      if (type.kind == TypeKind::View && type.is_exclusive) return true;
      // Whatever has glue of its own, a plain struct apart, is moved into that in any case.
      if (type.is_copy || (type.needs_glue && (type.kind != TypeKind::Struct || type.has_destructor)))
        continue;
      for_each_owned_type(type, [&](TypeId part) {
        if (seen.insert(index_of(part)).second) pending.push_back(part);
      });
    }
    return false;
  }

  /// Writes the blocks that drop `piece`, and returns the first.
  BlockId emit(const Piece& piece, Onward onward) {
    if (!has_work(piece)) return onward.next;
    if (!goes_by_parts(piece)) return guard(piece, drop_whole(piece, onward), onward.next);
    const TypeKind kind = types_[piece.type].kind;
    if (kind == TypeKind::Box) return guard(piece, drop_box(piece, onward), onward.next);
    if (kind == TypeKind::Enum) return guard(piece, drop_enum(piece, onward), onward.next);
    return drop_fields(piece, onward);
  }

  /// A destructor that panics skips nothing: the pieces after it go on a second ladder of drops.
  BlockId emit_each(List<Piece> pieces, Onward onward) {
    for (const Piece& piece : llvm::reverse(pieces)) {
      const bool is_unwinding = onward.next == onward.on_panic;
      onward.next = emit(piece, onward);
      if (is_unwinding) {
        onward.on_panic = onward.next;
      } else if (onward.on_panic != BlockId::None && &piece != pieces.begin()) {
        onward.on_panic = emit(piece, {onward.on_panic, onward.on_panic});
      }
    }
    return onward.next;
  }

  /// `holder` is the part whose cell speaks for the step's place, unless that has a part of its own.
  void add_piece(llvm::SmallVectorImpl<Piece>& pieces, const Piece& whole, PartId holder, Step step,
                 bool is_unsure) {
    const TypeId type = flow_.subject.program.step_type(whole.type, step);
    if (!types_[type].needs_drop) return;
    const PartId part = holder == PartId::None ? PartId::None : parts_.child(holder, step.first);
    pieces.push_back({body_.extend_place(whole.place, step), type, part, is_unsure});
  }

  BlockId drop_fields(const Piece& whole, Onward onward) {
    const Type& type = types_[whole.type];
    const uint64_t count = type.kind == TypeKind::Array ? type.length : type.variants[0].fields.size();
    llvm::SmallVector<Piece> pieces;
    for (uint32_t i = 0; i < count; ++i)
      add_piece(pieces, whole, whole.part, {StepKind::Field, i}, may_be_absent(whole));
    return emit_each(pieces, onward);
  }

  BlockId drop_box(const Piece& box, Onward onward) {
    auto free_then = [&](BlockId next) {
      return single(Op::BoxFree, OperandKind::Inout, box.place, {next, BlockId::None});
    };
    llvm::SmallVector<Piece, 1> content;
    add_piece(content, box, box.part, {StepKind::Inner}, false);
    const BlockId freed = free_then(onward.next);
    if (onward.on_panic == onward.next) return emit_each(content, {freed, freed});
    return emit_each(content,
                     {freed, onward.on_panic == BlockId::None ? BlockId::None : free_then(onward.on_panic)});
  }

  BlockId drop_enum(const Piece& whole, Onward onward) {
    const List<Variant> variants = types_[whole.type].variants;
    Exit exit = test(ExitKind::SwitchVariant, whole.place);
    BlockId dropped_whole = BlockId::None;
    for (uint32_t index = 0; index < variants.size(); ++index) {
      const PartId variant = parts_.child(whole.part, index);
      if (!has_work({whole.place, whole.type, variant})) {
        exit.targets.push_back(onward.next);
      } else if (!has_holes(variant)) {
        if (dropped_whole == BlockId::None) dropped_whole = drop_whole(whole, onward);
        exit.targets.push_back(dropped_whole);
      } else {
        const bool is_unsure = allows(flow_.get(row_, variant), Presence::Absent);
        llvm::SmallVector<Piece> pieces;
        for (uint32_t i = 0; i < variants[index].fields.size(); ++i) {
          add_piece(pieces, whole, variant, {StepKind::Payload, i, index}, is_unsure);
        }
        exit.targets.push_back(emit_each(pieces, onward));
      }
    }
    return body_.blocks.add({{}, std::move(exit)});
  }

  BlockId drop_whole(const Piece& piece, Onward onward) {
    return single(Op::Drop, OperandKind::Move, piece.place, onward);
  }

  BlockId guard(const Piece& piece, BlockId if_present, BlockId if_absent) {
    if (!may_be_absent(piece)) return if_present;
    Exit exit = test(ExitKind::IfPresent, piece.place);
    exit.targets = {if_present, if_absent};
    return body_.blocks.add({{}, std::move(exit)});
  }

  BlockId single(Op op, OperandKind kind, PlaceId place, Onward onward) {
    const Run operands = body_.add_operands(Operand{kind, index_of(place), drop_.span});
    const Instruction instruction{.op = op,
                                  .statement = drop_.statement,
                                  .operands = operands,
                                  .on_panic = onward.on_panic,
                                  .span = drop_.span};
    return body_.blocks.add({{instruction}, jump(onward.next)});
  }

  [[nodiscard]] Exit jump(BlockId target) const {
    return {.kind = ExitKind::Goto, .targets = {target}, .span = drop_.span};
  }
  [[nodiscard]] Exit test(ExitKind kind, PlaceId place) const {
    return {.kind = kind, .subject = {OperandKind::Lent, index_of(place), drop_.span}, .span = drop_.span};
  }

  const PresenceFlow& flow_;
  const Parts& parts_;
  const Store<TypeId, Type>& types_;
  Body& body_;
  llvm::DenseMap<uint32_t, bool> holds_exclusive_view_;
  /// The drop being placed, and the state before it.
  Instruction drop_{};
  Row row_ = 0;
};

}  // namespace

void place_drops(const PresenceFlow& flow, List<DropSite> sites, Body& body) {
  Placer placer(flow, body);
  while (!sites.empty()) {
    const List<DropSite> in_block =
        sites.take_while([&](const DropSite& site) { return site.point.block == sites.front().point.block; });
    placer.place_in_block(in_block);
    sites = sites.drop_front(in_block.size());
  }
}

}  // namespace tenure::moves
