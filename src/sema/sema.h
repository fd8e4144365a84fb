#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "sema/mentions.h"
#include "sema/tree.h"

namespace tenure::sema {

/// Finds the files of modules. A path is a module's names joined by `/`, such as `shapes/item`.
/// In a dependency it starts with `@` and the dependency's name, which alone is its root file.
class ModuleLoader {
 public:
  enum class Root : uint8_t { Program, Library };
  virtual ~ModuleLoader() = default;
  /// Null if there is no such file.
  virtual const SourceFile* file(Root root, std::string_view path) = 0;
  virtual bool has_folder(Root root, std::string_view path) = 0;
  /// Whether the package at `path`, which is empty for the program, has a dependency of that name.
  virtual bool depends_on(std::string_view /*path*/, std::string_view /*name*/) { return false; }
};

/// The bounds that hold in one generic item. Null where there are no type parameters.
struct Env;

/// What a call comes to in one instance.
struct Target {
  enum class Kind : uint8_t {
    Item,       ///< the Function or Value `item`, with `args`
    Closure,    ///< the body of the closure type `self`
    Dyn,        ///< `self` is a Dyn: resolve the same callee again with each member as its first argument
    FnPointer,  ///< `self` is a FnPointer
    Forward,    ///< `self` is a view or a box of something callable: resolve again with its content
    Copy,       ///< `Clone::clone` of the `Copy` type `self`
    Fieldwise,  ///< `Clone::clone` of the closure type `self`
    Unknown,    ///< only a bound of the Env says that it exists
  };
  Kind kind;
  const Item* item = nullptr;
  Args args;
  Ty self = nullptr;
};

struct Context;

/// As much of a constant's value as a type or a pattern can use.
struct Evaluated {
  /// A scalar as in a LiteralExpr, or the number of a variant.
  Uint128 bits = 0;
  /// Fields or elements, or the target of a view.
  std::vector<Evaluated> parts;
};

/// Names, types and traits of one program. Everything is computed on demand, once.
class Sema {
 public:
  /// Gives the value of a constant, or reports why it cannot.
  using Evaluate = std::function<std::optional<Evaluated>(const Callee& constant)>;

  Sema(Sources& sources, ModuleLoader& loader, Diagnostics& diagnostics, Evaluate evaluate);
  ~Sema();

  /// Loads the program and the modules that its items name.
  void load(const SourceFile& root);
  /// Checks every item of the user's, and gives those that have a body without errors. Given the paths of
  /// modules of `std`, it loads them, and treats the library as the user's too.
  std::vector<const Body*> check_program(List<std::string> library_modules = {});
  /// Does a part of that work ahead: all declarations, but only the bodies of the items that are wanted.
  std::vector<const Body*> check_part(llvm::function_ref<bool(Span item)> is_wanted);
  /// The structs and enums of the user's that have no generic parameters.
  std::vector<Ty> program_types();
  /// What the program's `#[link]` attributes name, in their order.
  std::vector<std::string> linked_libraries();
  /// Null if the root file has none.
  const Function* main_function();
  /// Adds a file to a checked program, and gives its `main`. It may name private items, such as tests.
  const Function& add_harness(const SourceFile& file);
  /// Set `is_wanted` before `load`.
  Mentions& mentions();
  /// An item of `std` by its path, such as `rt::start` or `clone::Clone::clone`. It must exist.
  const Item& library_item(std::string_view path);

  TypeTable& types();
  const Generics& generics(const Item& item);
  const Signature& signature(const Function& function);
  Ty type_of(const Value& value);
  /// Of a written Function or a Value. Null if it has errors, which are reported.
  const Body* body(const Item& item);
  const Env* env(const Item& item);

  /// `type` with `args` put in, associated types worked out, and each `impl Trait` replaced by what it hides.
  /// `args` may mention the parameters of `env`; a projection that `env` leaves open stays.
  Ty instantiate(Ty type, Args args, const Env* env);
  /// Requires instantiated arguments.
  Target resolve(const Callee& callee, const Env* env);
  /// The instantiated fields of a tuple, a closure, or a variant of an Adt that is not Builtin.
  llvm::SmallVector<Ty, 4> fields(Ty type, uint32_t variant, const Env* env);
  int64_t discriminant(const Variant& variant);
  /// The type's own `drop`, if it has one.
  std::optional<Callee> destructor(Ty type);
  /// The `from` clause of the trait's method that `function` implements, or null.
  const Contract* inherited_contract(const Function& function);

  bool implements(Ty type, const Trait& trait, const Env* env);
  bool is_copy(Ty type, const Env* env);
  /// Whether dropping it may do something; true of a type parameter that is not `Copy`.
  bool needs_drop(Ty type, const Env* env);
  /// As the reference defines these two under "Destruction".
  bool shows_view(Ty type, const Env* env);
  bool only_owns_memory(Ty type, const Env* env);
  /// Whether it only owns memory, holds no view or pointer of any kind, and no type of the user's.
  bool is_library_data(Ty type);

 private:
  friend class Browser;
  std::vector<const Body*> check_items(bool includes_library, llvm::function_ref<bool(Span)> wants_body);

  std::unique_ptr<Context> context_;
  size_t checked_declarations_ = 0;
};

}  // namespace tenure::sema
