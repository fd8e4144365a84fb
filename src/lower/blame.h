#pragma once

#include "base/diagnostic.h"
#include "base/text.h"
#include "core/program.h"

/// Which of the user's lines answers for what happens in generic code.
namespace tenure::lower {

/// `span` lies in `function`. If that is the library's, gives the user's call that led there.
inline Span users_span(const core::Program& program, core::FunctionId function, Span span) {
  for (; function != core::FunctionId::None && program.functions[function].is_library;
       function = program.functions[function].requested_by) {
    if (program.functions[function].requested_at.is_known()) span = program.functions[function].requested_at;
  }
  return span;
}

/// If `function` is an instance, moves an error in it to the line that asked for it.
inline void blame_request(const core::Program& program, const core::Function& function, Diagnostic& error) {
  const core::Function* asked = nullptr;
  for (const core::Function* next = &function; next->requested_by != core::FunctionId::None;
       next = &program.functions[next->requested_by]) {
    asked = next;
  }
  if (asked == nullptr || !asked->requested_at.is_known()) return;
  error.labels.insert(
      error.labels.begin(),
      {asked->requested_at, concat("`", asked->name, "` cannot work with what it is given here")});
}

}  // namespace tenure::lower
