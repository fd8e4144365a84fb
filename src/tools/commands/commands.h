#pragma once

#include "tools/command.h"

/// Each adds one command, which this folder has a file for.
namespace tenure::tools {

void add_run(Command& tenure);
void add_debug(Command& tenure);
void add_build(Command& tenure);
void add_check(Command& tenure);
void add_verify(Command& tenure);
void add_explain(Command& tenure);
void add_core(Command& tenure);
void add_test(Command& tenure);
void add_fmt(Command& tenure);
void add_doc(Command& tenure);
void add_lsp(Command& tenure);
void add_new(Command& tenure);
void add_help(Command& tenure);
void add_n0(Command& tenure);

}  // namespace tenure::tools
