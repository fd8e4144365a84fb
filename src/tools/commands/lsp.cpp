#include "tools/commands/commands.h"
#include "tools/lsp/server.h"

namespace tenure::tools {
namespace {

struct ServerOptions {
  bool uses_stdio = true;
};

int serve(const ServerOptions& /*options*/) { return lsp::serve(); }

}  // namespace

void add_lsp(Command& tenure) {
  tenure.add("lsp", "Serve an editor on standard input and output", serve,
             [](Command& command, ServerOptions& options) {
               // Many clients pass it unasked.
               command.flag("--stdio", options.uses_stdio, "");
             });
}

}  // namespace tenure::tools
