#include "interp/machine.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/ErrorHandling.h>

#include <cstdlib>

#include "base/text.h"
#include "core/describe.h"
#include "runtime/host.h"

namespace tenure::interp {

Machine::Machine(const core::Program& program, const Sources& sources, const Options& options,
                 const Prepare* prepare)
    : program_(program),
      sources_(sources),
      options_(options),
      prepare_(prepare),
      shapes_(program),
      layouts_(program),
      random_(options.seed) {
  thread_ = threads_.emplace_back(std::make_unique<Thread>()).get();
  no_memory_ = &allocate(RegionKind::Static, 0);
}

Machine::~Machine() {
  for (const auto& thread : threads_) forget_panics(thread->panic);
  // A host function that has not come back may still write to its arguments.
  if (llvm::any_of(threads_, [](const auto& thread) { return thread->host_answer.valid(); })) return;
  for (const Region& region : regions_) std::free(region.data);
}

void Machine::run_to_depth(size_t depth) {
  const Thread& caller = *thread_;
  while (caller.frames.size() > depth) {
    if (--fuel_ == 0) end_turn();
    now_ = next_++;
    const bool is_injected = now_->is_panic_point && ++panic_points_ == options_.panic_at;
    const bool has_run = is_injected ? inject_panic() : (!now_->needs_walk || find_places()) && execute();
    if (!has_run) go_to_panic_block();
    if (!thread_->held.empty() && !thread_->frames.empty()) let_go(thread_->frames.back().held);
  }
}

bool Machine::execute() {
  switch (now_->opcode) {
    case Opcode::Use: return use();
    case Opcode::View: return view();
    case Opcode::ViewGlobal: return view_global();
    case Opcode::Make: return make();
    case Opcode::Repeat: return repeat();
    case Opcode::Unsize: return unsize();
    case Opcode::FnPointer: return give(uint64_t{now_->index} + 1);
    case Opcode::Call: return call(static_cast<core::FunctionId>(now_->index));
    case Opcode::Drop: return drop();
    case Opcode::End: vacate(operand(0)); return true;
    case Opcode::BoxNew: return box_new();
    case Opcode::BoxFree: return box_free();
    case Opcode::Replace: return replace();
    case Opcode::Swap: return swap();
    // A program sees the sizes that it has as native code.
    case Opcode::SizeOf: return give<uint64_t>(layouts_.of(static_cast<core::TypeId>(now_->index)).size);
    case Opcode::AlignOf: return give<uint64_t>(layouts_.of(static_cast<core::TypeId>(now_->index)).align);

    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Div:
    case Opcode::Rem:
    case Opcode::Neg:
    case Opcode::Shl:
    case Opcode::Shr:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::Not:
    case Opcode::Eq:
    case Opcode::Ne:
    case Opcode::Lt:
    case Opcode::Le:
    case Opcode::Gt:
    case Opcode::Ge:
    case Opcode::WrappingAdd:
    case Opcode::WrappingSub:
    case Opcode::WrappingMul:
    case Opcode::AddOverflows:
    case Opcode::SubOverflows:
    case Opcode::MulOverflows:
    case Opcode::CountOnes:
    case Opcode::LeadingZeros:
    case Opcode::TrailingZeros:
    case Opcode::SwapBytes:
    case Opcode::Sqrt:
    case Opcode::Cast:
    case Opcode::BitCast: return compute();
    case Opcode::Discriminant:
      return give(program_.types[operand(0).shape->type].variants[read_variant(operand(0))].discriminant);

    case Opcode::Len: return give(uint64_t{length_of(operand(0))});
    case Opcode::Split: return split();
    case Opcode::SliceSwap: return slice_swap();
    case Opcode::SliceCopy: return slice_copy();
    case Opcode::BytesEqual:
    case Opcode::BytesCompare: return compare_bytes();
    case Opcode::BytesLoad: return bytes_load();
    case Opcode::BytesStore: return bytes_store();
    case Opcode::BytesMatch: return bytes_match();

    case Opcode::BufferNew: return buffer_new();
    case Opcode::BufferCapacity: return give(uint64_t{region_of(peek<Handle>(operand(0))).capacity});
    case Opcode::BufferReserve: return buffer_reserve();
    case Opcode::BufferShrink: return buffer_shrink();
    case Opcode::BufferConvert: return buffer_convert();
    case Opcode::BufferPush:
    case Opcode::BufferPushFront:
    case Opcode::BufferInsert: return buffer_insert();
    case Opcode::BufferPop:
    case Opcode::BufferPopFront:
    case Opcode::BufferRemove: return buffer_remove();
    case Opcode::BufferExtend: return buffer_extend();
    case Opcode::BufferFill: return buffer_fill();
    case Opcode::BufferTruncate: return buffer_truncate();
    case Opcode::BufferMove: return buffer_move();

    case Opcode::PoolOpen: thread_->pools.emplace_back(); return true;
    case Opcode::PoolClose: close_pool(); return true;
    case Opcode::PoolPause: thread_->pools.back().is_paused = true; return true;
    case Opcode::PoolResume: thread_->pools.back().is_paused = false; return true;

    case Opcode::RawOf: return raw_of();
    case Opcode::RawOffset: return raw_offset();
    case Opcode::RawRead: return raw_read();
    case Opcode::RawWrite: return raw_write();
    case Opcode::RawSlice: return raw_slice();
    case Opcode::BoxIntoRaw: return box_into_raw();
    case Opcode::BoxFromRaw: return box_from_raw();
    case Opcode::Forget: return give_up();

    case Opcode::ShareSlice: return share_slice();
    case Opcode::ShareClone: return share_clone();
    case Opcode::ShareUpgrade: return share_upgrade();
    case Opcode::ShareUnwrap: return share_unwrap();
    case Opcode::ShareStrongCount: return give(counted_region().strong);
    case Opcode::ShareWeakCount: return give(counted_region().weak);
    case Opcode::ShareAddress: return give(reinterpret_cast<uintptr_t>(&region_of(peek<Handle>(operand(0)))));
    case Opcode::ShareRelease: return give(release_strong(counted_region()));
    case Opcode::ShareDrain: return share_drain();

    case Opcode::CellSwap: return cell_swap();
    case Opcode::CellPeek: return cell_peek();
    case Opcode::AtomicLoad:
    case Opcode::AtomicSwap:
    case Opcode::AtomicAdd:
    case Opcode::AtomicCas:
    case Opcode::AtomicRelease: return atomic();
    case Opcode::Spawn: return spawn();
    case Opcode::Join: return join();

    case Opcode::Goto: return jump(0);
    case Opcode::Branch: return jump(peek<bool>(operand(0)) ? 0 : 1);
    case Opcode::SwitchValue: return switch_value();
    case Opcode::SwitchVariant: return jump(read_variant(operand(0)));
    case Opcode::IfVariant: return jump(read_variant(operand(0)) == code_->targets[now_->index + 2] ? 0 : 1);
    case Opcode::IfPresent: return jump(is_present(operand(0)) ? 0 : 1);
    case Opcode::Return: leave(true); return true;
    case Opcode::Unwind: leave(false); return true;
    case Opcode::Trap: stop("trap", "control reached a point that it never should");
  }
  llvm_unreachable("every instruction is handled");
}

bool Machine::jump(size_t target) {
  next_ = &code_->instructions[code_->targets[now_->index + target]];
  return done();
}

bool Machine::switch_value() {
  const size_t size = operand(0).shape->size;
  const Cells value = scratch(size);
  take(operand(0), value);
  size_t position = 1;
  while (position < now_->operands.size &&
         std::memcmp(operand(position).literal.data, value.data, size) != 0) {
    ++position;
  }
  return jump(position - 1);
}

bool Machine::fault(Fault fault, uint64_t first, uint64_t second) {
  tn_panic_fault(fault, first, second, nullptr);
  if (!code_->is_library) note_panic_place();
  return false;
}

bool Machine::inject_panic() {
  constexpr std::string_view kMessage = "injected panic";
  tn_panic_start(reinterpret_cast<const uint8_t*>(kMessage.data()), kMessage.size());
  if (!code_->is_library) note_panic_place();
  return false;
}

void Machine::go_to_panic_block() {
  if (now_->on_panic == kNoId) {
    const runtime::PanicState& panic = runtime::panic_state();
    stop("unchecked-panic", concat("an instruction with no panic block panicked: ",
                                   std::string_view(panic.message, panic.length)));
  }
  next_ = &code_->instructions[now_->on_panic];
}

void Machine::note_panic_place() {
  const Span span = now_->span;
  if (!span.is_known()) return;
  const runtime::PanicState& panic = runtime::panic_state();
  if (panic.place == nullptr && !panic.expects_later_place) panic_span_ = span;
  const Position position = sources_.position(span.begin);
  tn_panic_note_place(
      concat(sources_.file_at(span.begin).path, ':', position.line, ':', position.column).c_str());
}

Diagnostic Machine::report(std::string_view code, std::string message) const {
  Diagnostic report{.code = code, .message = std::move(message)};
  if (thread_->frames.empty() || now_ == nullptr) return report;
  const std::string inside = concat("in `", program_.functions[code_->function].name, '`');
  if (code_->is_library && here().is_known()) report.labels.push_back({here(), "during this call"});
  if (now_->span.is_known()) {
    report.labels.push_back({now_->span, inside});
  } else {
    report.message += concat(", ", inside);
  }
  return report;
}

void Machine::stop(std::string_view code, std::string message) const {
  throw Stopped{report(code, std::move(message))};
}

void Machine::exhaust(const char* line) const {
  if (prepare_ == nullptr) runtime::fatal(line);
  stop("limit", line);
}

std::string Machine::name_of(const Operand& operand) const {
  if (operand.place == core::PlaceId::None) return "this value";
  return core::quote_place(program_, program_.functions[code_->function], operand.place);
}

}  // namespace tenure::interp
