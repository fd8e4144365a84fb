#pragma once

#include <memory>

#include "base/diagnostic.h"
#include "core/program.h"
#include "sema/sema.h"

namespace tenure::lower {

class Instances;

/// Turns typed trees into one Core program: what is added, and every instance that it needs.
class Lowering {
 public:
  Lowering(sema::Sema& sema, core::Program& program, Diagnostics& diagnostics);
  ~Lowering();

  /// Has a function or a global checked, whether or not anything uses it.
  void add_root(const sema::Body& body);
  /// Sets the program's entry, which runs `main`.
  void add_entry(const sema::Function& main);
  /// A function without parameters that gives the value of a constant, with all that it calls complete. It is
  /// for `Sema::Evaluate`, and may be called at any time. None if any of that code has errors, which are
  /// reported.
  core::FunctionId initializer_of(const sema::Callee& constant);
  /// Completes what has been added so far, well enough for the view check; more may be added afterwards.
  /// False if that code has a pool, whose rules need the whole program.
  bool complete_so_far();
  /// Completes the program. A function whose body has errors is left Unknown, so that others can still be
  /// checked.
  void finish();

  /// From now on, library code that works only on the library's own data gets no body unless it needs one.
  /// Such a program can be checked but not run, and the view check may refuse more of it.
  void use_stand_ins();
  /// Gives it all its bodies after all.
  void replace_stand_ins();

 private:
  std::unique_ptr<Instances> instances_;
};

}  // namespace tenure::lower
