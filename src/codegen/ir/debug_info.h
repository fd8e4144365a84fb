#pragma once

#include <llvm/IR/DIBuilder.h>

#include "codegen/ir/builder.h"

namespace tenure::codegen {

/// The DWARF of one unit. Only the user's functions have any, so a debugger steps over the library.
class DebugInfo {
 public:
  explicit DebugInfo(Unit& unit);
  void finish() { builder.finalize(); }

  /// Has gdb load gdb_printers.py, if the user trusts the executable. One unit does this.
  void attach_script();
  llvm::DISubprogram* subprogram(const Function& function);
  llvm::DIType* type(TypeId id);
  /// Describes a view, or a parameter that is one in all but name.
  llvm::DIType* pointer(TypeId target);

  llvm::DIBuilder builder;

 private:
  struct Alternative {
    llvm::DICompositeType* payload;
    /// Nothing for the variant that any other tag means.
    std::optional<uint64_t> tag;
  };

  llvm::DIFile* file_at(Span span);
  llvm::DIType* describe(TypeId id);
  llvm::DIType* describe_fields(TypeId id);
  llvm::DIType* describe_buffer(TypeId id);
  llvm::DIType* describe_text(llvm::StringRef name, TypeId byte);
  llvm::DIType* slice(llvm::StringRef name, uint64_t size, TypeId element);
  llvm::DIType* pointer_and_words(llvm::StringRef name, uint64_t size, llvm::DIType* pointee,
                                  List<const char*> fields);
  llvm::DICompositeType* record(llvm::StringRef name, uint64_t size);
  llvm::DIType* member(llvm::DIScope* owner, llvm::StringRef name, llvm::DIType* type, uint64_t offset);
  void add_fields(llvm::DICompositeType*& owner, TypeId id, uint32_t variant);
  void add_variants(llvm::DICompositeType*& owner, std::optional<Part> tag, List<Alternative> alternatives);
  llvm::DIType* integer(unsigned bits, bool is_signed = false);

  Unit& unit_;
  llvm::DICompileUnit* compile_unit_;
  llvm::DenseMap<const SourceFile*, llvm::DIFile*> files_;
  llvm::DenseMap<TypeId, llvm::DIType*> types_;
};

/// The lines and locals of the function being written.
class FunctionDebugInfo {
 public:
  FunctionDebugInfo(Builder& b, const Function& function);

  /// What is written from now on belongs to `span`.
  void locate(Span span);
  /// Comes once for each local, before it is used. A value in registers is not shown.
  void declare(LocalId local, const Datum& storage);
  /// A local that is moved or dropped is shown as gone.
  void set_presence(LocalId local, bool is_present);

 private:
  /// Where a name stands for one of the several locals that have it.
  struct Scope {
    Span extent;
    llvm::DILocalScope* node;
    uint32_t outer;
  };
  struct Movable {
    llvm::DILocalVariable* variable;
    Value* slot;
    llvm::DIExpression* path;
  };

  void find_scopes();
  [[nodiscard]] llvm::DILocalScope* scope_at(uint32_t offset) const;
  [[nodiscard]] llvm::DILocation* location_in(llvm::DILocalVariable* variable) const;

  Builder& b_;
  DebugInfo& info_;
  const Function& function_;
  llvm::DISubprogram* subprogram_;
  /// In order of their starts.
  std::vector<Scope> scopes_;
  llvm::DenseMap<LocalId, llvm::DILocalScope*> own_scopes_;
  llvm::DenseMap<LocalId, Movable> movables_;
};

}  // namespace tenure::codegen
