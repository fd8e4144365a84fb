#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

#include <array>
#include <deque>
#include <vector>

#include "sema/sema.h"
#include "syntax/parse.h"

namespace tenure::sema {

enum class Namespace : uint8_t { Types, Values };

/// The outcome of looking up a name.
struct Found {
  const Item* item = nullptr;
  /// Those of the item, or of the `use` that led to it.
  ast::Visibility visibility = ast::Visibility::Public;
  const Module* owner = nullptr;
  /// It names a `use` that has been reported.
  bool is_broken = false;

  explicit operator bool() const { return item != nullptr || is_broken; }
};

struct Import {
  enum class State : uint8_t { Waiting, UnderWay, Done };
  const ast::UseItem* syntax;
  const Module* module;
  State state = State::Waiting;
  /// By namespace. A glob's module or enum is among the types.
  std::array<const Item*, 2> items{};
};

/// A file, a folder, or a block that declares items.
struct Module : NodeOf<Item, ItemKind::Module> {
  ModuleLoader::Root root = ModuleLoader::Root::Program;
  std::string path;
  /// The unit of privacy: itself, or for a block the file that it is in.
  const Module* file = nullptr;
  /// For a block, the scope around it.
  const Module* outer = nullptr;
  const Module* super = nullptr;
  /// The root of `std`, of the program or of a dependency.
  const Module* package = nullptr;
  bool sees_private_items = false;

  std::array<llvm::DenseMap<Symbol, const Item*>, 2> names;
  llvm::DenseMap<Symbol, llvm::SmallVector<Import*, 1>> named_imports;
  std::vector<Import*> globs;
  std::vector<Import*> imports;
  mutable llvm::DenseMap<Symbol, const Module*> children;
  mutable bool is_searching_globs = false;
};

const ast::Attribute* find_attribute(List<ast::Attribute> attributes, std::string_view name);
const Item* find_named(List<const Item*> items, Symbol name);
/// "function", "struct" and so on.
std::string_view describe(const Item& item);

/// Loads modules, declares their items and finds names in them.
class Modules {
 public:
  Modules(Context& context, ModuleLoader& loader) : context_(context), loader_(loader) {}

  void load_program(const SourceFile& root);
  const Module& load_harness(const SourceFile& file);
  [[nodiscard]] const Module& program() const { return *program_; }
  const Module& library();
  const Module& prelude();
  /// The file or folder of that name in `parent`, loaded; null if there is none.
  const Module* child(const Module& parent, Symbol name);
  const Module& declare_block(const Module& outer, List<const ast::Item*> items);
  /// Declares impls that the compiler wrote.
  void declare_generated(const Module& module, std::string text, Span origin);
  List<const Item*> members(const Impl& impl);
  /// Null if it has none of that name.
  const Item* member_named(const Impl& impl, Symbol name);

  /// Looks in a module or an enum.
  Found member(const Item& container, Symbol name, Namespace space);
  /// Looks for the first name of a path.
  Found in_scope(const Module& scope, Symbol name, Namespace space);
  /// As `member` and `in_scope`, but reports a name that is missing or private, and gives null.
  const Item* expect_member(const Item& container, ast::Name name, Namespace space, const Module& from);
  /// `others` are further names to suggest, such as locals.
  Diagnostic& report_unknown(const Module& scope, ast::Name name, Namespace space, List<Symbol> others = {});

  static bool is_visible(ast::Visibility visibility, const Module& owner, const Module& from);
  bool is_imported(const Trait& trait, const Module& scope);
  [[nodiscard]] List<const Trait*> traits_with_member(Symbol name) const;

  /// Every item declared so far, but for members. It grows as modules load.
  [[nodiscard]] const std::vector<const Item*>& items() const { return items_; }

 private:
  Module& add_module(ModuleLoader::Root root, std::string path, Symbol name, const Module* super);
  void load_file(Module& module, const SourceFile& file);
  /// The root of the dependency that `package` knows by that name, loaded; null if there is none.
  const Module* dependency(const Module& package, Symbol name);
  void declare_all(Module& module, List<const ast::Item*> items, bool is_library);
  Item* make_item(const ast::Item& syntax, const Module& module, const Item* parent, bool is_library);
  List<const Item*> make_members(const Item& parent, List<const ast::Item*> members);
  /// Empty unless it is an inherent impl of the library's, whose members are many and are read one by one.
  List<syntax::SkimmedMember> skimmed_members(const Impl& impl);
  const Item* read_member(const Impl& impl, const syntax::SkimmedMember& member);
  void make_variants(Adt& adt);
  void bind_name(Module& module, const Item& item, Namespace space);

  void report_missing(const Item& container, ast::Name name, Namespace space);
  std::string how_to_reach(const Module& scope, Symbol name, Namespace space);
  std::string path_in_program(const Module& scope, Symbol name, Namespace space);
  std::string path_in_library(const Module& scope, Symbol name, Namespace space);

  void resolve_waiting_imports();
  void resolve(Import& import);
  Found declared(const Module& module, Symbol name, Namespace space);
  Found through_globs(const Module& module, Symbol name, Namespace space);

  Context& context_;
  ModuleLoader& loader_;
  std::deque<Module> modules_;
  std::deque<Import> imports_;
  size_t imports_resolved_ = 0;
  unsigned imports_under_way_ = 0;
  /// The first names of the paths in the user's files, each of which may load a module.
  std::deque<std::pair<const Module*, Symbol>> waiting_heads_;
  std::vector<const Item*> items_;
  Module* program_ = nullptr;
  llvm::DenseMap<Symbol, const Module*> dependencies_;
  const Module* library_ = nullptr;
  const Module* prelude_ = nullptr;
  llvm::DenseMap<Symbol, llvm::SmallVector<const Trait*, 2>> traits_by_member_;
  llvm::DenseMap<std::pair<const Item*, Symbol>, const Variant*> variants_;
  llvm::DenseMap<std::pair<const Module*, const Trait*>, bool> imported_traits_;
  llvm::DenseMap<const Impl*, List<syntax::SkimmedMember>> skimmed_;
  llvm::DenseMap<const syntax::SkimmedMember*, const Item*> read_members_;
};

}  // namespace tenure::sema
