#include "driver/tests.h"

#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "sema/browser.h"

namespace tenure::driver {
namespace {

/// Empty if the function can be a test.
std::string_view objection_to(sema::Sema& sema, const sema::Function& function) {
  if (function.parent != nullptr || !sema::Browser::is_at_top(function))
    return "stand at the top of its file";
  if (!function.decl().params.empty() || !sema.generics(function).params.empty()) return "have no parameters";
  if (function.decl().is_unsafe) return "not be `unsafe`";
  const auto& termination = sema.library_item("rt::Termination").as<sema::Trait>();
  const bool has_verdict = sema.implements(sema.signature(function).result, termination, nullptr);
  return has_verdict ? "" : "return nothing, or a `Result<(), E>`";
}

}  // namespace

std::vector<Test> find_tests(sema::Sema& sema, List<const sema::Body*> bodies, Diagnostics& diagnostics) {
  std::vector<Test> tests;
  for (const sema::Body* body : bodies) {
    const auto* function = body->owner->try_as<sema::Function>();
    if (function == nullptr || function->attribute("test") == nullptr ||
        !sema::Browser(sema).is_own(*function))
      continue;
    if (const std::string_view objection = objection_to(sema, *function); !objection.empty()) {
      diagnostics.error("bad-test", function->span, concat("a test must ", objection));
      continue;
    }
    const std::string path =
        concat(sema::Browser::path_of(sema::Browser::module_of(*function)), "::", function->name);
    const ast::Attribute* panics = function->attribute("should_panic");
    tests.push_back({.name = path.substr(path.find("::") + 2),
                     .is_ignored = function->attribute("ignore") != nullptr,
                     .should_panic = panics != nullptr});
    if (panics != nullptr && !panics->arguments.empty())
      tests.back().expected = panics->arguments.front().value;
  }
  return tests;
}

std::string harness_for(const std::vector<Test>& tests) {
  std::string arms;
  for (size_t index = 0; index < tests.size(); ++index) {
    std::string path = "crate";
    for (const llvm::StringRef name : llvm::split(tests[index].name, "::")) path += concat("::r#", name);
    arms += concat('"', index, "\" => Termination::report(", path, "()),\n");
  }
  return concat(R"(
    use std::rt::Termination;
    struct Status(i32);
    impl Termination for Status { fn report(sink self) -> i32 { self.0 } }
    fn main() -> Status {
        let index = std::env::args().nth(1).unwrap();
        Status(match index.as_str() { )",
                arms, " _ => unreachable() })\n}");
}

}  // namespace tenure::driver
