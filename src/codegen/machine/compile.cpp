#include "codegen/machine/compile.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/ThreadPool.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include "base/diagnostic.h"
#include "base/text.h"
#include "codegen/machine/fast_paths.h"
#include "codegen/machine/optimize.h"
#include "codegen/machine/straight_runs.h"

namespace tenure::codegen {
namespace {

std::unique_ptr<llvm::TargetMachine> make_machine(const Plan& plan) {
  const llvm::Triple triple("x86_64-unknown-linux-gnu");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) internal_error(error);
  const bool is_native = plan.options.cpu == Cpu::Native;
  llvm::SubtargetFeatures features;
  // For atomics of 128 bits.
  features.AddFeature("cx16");
  if (is_native) {
    for (const auto& [name, is_present] : llvm::sys::getHostCPUFeatures())
      features.AddFeature(name, is_present);
  }
  llvm::TargetOptions options;
  options.UseInitArray = true;
  // A short loop that straddles two cache lines can take nearly twice as long.
  if (plan.is_release()) options.LoopAlignment = 64;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, is_native ? llvm::sys::getHostCPUName() : "x86-64", features.getString(), options,
      llvm::Reloc::PIC_, llvm::CodeModel::Small,
      plan.is_release() ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));
}

void verify([[maybe_unused]] const llvm::Module& module) {
#ifndef NDEBUG
  std::string problems;
  llvm::raw_string_ostream out(problems);
  if (llvm::verifyModule(module, &out)) internal_error("the generated code is malformed: " + problems);
#endif
}

/// All that `finish` may depend on beside the module. The cache knows of nothing else.
std::string settings_of(const Plan& plan, const llvm::TargetMachine& machine) {
  const Options& options = plan.options;
  return concat(index_of(options.profile), index_of(options.allocator), index_of(options.sanitizer),
                index_of(options.cpu), index_of(options.output), int{plan.has_pools}, int{plan.has_threads},
                machine.getTargetCPU().str(), machine.getTargetFeatureString().str());
}

Bytes finish(Unit& unit, llvm::TargetMachine& machine) {
  const Plan& plan = unit.plan;
  optimize(unit.module, machine, plan.options);
  if (plan.is_release() && plan.uses_own_allocator()) inline_fast_paths(unit);

  Bytes bytes;
  llvm::raw_svector_ostream out(bytes);
  if (plan.options.output == Output::LlvmIr) {
    unit.module.print(out, nullptr);
  } else {
    const auto passes =
        plan.is_release() ? std::make_unique<llvm::legacy::PassManager>() : std::make_unique<QuickPasses>();
    machine.addPassesToEmitFile(*passes, out, nullptr, llvm::CodeGenFileType::ObjectFile);
    passes->run(unit.module);
  }
  return bytes;
}

Bytes compile_unit(const Plan& plan, const Sources& sources, uint32_t index) {
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine(plan);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("tenure", context);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  module.setPICLevel(llvm::PICLevel::BigPIC);
  module.setPIELevel(llvm::PIELevel::Large);
  if (plan.is_release()) module.setRtLibUseGOT();

  Unit unit(plan, sources, index, module);
  unit.emit();
  verify(module);
  if (plan.options.cache_folder.empty()) return finish(unit, *machine);

  const CacheEntry entry(plan.options.cache_folder, module, settings_of(plan, *machine));
  if (std::optional<Bytes> kept = entry.load()) return std::move(*kept);
  Bytes object = finish(unit, *machine);
  entry.store(object);
  return object;
}

}  // namespace

std::vector<Bytes> compile_units(const Plan& plan, const Sources& sources) {
  // A file's lines are indexed on first use, which only one thread may do.
  for (const SourceFile& file : sources.files()) {
    if (!file.is_library) static_cast<void>(sources.position(file.start));
  }
  if (plan.units.size() == 1) return {compile_unit(plan, sources, 0)};

  std::vector<Bytes> objects(plan.units.size());
  llvm::DefaultThreadPool threads;
  for (uint32_t index = 0; index < objects.size(); ++index) {
    threads.async([&, index] { objects[index] = compile_unit(plan, sources, index); });
  }
  threads.wait();
  return objects;
}

}  // namespace tenure::codegen
