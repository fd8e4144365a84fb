#pragma once

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "core/layout.h"
#include "interp/code.h"
#include "interp/interp.h"
#include "interp/races.h"
#include "interp/thread.h"
#include "interp/views.h"
#include "runtime/panic.h"

namespace tenure::interp {

/// Thrown when the machine cannot go on. It has no report if `Prepare` has given one.
struct Stopped {
  std::optional<Diagnostic> report;
};

struct HostFunction;

/// Core's abstract machine. Each group of its private functions has the source file that it names.
class Machine {
 public:
  /// With `prepare`, it evaluates a constant.
  Machine(const core::Program& program, const Sources& sources, const Options& options,
          const Prepare* prepare);
  ~Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// Calls a function without parameters, and gives the region that holds its result; null if it panics.
  Region* call_root(core::FunctionId function);
  /// Returns false if the initializer panics.
  bool make_global(core::GlobalId global);
  /// Stops if there is memory that no global reaches.
  void check_leaks();
  /// Adds a value to `program`'s constants. None if it is not plain data.
  core::ConstantId to_constant(core::Program& program, Cells value, core::TypeId type, uint32_t extent = 0);

  /// An error at the running instruction.
  [[nodiscard]] Diagnostic report(std::string_view code, std::string message) const;
  [[nodiscard]] uint64_t panic_points() const { return panic_points_; }
  /// The user's code in which the latest panic started.
  [[nodiscard]] Span panic_span() const { return panic_span_; }

 private:
  using Fault = runtime::Fault;

  // machine.cpp: the loop, jumps, faults and reports. An instruction that returns false has faulted.
  void run_to_depth(size_t depth);
  bool execute();
  bool jump(size_t target);
  bool switch_value();
  bool fault(Fault fault, uint64_t first = 0, uint64_t second = 0);
  bool inject_panic();
  void go_to_panic_block();
  void note_panic_place();
  [[noreturn]] void stop(std::string_view code, std::string message) const;
  [[noreturn]] void exhaust(const char* line) const;
  [[nodiscard]] std::string name_of(const Operand& operand) const;
  /// The user's code that is running, or that called the library code that is.
  [[nodiscard]] Span here() const { return code_->is_library ? thread_->frames.back().blame : now_->span; }
  [[nodiscard]] const Operand& operand(size_t position) const { return now_->first_operand[position]; }

  // calls.cpp
  Code& code_of(core::FunctionId function);
  void prepare(core::FunctionId function);
  bool call(core::FunctionId callee);
  bool call_code(Code& code, size_t first_operand);
  core::FunctionId dispatch(core::FunctionId callee, size_t& first_operand);
  bool fits_call(core::FunctionId callee, size_t first_operand);
  Frame new_frame(Code& code);
  void enter(const Frame& frame);
  void resume();
  void leave(bool has_returned);
  void end_frame();
  bool drop();

  // host.cpp
  bool call_host(core::FunctionId callee, size_t first_operand);
  std::optional<Uint128> run_host(const HostFunction& host, List<Uint128> words);
  const HostFunction& host_function(core::FunctionId callee);

  // places.cpp
  bool find_places();
  bool find(const Operand& operand, Location& found);
  bool is_present(const Operand& operand);
  Location start_of(const Operand& operand);
  [[nodiscard]] bool is_only_passed_on(const Operand& operand) const;
  bool hop(const Hop& hop, const Operand& operand, Location& place);
  void check_target(const Pointer& pointer, const Shape& shape);
  Region& enter_handle(Location& place, const Operand& operand, bool is_frozen);
  void follow(Location& place, const Operand& operand);
  void check_view(const Pointer& pointer, const Operand& operand) const;
  void check_raw(const Pointer& pointer, size_t size) const;
  uint64_t index_value(const Operand& index);
  void touch(const Location& place, size_t size, Touch touch);
  void end_views(const Location& place, size_t size, Touch touch);
  void hold(View* view, const uint8_t* handle = nullptr, uint32_t previous = kNoId);
  void let_go(size_t count);

  // operands.cpp
  [[nodiscard]] const Location& location(const Operand& operand) const { return places_[operand.position]; }
  size_t size_of(const Shape& shape, uint32_t extent);
  size_t size_of(const Operand& operand);
  size_t length_of(const Operand& operand);
  size_t stride_of(const Operand& operand) { return shapes_.of(operand.shape->element).stride(); }
  const Shape& member_shape(core::TypeId dyn, uint32_t member);
  /// Where it lies, without touching it.
  [[nodiscard]] Cells cells_of(const Operand& operand) const;
  /// Touches it. `open` also requires it present, and `vacate` leaves it absent.
  Cells reach(const Operand& operand, Touch touch);
  Cells open(const Operand& operand, Touch touch);
  Cells vacate(const Operand& operand);
  /// Copies or moves a value into absent cells.
  void take(const Operand& operand, Cells into);
  /// Room for a result, which `store_result` then moves to its place.
  Cells scratch(size_t size);
  void store_result(Cells value);
  [[noreturn]] void stop_absent(const Operand& operand) const;
  /// Reads a scalar, a pointer or a handle, and moves nothing.
  template <typename T>
  T peek(const Operand& operand);
  /// Makes absent the scalars that were moved into an instruction, once it can no longer fault.
  void consume_scalars();
  bool done();
  template <typename T>
  bool give(const T& value, Mark mark = Mark::Data);

  // memory.cpp
  Region& allocate(RegionKind kind, size_t size);
  void resize(Region& region, size_t size, size_t from, size_t to, size_t kept);
  void place_in_pool(Region& region);
  void close_pool();
  void retire(Region& region);
  void free_region(Region& region);
  Region& region_of(const Handle& handle) const;
  static void copy(Cells to, Cells from, size_t size);
  static void move(Cells to, Cells from, size_t size);
  /// Makes cells absent, and stops if that loses something that needs a drop.
  void discard(Cells cells, size_t size);
  /// Makes cells absent, and frees what they own.
  void destroy(Cells cells, size_t size);
  bool give_up();
  void forget(Cells cells, size_t size);
  bool release_strong(Region& region);
  void release_content(Region& region);
  void touch_counts(Region& region);
  void check_race(Region& region, size_t offset, size_t size, Touch touch);

  // constants.cpp
  Cells make_literal(const core::Literal& literal, const Shape& shape);
  void write_constant(Cells into, core::ConstantId constant, const Shape& shape);
  Pointer view_of_constant(core::ConstantId constant, core::TypeId type);
  bool view_global();

  // values.cpp
  static void start_value(Cells into, const Shape& shape, uint32_t variant);
  bool use();
  Pointer make_view(const Location& place, size_t size, bool is_exclusive);
  bool view();
  bool make();
  bool repeat();
  bool unsize();
  uint32_t member_for(const Shape& from, const Shape& to, uint32_t old_member);
  bool box_new();
  bool box_free();
  bool replace();
  bool swap();
  static void swap_cells(Cells first, Cells second, size_t size);
  [[nodiscard]] uint32_t variant_at(Cells value, const Shape& shape) const;
  uint32_t read_variant(const Operand& operand);

  // scalars.cpp
  bool compute();
  template <typename T>
  bool compute_as();
  template <typename T>
  bool compute_integer(T left, T right);
  template <typename T>
  bool compute_float(T left, T right);
  template <typename T>
  bool divide(T left, T right);
  template <typename T>
  bool shift(T left);
  template <typename T>
  bool cast(T value);

  // slices.cpp
  bool split();
  bool slice_swap();
  bool slice_copy();
  bool compare_bytes();
  std::optional<Cells> byte_window(size_t size, Touch touch);
  bool bytes_load();
  bool bytes_store();
  bool bytes_match();

  // buffers.cpp
  struct Buffer;
  Buffer open_buffer(const Operand& operand, Touch touch);
  Buffer new_buffer(const Shape& shape, Cells handle);
  bool check_room(const Buffer& buffer, uint64_t more);
  void reserve(Buffer& buffer, uint64_t more);
  void relocate(Buffer& buffer, size_t front, size_t room);
  Cells open_gap(Buffer& buffer, size_t at, size_t count);
  static void close_gap(Buffer& buffer, size_t at, size_t count);
  bool buffer_new();
  bool buffer_reserve();
  bool buffer_shrink();
  bool buffer_convert();
  bool buffer_insert();
  bool buffer_remove();
  bool buffer_extend();
  bool buffer_fill();
  bool buffer_truncate();
  bool buffer_move();

  // raw.cpp
  Pointer read_raw(size_t size);
  bool raw_of();
  bool raw_offset();
  bool raw_read();
  bool raw_write();
  bool raw_slice();
  bool call_c(Symbol name);
  Pointer c_allocate(uint64_t size, Mark content);
  Region& c_block(const Pointer& pointer);
  bool box_into_raw();
  bool box_from_raw();
  bool give_box_at(const Pointer& pointer);

  // shares.cpp
  Region& counted_region();
  bool give_variant(uint32_t variant, Cells field, size_t size);
  bool share_slice();
  bool share_clone();
  bool share_upgrade();
  bool share_unwrap();
  bool share_drain();
  Cells open_cell(Touch touch);
  bool cell_swap();
  bool cell_peek();
  bool atomic();

  // threads.cpp
  void end_turn();
  Thread& next_thread();
  void switch_to(Thread& thread);
  void cut_turn();
  void maybe_cut_turn();
  void wait(ThreadState state);
  Thread* find_thread(uint64_t id);
  bool has_ended(uint64_t id);
  bool spawn();
  void end_thread();
  bool join();
  std::optional<uint64_t> call_thread_service(ThreadService service, List<Uint128> words);
  std::optional<uint64_t> park(const uint64_t* word, uint64_t expected, uint64_t nanoseconds,
                               const uint64_t* holder);
  void wake(const uint64_t* word, uint64_t count);

  const core::Program& program_;
  const Sources& sources_;
  const Options& options_;
  const Prepare* prepare_;
  Shapes shapes_;
  core::Layouts layouts_;
  Views views_;
  Races races_;

  /// What is known of each function that has been called.
  struct Callee {
    bool is_prepared = false;
    std::unique_ptr<Code> code;
    const HostFunction* host = nullptr;
  };
  llvm::DenseMap<uint32_t, Callee> callees_;

  std::deque<Region> regions_;
  std::vector<Region*> spare_regions_;
  std::vector<Region*> dying_;
  Region* no_memory_ = nullptr;
  llvm::BumpPtrAllocator literals_;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, Pointer> constant_views_;
  /// Null while a global is being made.
  llvm::DenseMap<uint32_t, Region*> globals_;
  Span panic_span_;

  std::vector<std::unique_ptr<Thread>> threads_;
  Thread* thread_ = nullptr;
  std::vector<uint32_t> spare_thread_numbers_;
  uint32_t last_thread_id_ = 1;
  uint64_t parkings_ = 0;
  std::mt19937_64 random_;
  /// The running thread's top frame.
  Code* code_ = nullptr;
  Region* frame_ = nullptr;
  const Instruction* now_ = nullptr;
  const Instruction* next_ = nullptr;
  /// The places of `now_`, by position.
  std::vector<Location> places_;
  std::vector<uint8_t> scratch_;

  /// Instructions left of this turn, and those of all turns that have begun.
  uint64_t fuel_ = 1;
  uint64_t steps_ = 0;
  uint64_t panic_points_ = 0;
};

inline Cells Machine::cells_of(const Operand& operand) const {
  if (operand.form == Form::Plain) return frame_->cells(frame_->data + operand.offset);
  return operand.form == Form::Literal ? operand.literal : location(operand).cells();
}

inline Cells Machine::reach(const Operand& operand, Touch how) {
  if (operand.needs_walk()) touch(location(operand), size_of(operand), how);
  return cells_of(operand);
}

template <typename T>
T Machine::peek(const Operand& operand) {
  const Cells cells = reach(operand, Touch::Read);
  if (cells.marks[0] == Mark::Absent) stop_absent(operand);
  return cells.get<T>();
}

/// Ends an instruction that has no result.
inline bool Machine::done() {
  if (now_->moves_scalars) consume_scalars();
  return true;
}

/// Ends an instruction by storing its result, and returns true.
template <typename T>
bool Machine::give(const T& value, Mark mark) {
  done();
  const Operand& result = now_->result;
  if (result.form == Form::None) return true;
  (std::is_class_v<T> ? vacate(result) : reach(result, Touch::Write)).set(value, mark);
  return true;
}

}  // namespace tenure::interp
