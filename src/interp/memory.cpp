#include <llvm/ADT/DenseSet.h>

#include <cstdlib>

#include "base/text.h"
#include "interp/machine.h"

namespace tenure::interp {
namespace {

/// The size of what starts at a mark past `Data`; 0 unless that lies whole within `room` bytes.
size_t marked_size(Cells cell, size_t room) {
  if (cell.marks[0] == Mark::Destructor) return 1;
  if (room >= sizeof(Pointer) && cell.is_whole<Pointer>()) return sizeof(Pointer);
  return room >= sizeof(Handle) && cell.is_whole<Handle>() ? sizeof(Handle) : 0;
}

/// Visits what must be accounted for, passing over plain data eight bytes at a time. Says whether all of
/// it was whole: reused raw memory may hold scraps of pointers, which can be overwritten but not used.
template <typename Visit>
bool for_each_marked(Cells cells, size_t size, Visit visit) {
  constexpr uint64_t kPastData = 0xFEFE'FEFE'FEFE'FEFE;
  bool is_whole = true;
  size_t i = 0;
  while (i < size) {
    uint64_t word = kPastData;
    if (i + sizeof word <= size) std::memcpy(&word, cells.marks + i, sizeof word);
    if ((word & kPastData) == 0) {
      i += sizeof word;
      continue;
    }
    const Mark mark = cells.marks[i];
    const size_t length = mark > Mark::Data ? marked_size(cells + i, size - i) : 1;
    if (length != 0 && mark > Mark::Data && mark != Mark::Peek) visit(cells + i, mark);
    is_whole &= length != 0;
    i += std::max<size_t>(length, 1);
  }
  return is_whole;
}

template <typename Visit>
void use_each_marked(Cells cells, size_t size, Visit visit) {
  if (!for_each_marked(cells, size, visit)) throw Garbled{};
}

/// The extra byte gives an empty region an address of its own.
uint8_t* allocate_absent(size_t size) {
  return size < kLargestSize ? static_cast<uint8_t*>(std::calloc(2 * size + 1, 1)) : nullptr;
}

}  // namespace

Region& Machine::allocate(RegionKind kind, size_t size) {
  uint8_t* data = allocate_absent(size);
  if (data == nullptr) exhaust("out of memory");
  if (spare_regions_.empty()) spare_regions_.push_back(&regions_.emplace_back());
  Region& region = *spare_regions_.back();
  spare_regions_.pop_back();
  region = {.data = data,
            .size = size,
            .generation = region.generation,
            .kind = kind,
            .made_at = thread_->frames.empty() ? Span{} : here(),
            .freed_at = region.freed_at,
            .root = {.region = &region, .copies = region.root.copies}};
  if (kind == RegionKind::Heap) place_in_pool(region);
  return region;
}

/// Moves a region to new storage, in which the `kept` bytes at `from` lie at `to`.
void Machine::resize(Region& region, size_t size, size_t from, size_t to, size_t kept) {
  uint8_t* data = allocate_absent(size);
  if (data == nullptr) exhaust("out of memory");
  retire(region);
  const Cells old = region.cells();
  region.data = data;
  region.size = size;
  (region.cells() + to).assign(old + from, kept);
  std::free(old.data);
  place_in_pool(region);
}

/// Notes that the region's present bytes come from the running pool, if there is one.
void Machine::place_in_pool(Region& region) {
  if (thread_->pools.empty() || thread_->pools.back().is_paused || prepare_ != nullptr) return;
  thread_->pools.back().regions.emplace_back(&region, region.generation);
}

/// The machine skips no drop, so whatever of the pool is still allocated has escaped from it.
void Machine::close_pool() {
  for (const auto [region, generation] : thread_->pools.back().regions) {
    if (region->generation != generation) continue;
    Diagnostic escape = report("pool-escape", "a pool is released while its memory is still owned");
    if (region->made_at.is_known()) escape.label(region->made_at, "it was allocated here");
    throw Stopped{std::move(escape)};
  }
  thread_->pools.pop_back();
}

/// Ends every way into a region's present bytes.
void Machine::retire(Region& region) {
  if (Views::may_end(region.root, Touch::Write)) views_.access_all(region, Touch::Write, here());
  if (!region.history.empty()) {
    check_race(region, 0, region.size, Touch::Write);
    region.history = {};
  }
  ++region.generation;
  region.freed_at = here();
}

void Machine::free_region(Region& region) {
  if (region.kind != RegionKind::Frame) retire(region);
  std::free(region.data);
  region.data = nullptr;
  region.kind = RegionKind::Free;
  spare_regions_.push_back(&region);
}

Region& Machine::region_of(const Handle& handle) const {
  Region& region = *handle.region;
  if (region.generation == handle.generation) return region;
  if (now_->opcode != Opcode::Drop && now_->opcode != Opcode::BoxFree) {
    check_raw({.region = &region, .generation = handle.generation}, 0);
  }
  stop("double-free", "memory is freed a second time");
}

void Machine::copy(Cells to, Cells from, size_t size) {
  to.assign(from, size);
  use_each_marked(to, size, [](Cells cell, Mark mark) {
    if (mark == Mark::Pointer) Views::retain(cell.get<Pointer>().view);
  });
}

void Machine::move(Cells to, Cells from, size_t size) {
  to.assign(from, size);
  from.mark(size, Mark::Absent);
}

void Machine::forget(Cells cells, size_t size) {
  for_each_marked(cells, size, [&](Cells cell, Mark mark) {
    if (mark == Mark::Pointer) views_.release(cell.get<Pointer>().view);
  });
  cells.mark(size, Mark::Absent);
}

bool Machine::give_up() {
  const size_t size = operand(0).shape->size;
  const Cells value = scratch(size);
  take(operand(0), value);
  for_each_marked(value, size, [](Cells cell, Mark mark) {
    if (mark != Mark::Owner && mark != Mark::Weak) return;
    const auto handle = cell.get<Handle>();
    handle.region->is_given_up |= handle.region->generation == handle.generation;
  });
  forget(value, size);
  return true;
}

void Machine::discard(Cells cells, size_t size) {
  for_each_marked(cells, size, [&](Cells cell, Mark mark) {
    if (mark == Mark::Pointer) return views_.release(cell.get<Pointer>().view);
    // Glue has run the destructor of the value whose shell it leaves behind.
    if (mark == Mark::Destructor && code_->is_glue) return;
    const bool is_end = now_->opcode == Opcode::End || now_->opcode == Opcode::BoxFree ||
                        now_->opcode == Opcode::Return || now_->opcode == Opcode::Unwind;
    Diagnostic lost = is_end ? report("leak", "storage ends while it holds a value that was never dropped")
                             : report("overwritten-owner", "a value that was never dropped is overwritten");
    const Span made_at = mark == Mark::Destructor ? Span{} : cell.get<Handle>().region->made_at;
    if (made_at.is_known()) lost.label(made_at, "its memory was allocated here");
    throw Stopped{std::move(lost)};
  });
  cells.mark(size, Mark::Absent);
}

/// Arc's counts order the threads that change them; any other counts are plain data.
void Machine::touch_counts(Region& region) {
  if (threads_.size() == 1) return;
  if (!region.is_atomic) return check_race(region, region.size, 1, Touch::Write);
  races_.acquire(thread_->number, &region);
  races_.release(thread_->number, &region);
}

/// Says whether that was the last strong handle.
bool Machine::release_strong(Region& region) {
  if (region.strong == 0) stop("double-free", "a value is dropped a second time");
  if (region.strong > 1 || region.weak > 0 || region.is_atomic) touch_counts(region);
  if (--region.strong != 0) return false;
  // The content is yet to go, and may hold the last weak handle.
  ++region.weak;
  return true;
}

/// Gives up a weak handle, or the last strong one once the content is gone.
void Machine::release_content(Region& region) {
  if (region.weak > 1 || region.is_atomic) touch_counts(region);
  if (--region.weak == 0 && region.strong == 0) free_region(region);
}

void Machine::destroy(Cells cells, size_t size) {
  auto release = [&](Cells cell, Mark mark) {
    if (mark == Mark::Pointer) return views_.release(cell.get<Pointer>().view);
    if (mark == Mark::Destructor) stop("leak", "a value is freed without running its destructor");
    Region& region = region_of(cell.get<Handle>());
    if (mark == Mark::Weak) return release_content(region);
    if (release_strong(region)) dying_.push_back(&region);
  };
  use_each_marked(cells, size, release);
  cells.mark(size, Mark::Absent);
  while (!dying_.empty()) {
    Region& region = *dying_.back();
    dying_.pop_back();
    const Cells content = region.cells();
    if (!region.is_buffer &&
        std::memchr(content.marks, static_cast<int>(Mark::Absent), region.size) != nullptr) {
      stop("double-free", "a box is dropped whole, but a part of its content is gone already");
    }
    use_each_marked(content, region.size, release);
    if (region.weak > 1) content.mark(region.size, Mark::Absent);
    release_content(region);
  }
}

void Machine::check_race(Region& region, size_t offset, size_t size, Touch touch) {
  if (threads_.size() == 1) return;
  const Epoch* earlier = races_.access(thread_->number, region, offset, size, touch, here());
  if (earlier == nullptr) return;
  Diagnostic race = report("data-race", concat("this thread", touch == Touch::Write ? " writes" : " reads",
                                               " memory that another uses, and nothing orders the two"));
  if (earlier->span.is_known()) race.label(earlier->span, "the other thread's access");
  throw Stopped{std::move(race)};
}

void Machine::check_leaks() {
  llvm::DenseSet<const Region*> reached;
  std::vector<const Region*> pending;
  for (const auto& [global, region] : globals_) pending.push_back(region);
  for (const Region& region : regions_) {
    if (region.is_given_up) pending.push_back(&region);
  }
  while (!pending.empty()) {
    const Region* region = pending.back();
    pending.pop_back();
    if (region == nullptr || region->kind == RegionKind::Free || !reached.insert(region).second) continue;
    for_each_marked(region->cells(), region->size, [&](Cells cell, Mark mark) {
      if (mark == Mark::Pointer) pending.push_back(cell.get<Pointer>().region);
      if (mark == Mark::Owner || mark == Mark::Weak) pending.push_back(cell.get<Handle>().region);
    });
  }
  for (const Region& region : regions_) {
    const bool is_allocated = region.kind == RegionKind::Heap || region.kind == RegionKind::CBlock;
    if (!is_allocated || reached.contains(&region)) continue;
    Diagnostic leak =
        report("leak", "the program has ended, and memory that no global holds was never freed");
    if (region.made_at.is_known()) leak.label(region.made_at, "it was allocated here");
    throw Stopped{std::move(leak)};
  }
}

}  // namespace tenure::interp
