#include "lower/emitter.h"

namespace tenure::lower {
namespace {

// In a block, and in a body.
constexpr size_t kUsualInstructions = 3;
constexpr size_t kUsualOperands = 8;

}  // namespace

Emitter::Emitter(const core::Program& program, core::Function& function, core::Body& body)
    : program_(program), function_(function), body_(body) {
  function.body = &body;
  body.operands.reserve(kUsualOperands);
  add_block();
}

TypeSlot Emitter::add_type(TypeId type) {
  ++body_.type_slot_count;
  return function_.types.add(type);
}

LocalId Emitter::add_local(core::Local local) {
  local.pool_depth = pool_depth();
  whole_places_.add(PlaceId::None);
  return body_.locals.add(local);
}

PlaceId Emitter::place(const Path& path) {
  if (!path.steps.empty()) return body_.add_place(path.local, path.steps);
  PlaceId& whole = whole_places_[path.local];
  if (whole == PlaceId::None) whole = body_.add_place(path.local);
  return whole;
}

Path Emitter::path_of(PlaceId place) const {
  Path path(body_.places[place].local);
  llvm::append_range(path.steps, body_.steps_of(place));
  return path;
}

Operand Emitter::literal(const core::Literal& literal, Span span) {
  return {OperandKind::Literal, index_of(body_.literals.add(literal)), span};
}

void Emitter::add(const core::Instruction& instruction) {
  if (!is_reachable()) return;
  std::vector<core::Instruction>& instructions = body_.blocks[current_].instructions;
  instructions.reserve(kUsualInstructions);
  instructions.push_back(instruction);
}

void Emitter::end_block(core::Exit exit) {
  if (is_reachable()) body_.blocks[enter(BlockId::None)].exit = std::move(exit);
}

void Emitter::end_infallible(core::Exit exit) {
  if (body_.is_indexed(exit.subject.place())) exit.on_panic = trap_block();
  end_block(std::move(exit));
}

void Emitter::go_to(Label& label) {
  if (!is_reachable()) return;
  if (label.is_reached()) return go_to(block_of(label));
  label.is_join = current_ != BlockId::Entry && body_.blocks[current_].instructions.empty();
  label.block = enter(BlockId::None);
}

BlockId Emitter::block_of(Label& label) {
  if (label.is_join) return label.block;
  const BlockId join = add_block();
  if (label.is_reached()) body_.blocks[label.block].exit = {.kind = core::ExitKind::Goto, .targets = {join}};
  label = {join, true};
  return join;
}

void Emitter::meet(Label& label) {
  go_to(label);
  enter(label.block);
}

BlockId Emitter::trap_block() {
  if (trap_ == BlockId::None) trap_ = add_block();
  return trap_;
}

}  // namespace tenure::lower
