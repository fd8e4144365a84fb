#include "codegen/ir/debug_info.h"

#include <llvm/ADT/MapVector.h>

#include "codegen/embedded.h"
#include "core/access.h"

namespace tenure::codegen {

namespace dwarf = llvm::dwarf;

DebugInfo::DebugInfo(Unit& unit) : builder(unit.module), unit_(unit) {
  unit.module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  unit.module.addModuleFlag(llvm::Module::Max, "Dwarf Version", 4);
  const auto& files = unit.sources.files();
  const auto root = llvm::find_if(files, [](const SourceFile& file) { return !file.is_library; });
  const bool is_release = unit.plan.is_release();
  // Tenure's expressions and enums are near enough to Rust's for a debugger to read and print them so.
  compile_unit_ = builder.createCompileUnit(
      dwarf::DW_LANG_Rust, file_at({root->start}), "tenure", is_release, "", 0, "",
      is_release ? llvm::DICompileUnit::LineTablesOnly : llvm::DICompileUnit::FullDebug, 0, true, false,
      llvm::DICompileUnit::DebugNameTableKind::None);
}

void DebugInfo::attach_script() {
  // The first byte says that a Python script follows its name.
  llvm::Constant* entry =
      llvm::ConstantDataArray::getString(unit_.context, "\4tenure-printers\n" + std::string(gdb_script()));
  auto* script = new llvm::GlobalVariable(unit_.module, entry->getType(), true,
                                          llvm::GlobalValue::InternalLinkage, entry, "gdb.script");
  script->setSection(".debug_gdb_scripts");
  script->setAlignment(llvm::Align(1));
}

llvm::DIFile* DebugInfo::file_at(Span span) {
  const SourceFile& source = unit_.sources.file_at(span.begin);
  llvm::DIFile*& file = files_[&source];
  // The folder stays relative, so that a build gives the same bytes anywhere.
  return file != nullptr ? file : file = builder.createFile(source.path, ".");
}

llvm::DISubprogram* DebugInfo::subprogram(const Function& function) {
  llvm::DIScope* scope = compile_unit_;
  llvm::StringRef name = function.name.text();
  for (; name.contains("::"); name = name.split("::").second)
    scope = builder.createNameSpace(scope, name.split("::").first, false);
  const uint32_t line = unit_.sources.position(function.span.begin).line;
  return builder.createFunction(scope, name, "", file_at(function.span), line,
                                builder.createSubroutineType(builder.getOrCreateTypeArray({})), line,
                                llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
}

FunctionDebugInfo::FunctionDebugInfo(Builder& b, const Function& function)
    : b_(b), info_(*b.unit.debug_info), function_(function), subprogram_(info_.subprogram(function)) {
  b.function.setSubprogram(subprogram_);
  if (!b.plan.is_release()) find_scopes();
}

/// Core has no scopes, and most names need none. One that is bound twice holds from the end of the local's
/// first definition to its last `end`.
void FunctionDebugInfo::find_scopes() {
  const Body& body = *function_.body;
  llvm::SmallDenseMap<Symbol, uint32_t, 16> bindings;
  for (const Local& local : body.locals) ++bindings[local.name];
  llvm::SmallMapVector<LocalId, Span, 8> extents;
  auto extent_of = [&](PlaceId place) -> Span* {
    const LocalId id = body.places[place].local;
    const Symbol name = body.locals[id].name;
    if (name.empty() || bindings[name] < 2 || index_of(id) <= body.param_count) return nullptr;
    return &extents.try_emplace(id, Span{UINT32_MAX, 0}).first->second;
  };
  for (const Block& block : body.blocks) {
    for (const Instruction& instruction : block.instructions) {
      const bool is_end = instruction.op == Op::End;
      const PlaceId place = is_end ? body.operands_of(instruction)[0].place() : instruction.result;
      Span* extent = place == PlaceId::None || !instruction.span.is_known() ? nullptr : extent_of(place);
      if (extent == nullptr) continue;
      is_end ? extent->end = std::max(extent->end, instruction.span.end)
             : extent->begin = std::min(extent->begin, instruction.span.end);
    }
  }

  auto sorted = extents.takeVector();
  llvm::sort(sorted, [](const auto& a, const auto& b) {
    return std::pair(a.second.begin, a.first) < std::pair(b.second.begin, b.first);
  });
  for (const auto& [id, extent] : sorted) {
    if (extent.begin == UINT32_MAX) continue;
    uint32_t outer = scopes_.size() - 1;
    while (outer != kNoId && scopes_[outer].extent.end <= extent.begin) outer = scopes_[outer].outer;
    llvm::DILocalScope* node = info_.builder.createLexicalBlock(
        outer == kNoId ? subprogram_ : scopes_[outer].node, subprogram_->getFile(), 0, 0);
    scopes_.push_back({{extent.begin, extent.end > extent.begin ? extent.end : UINT32_MAX}, node, outer});
    own_scopes_[id] = node;
  }
}

llvm::DILocalScope* FunctionDebugInfo::scope_at(uint32_t offset) const {
  uint32_t index =
      llvm::partition_point(scopes_, [&](const Scope& scope) { return scope.extent.begin <= offset; }) -
      scopes_.begin() - 1;
  while (index != kNoId && scopes_[index].extent.end <= offset) index = scopes_[index].outer;
  return index == kNoId ? subprogram_ : scopes_[index].node;
}

void FunctionDebugInfo::locate(Span span) {
  const Sources& sources = b_.unit.sources;
  if (!span.is_known() || &sources.file_at(span.begin) != &sources.file_at(function_.span.begin)) {
    if (b_.getCurrentDebugLocation()) return;
    span = function_.span;
  }
  // Without columns the line table has one row for a statement, which is all that stepping needs.
  b_.SetCurrentDebugLocation(
      llvm::DILocation::get(b_.getContext(), sources.position(span.begin).line, 0, scope_at(span.begin)));
}

llvm::DILocation* FunctionDebugInfo::location_in(llvm::DILocalVariable* variable) const {
  return llvm::DILocation::get(b_.getContext(), variable->getLine(), 0, variable->getScope());
}

void FunctionDebugInfo::declare(LocalId id, const Datum& storage) {
  const Local& local = function_.body->locals[id];
  if (local.name.empty() || !local.span.is_known() || !storage.in_memory() || b_.plan.is_release()) return;
  const bool is_unsized = b_.type(storage.type).is_unsized();
  llvm::DIType* type = is_unsized ? info_.pointer(storage.type) : info_.type(storage.type);
  llvm::SmallVector<uint64_t, 2> path;
  Datum slot = storage;
  if (!llvm::isa<llvm::AllocaInst>(storage.base)) {
    // An address in a register would soon be lost.
    slot = {storage.type, b_.stack_slot(is_unsized ? 16 : 8, 8)};
    b_.write(slot, 0, b_.address(storage));
    is_unsized ? b_.write(slot, 8, storage.extent) : path.push_back(dwarf::DW_OP_deref);
  }

  llvm::DIBuilder& builder = info_.builder;
  const uint32_t line = b_.unit.sources.position(local.span.begin).line;
  const bool is_param = index_of(id) - 1 < function_.params.size();
  llvm::DILocalVariable* variable =
      is_param ? builder.createParameterVariable(subprogram_, local.name.text(), index_of(id),
                                                 subprogram_->getFile(), line, type)
               : builder.createAutoVariable(own_scopes_.lookup_or(id, subprogram_), local.name.text(),
                                            subprogram_->getFile(), line, type);
  // LLVM follows each such local through each block, so in a huge function few are shown as gone.
  constexpr size_t kMostWork = 20'000;
  const bool is_affordable = (movables_.size() + 1) * function_.body->blocks.size() <= kMostWork;
  if (b_.type(storage.type).is_copy || mode_of(function_, id) != Mode::Sink || !is_affordable) {
    builder.insertDeclare(slot.base, variable, builder.createExpression(path), location_in(variable),
                          b_.GetInsertBlock());
    return;
  }
  path.push_back(dwarf::DW_OP_deref);
  movables_[id] = {variable, slot.base, builder.createExpression(path)};
  if (is_param) set_presence(id, true);
}

void FunctionDebugInfo::set_presence(LocalId local, bool is_present) {
  const auto found = movables_.find(local);
  if (found == movables_.end()) return;
  const Movable& movable = found->second;
  info_.builder.insertDbgValueIntrinsic(is_present ? movable.slot : llvm::PoisonValue::get(b_.getPtrTy()),
                                        movable.variable,
                                        is_present ? movable.path : info_.builder.createExpression(),
                                        location_in(movable.variable), b_.GetInsertBlock());
}

}  // namespace tenure::codegen
