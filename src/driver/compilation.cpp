#include "driver/compilation.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "base/activity.h"
#include "base/report.h"
#include "base/text.h"
#include "core/sizes.h"
#include "core/well_formed.h"
#include "driver/library_files.h"
#include "interp/interp.h"
#include "moves/moves.h"
#include "ownership/check.h"

namespace tenure::driver {

Compilation::Compilation(Files& files, Request request)
    : request_(std::move(request)),
      loader_(files, request_.packages, sources_, diagnostics_),
      sema_(sources_, loader_, diagnostics_, [this](const sema::Callee& it) { return evaluate_early(it); }),
      lowering_(sema_, program_, diagnostics_) {
  if (has_stand_ins_) lowering_.use_stand_ins();
  struct Stage {
    std::string_view activity;
    bool (Compilation::*run)();
  };
  constexpr Stage kStages[] = {
      {"loading modules", &Compilation::load},
      {"checking types", &Compilation::check_types},
      {"choosing the entry", &Compilation::choose_entry},
      {"lowering to Core", &Compilation::lower},
      {"checking Core's form", &Compilation::check_core},
      {"checking ownership", &Compilation::check_ownership},
      // Last, since only accepted code should run.
      {"evaluating constants", &Compilation::evaluate_constants},
  };
  for (const Stage& stage : kStages) {
    const Activity activity(stage.activity);
    if (request_.on_stage) request_.on_stage(stage.activity);
    was_given_up_ = root_ != nullptr && request_.is_unwanted && request_.is_unwanted();
    if (was_given_up_ || !(this->*stage.run)()) break;
  }
}

/// Whether an error has hidden part of the program, so that nothing else would be shown.
bool Compilation::is_in_doubt() const {
  return llvm::any_of(diagnostics_.all(), [](const Diagnostic& it) { return it.shadow == kEverywhere; });
}

bool Compilation::load() {
  root_ = loader_.root();
  if (root_ == nullptr) return false;
  sema_.mentions().is_wanted = request_.keeps_mentions;
  sema_.load(*root_);
  if (is_in_doubt() && !request_.keeps_mentions) return false;
  if (request_.after_loading) request_.after_loading(*this);
  return true;
}

bool Compilation::check_types() {
  summaries_.reset();
  std::vector<std::string> library_modules;
  if (request_.checks_library) {
    for (const LibraryFile& file : library_files()) library_modules.emplace_back(file.module);
  }
  bodies_ = sema_.check_program(library_modules);
  return !is_in_doubt();
}

bool Compilation::choose_entry() {
  const Span start{root_->start, root_->start};
  tests_ = find_tests(sema_, bodies_, diagnostics_);
  entry_ = sema_.main_function();
  if (request_.entry == Entry::Tests && is_accepted()) {
    entry_ = &sema_.add_harness(sources_.add("<tests>", harness_for(tests_), start));
  } else if (request_.entry == Entry::Main && entry_ == nullptr) {
    diagnostics_.error("no-main", start, "this program has no `main` function").help("add `fn main() { … }`");
  }
  return true;
}

bool Compilation::lower() {
  for (const sema::Body* body : bodies_) lowering_.add_root(*body);
  if (entry_ != nullptr && is_accepted()) lowering_.add_entry(*entry_);
  lowering_.finish();
  return !is_in_doubt();
}

bool Compilation::check_core() {
  Diagnostics faults;
  if (!is_accepted()) return true;
  if (request_.checks_core && core::check_well_formed(program_, faults)) {
    for (const core::Function& function : program_.functions) {
      if (function.body != nullptr) moves::check_placed(program_, function, faults);
    }
  }
  if (!faults.has_errors()) return core::check_sizes(program_, diagnostics_);
  std::string text = "the compiler made ill-formed Core";
  for (const Diagnostic& fault : faults.all()) text += '\n' + render_text(fault, sources_, Colour::Off);
  internal_error(text);
}

bool Compilation::check_ownership() {
  check_views(diagnostics_);
  return is_accepted();
}

void Compilation::check_views(Diagnostics& errors) {
  if (has_stand_ins_) {
    // What passes with stand-ins passes without, but any complaint may be their doing.
    Diagnostics complaints;
    summaries_.emplace(ownership::check(program_, complaints));
    if (complaints.all().empty()) return;
    lowering_.replace_stand_ins();
    has_stand_ins_ = false;
  }
  summaries_.emplace(ownership::check(program_, errors));
}

bool Compilation::check_views_early(List<const sema::Body*> bodies, size_t limit, Diagnostics& errors) {
  if (is_in_doubt()) return false;
  for (const sema::Body* body : bodies) lowering_.add_root(*body);
  Diagnostics too_large;
  if (!lowering_.complete_so_far() || program_.functions.size() > limit || is_in_doubt() ||
      !core::check_sizes(program_, too_large))
    return false;
  check_views(errors);
  return true;
}

/// A constant that turns out to be plain data is no longer made at start-up.
bool Compilation::evaluate_constants() {
  // One that needs a failed constant fails in silence.
  llvm::DenseSet<core::FunctionId> failed;
  const interp::Prepare has_not_failed = [&](core::FunctionId function) {
    return !failed.contains(function);
  };
  std::erase_if(program_.startup, [&](core::GlobalId id) {
    const core::Global global = program_.globals[id];
    if (!global.is_const) return false;
    const interp::Evaluation result =
        interp::evaluate(program_, sources_, global.initializer, global.span, diagnostics_, has_not_failed);
    if (result.kind == interp::Evaluation::Kind::Failed) failed.insert(global.initializer);
    program_.globals[id].value = result.value;
    return result.kind == interp::Evaluation::Kind::Plain;
  });
  return true;
}

/// Types need these in the middle of their checking, as in `[T; N]`.
std::optional<sema::Evaluated> Compilation::evaluate_early(const sema::Callee& constant) {
  const core::FunctionId initializer = lowering_.initializer_of(constant);
  if (initializer == core::FunctionId::None) return std::nullopt;
  const interp::Evaluation result =
      interp::evaluate(program_, sources_, initializer, constant.item->span, diagnostics_);
  if (result.kind != interp::Evaluation::Kind::Plain) return std::nullopt;
  auto convert = [&](auto& self, core::ConstantId id) -> sema::Evaluated {
    const core::Constant& data = program_.constants[id];
    sema::Evaluated value{data.bits};
    for (const core::ConstantId part : data.parts) value.parts.push_back(self(self, part));
    for (const uint8_t byte : data.bytes) value.parts.push_back({byte});
    return value;
  };
  return convert(convert, result.value);
}

}  // namespace tenure::driver
