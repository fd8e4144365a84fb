#include <algorithm>
#include <utility>

#include "base/text.h"
#include "core/describe.h"
#include "interp/machine.h"

namespace tenure::interp {
namespace {

using core::FunctionId;
using core::FunctionKind;

/// Values are larger here than in native code, so a stack is too.
constexpr size_t kStackLimit = size_t{256} << 20;
constexpr size_t kSpareFrameLimit = 64;

}  // namespace

void Machine::prepare(FunctionId function) {
  if (std::exchange(callees_[index_of(function)].is_prepared, true)) return;
  if (prepare_ != nullptr && *prepare_ && !(*prepare_)(function)) throw Stopped{};
}

Code& Machine::code_of(FunctionId function) {
  prepare(function);
  std::unique_ptr<Code>& code = callees_[index_of(function)].code;
  if (code != nullptr) return *code;
  if (program_.functions[function].body == nullptr) {
    stop("unsupported", concat('`', program_.functions[function].name, "` has no body to run"));
  }
  auto literal = [&](const core::Literal& literal, const Shape& shape) {
    return make_literal(literal, shape);
  };
  code = std::make_unique<Code>(decode(program_, function, shapes_, literal));
  if (places_.size() <= code->operand_limit) places_.resize(code->operand_limit + 1);
  return *code;
}

Frame Machine::new_frame(Code& code) {
  Region* region = nullptr;
  if (code.spare_frames.empty()) {
    if (code.frame_size > kStackLimit) exhaust("stack overflow");
    region = &allocate(RegionKind::Frame, code.frame_size);
  } else {
    region = code.spare_frames.back();
    code.spare_frames.pop_back();
  }
  return {.code = &code, .region = region, .blame = thread_->frames.empty() ? Span{} : here()};
}

void Machine::enter(const Frame& frame) {
  thread_->stack_size += frame.code->stack_cost();
  if (thread_->stack_size > kStackLimit) exhaust("stack overflow");
  if (!thread_->frames.empty()) thread_->frames.back().at = now_;
  thread_->frames.push_back(frame);
  thread_->frames.back().held = thread_->held.size();
  code_ = frame.code;
  frame_ = frame.region;
  now_ = next_ = code_->instructions.data();
}

/// Goes back to the instruction that the top frame was in the middle of.
void Machine::resume() {
  const Frame& frame = thread_->frames.back();
  code_ = frame.code;
  frame_ = frame.region;
  now_ = frame.at;
  next_ = now_ + 1;
}

Region* Machine::call_root(FunctionId function) {
  const size_t outer_floor = std::exchange(thread_->floor, thread_->frames.size());
  enter(new_frame(code_of(function)));
  run_to_depth(thread_->floor);
  thread_->floor = outer_floor;
  return thread_->result;
}

FunctionId Machine::dispatch(FunctionId callee, size_t& first_operand) {
  const Operand& receiver = operand(first_operand);
  if (receiver.shape->kind == core::TypeKind::Dyn) {
    return program_.functions[callee].targets[location(receiver).pointer.extent];
  }
  ++first_operand;
  const Cells pointer = scratch(receiver.shape->size);
  take(receiver, pointer);
  const uint64_t number = pointer.get<uint64_t>() - 1;
  if (number >= program_.functions.size() || !fits_call(static_cast<FunctionId>(number), first_operand))
    stop("bad-pointer", "a call through a pointer to no function of its type");
  return static_cast<FunctionId>(number);
}

/// Whether the operands from `first` on, and the result, have the room that `callee` takes them to have.
bool Machine::fits_call(FunctionId callee, size_t first) {
  const core::Function& function = program_.functions[callee];
  auto fits = [&](const Operand& given, core::TypeId type) {
    return given.shape->size == shapes_.of(type).size;
  };
  if (first + function.params.size() != now_->operands.size) return false;
  for (const auto [i, param] : llvm::enumerate(function.params)) {
    const Operand& given = operand(first + i);
    if (!fits(given, param.type) || (param.mode == Mode::Sink) == (given.kind >= core::OperandKind::Lent))
      return false;
  }
  return now_->result.form == Form::None || fits(now_->result, function.result);
}

bool Machine::call(FunctionId callee) {
  if (now_->callee != nullptr) return call_code(*now_->callee, 0);
  const FunctionId named = callee;
  size_t first = 0;
  for (prepare(callee); program_.functions[callee].kind == FunctionKind::Dispatch; prepare(callee)) {
    callee = dispatch(callee, first);
  }
  const core::Function& function = program_.functions[callee];
  if (function.kind == FunctionKind::Host) return call_host(callee, first);
  if (function.kind == FunctionKind::Foreign) return call_c(function.name);
  Code& code = code_of(callee);
  const bool may_vary =
      callee != named || (now_->opcode == Opcode::Drop && operand(0).shape->kind == core::TypeKind::Dyn);
  if (!may_vary) now_->callee = &code;
  return call_code(code, first);
}

bool Machine::call_code(Code& code, size_t first) {
  const Frame frame = new_frame(code);
  for (size_t i = first; i < now_->operands.size; ++i) {
    const Operand& argument = operand(i);
    const Cells param = frame.region->cells() + frame.code->offsets[i - first + 1];
    if (argument.kind == core::OperandKind::Lent || argument.kind == core::OperandKind::Inout) {
      const Location& place = location(argument);
      if (place.pointer.view != nullptr && place.pointer.view->parent != nullptr) hold(place.pointer.view);
      std::memcpy(param.data, &place, sizeof place);
    } else {
      take(argument, param);
    }
  }
  enter(frame);
  return true;
}

void Machine::end_frame() {
  retire(*frame_);
  discard(frame_->cells(), frame_->size);
  if (code_->spare_frames.size() < kSpareFrameLimit) {
    code_->spare_frames.push_back(frame_);
  } else {
    free_region(*frame_);
  }
  thread_->stack_size -= code_->stack_cost();
  thread_->frames.pop_back();
}

void Machine::leave(bool has_returned) {
  const Shape& shape = *code_->result;
  const bool was_library = code_->is_library;
  const bool is_root = thread_->frames.size() == thread_->floor + 1;
  if (is_root) thread_->result = has_returned ? &allocate(RegionKind::Static, shape.size) : nullptr;
  Cells value;
  if (has_returned) {
    value = is_root ? thread_->result->cells() : scratch(shape.size);
    take({.form = Form::Plain, .kind = core::OperandKind::Move, .shape = &shape}, value);
  }
  end_frame();
  if (!thread_->frames.empty()) resume();
  if (is_root && thread_ != threads_.front().get()) end_thread();
  if (is_root) return;

  if (!has_returned) {
    if (was_library && !code_->is_library) note_panic_place();
    go_to_panic_block();
    return;
  }
  if (now_->result.needs_walk()) find(now_->result, places_[now_->result.position]);
  if (now_->result.form != Form::None) store_result(value);
}

bool Machine::drop() {
  const Operand& value = operand(0);
  const Shape* shape = value.shape;
  if (shape->kind == core::TypeKind::Dyn && program_.types[shape->type].glue == FunctionId::None) {
    shape = &member_shape(shape->type, location(value).pointer.extent);
  }
  const core::Type& type = program_.types[shape->type];
  if (type.needs_glue) {
    if (type.glue != FunctionId::None) return call(type.glue);
    stop("unsupported", concat('`', core::describe_type(program_, shape->type), "` has no glue to drop it"));
  }
  destroy(open(value, Touch::Write), shape->size);
  return true;
}

}  // namespace tenure::interp
