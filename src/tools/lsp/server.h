#pragma once

namespace tenure::tools::lsp {

/// Speaks the Language Server Protocol on standard input and output, and gives the exit status.
int serve();

}  // namespace tenure::tools::lsp
