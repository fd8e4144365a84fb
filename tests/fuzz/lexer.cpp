#include "syntax/lexer.h"

#include "fuzz.h"

void tenure::fuzz(const std::string& input) {
  if (!llvm::json::isUTF8(input)) return;
  Sources sources;

  const syntax::Lexer lexer(sources.add("fuzz.tn", input));
  uint32_t reached = lexer.whole().begin;
  for (syntax::Token token = lexer.token_at(reached); token.kind != syntax::Tok::End;
       token = lexer.after(token)) {
    require(reached <= token.span.begin && token.span.begin < token.span.end &&
                token.span.end <= lexer.whole().end,
            "tokens advance through the file");
    reached = token.span.end;
  }
}
