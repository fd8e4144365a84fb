#include "driver/files.h"
#include "fuzz.h"
#include "syntax/parse.h"

void tenure::fuzz(const std::string& input) {
  Sources sources;
  Diagnostics diagnostics;
  Arena arena;
  syntax::parse_file(driver::add_source(sources, "fuzz.tn", input, diagnostics), syntax::Bodies::Parse, arena,
                     diagnostics);
  render(diagnostics, sources);
}
