#include "syntax/lexer.h"

#include "driver/files.h"
#include "fuzz.h"

void tenure::fuzz(const std::string& input) {
  Sources sources;
  Diagnostics diagnostics;
  const syntax::Lexer lexer(driver::add_source(sources, "fuzz.tn", input, diagnostics));
  uint32_t reached = lexer.whole().begin;
  for (syntax::Token token = lexer.token_at(reached); token.kind != syntax::Tok::End;
       token = lexer.after(token)) {
    require(reached <= token.span.begin && token.span.begin < token.span.end &&
                token.span.end <= lexer.whole().end,
            "tokens advance through the file");
    reached = token.span.end;
  }
  render(diagnostics, sources);
}
