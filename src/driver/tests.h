#pragma once

#include <string>
#include <vector>

#include "sema/sema.h"

namespace tenure::driver {

/// A `#[test]` function.
struct Test {
  /// Its path from the root file, such as `lexer::skips_spaces`.
  std::string name;
  bool is_ignored = false;
  bool should_panic = false;
  /// Part of the panic's message; may be empty.
  std::string expected;
};

/// The program's own tests, in the order of `bodies`. One that cannot be a test is reported.
std::vector<Test> find_tests(sema::Sema& sema, List<const sema::Body*> bodies, Diagnostics& diagnostics);

/// The source of a `main` that runs the test whose index is its argument.
std::string harness_for(const std::vector<Test>& tests);

}  // namespace tenure::driver
