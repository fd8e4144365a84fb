#include "base/text.h"
#include "syntax/parser.h"

namespace tenure::syntax {

using ast::Item;

bool is_item_keyword(Tok kind) {
  switch (kind) {
    case Tok::Fn:
    case Tok::Pub:
    case Tok::Struct:
    case Tok::Enum:
    case Tok::Impl:
    case Tok::Trait:
    case Tok::Use:
    case Tok::Static:
    case Tok::Type:
    case Tok::Const:
    case Tok::Extern: return true;
    default: return false;
  }
}

bool Parser::at_item() const {
  switch (token_.kind) {
    case Tok::Const:
    case Tok::Unsafe: return peek().kind != Tok::OpenBrace;
    case Tok::Name: return text() == "newtype" && peek().kind == Tok::Name;
    default: return is_item_keyword(token_.kind);
  }
}

void Parser::items_until(Tok closer, Home home, Items& items, Attributes inherited) {
  while (!at(closer) && !at(Tok::End)) {
    const Token first = token_;
    const size_t first_error = errors_.size();
    lifetime_error_ = nullptr;
    roles_.starts_statement = true;
    Preamble before = preamble();
    if (!inherited.empty()) {
      Buffer<ast::Attribute> all(inherited);
      all.append(before.attributes.begin(), before.attributes.end());
      before.attributes = arena_.copy(all);
    }
    if (!at(closer) || !before.attributes.empty()) item(before, home, items);
    // Without one of its items, anything in the program may seem wrong.
    cast_shadows(first_error, has_given_up() ? kEverywhere : since(first.span.begin));
    resume_after_item(first);
  }
}

void Parser::item(const Preamble& preamble, Home home, Items& items) {
  const bool may_be_any = home == Home::File || home == Home::Block;
  if (eat(Tok::Use)) {
    if (!may_be_any) give_up(since(preamble.begin), "a `use` cannot stand here");
    eat(Tok::PathSep);
    use_tree(preamble, {}, items);
    return expect_semicolon();
  }
  if (at_word("mod") && peek().kind == Tok::Name) return skip_mod();

  Token next = at(Tok::Unsafe) ? peek() : token_;
  if (may_be_any && next.kind == Tok::Extern) {
    next = lexer_.after(next);
    if (next.kind == Tok::Text) next = lexer_.after(next);
    if (next.kind == Tok::OpenBrace) return extern_block(preamble, items);
  }
  Item* node = declaration(preamble, home);
  if (!has_given_up()) items.push_back(finish(node));
}

/// Null only if the parser has given up.
Item* Parser::declaration(const Preamble& preamble, Home home) {
  const Tok kind = at(Tok::Unsafe) ? peek().kind : token_.kind;
  const bool is_value = kind == Tok::Const && (peek().kind == Tok::Name || peek().kind == Tok::Underscore);
  if (kind == Tok::Fn || kind == Tok::Extern || (kind == Tok::Const && !is_value))
    return function(preamble, home);
  if (home == Home::Extern) {
    if (at_word("safe")) return function(preamble, home);
    if (at(Tok::Static)) return foreign_variable(preamble);
    expected("`fn` or `static`");
    return nullptr;
  }
  if (is_value) return value(preamble, home);
  if (at(Tok::Type)) return alias(preamble, home);
  if (home == Home::Trait || home == Home::Impl) {
    expected("`fn`, `const` or `type`");
    return nullptr;
  }
  if (at(Tok::Static)) return value(preamble, home);
  if (at(Tok::Struct)) return structure(preamble);
  if (at(Tok::Enum)) return enumeration(preamble);
  if (at_word("newtype")) return newtype(preamble);
  if (kind == Tok::Trait) return trait(preamble);
  if (kind == Tok::Impl) return impl(preamble);

  if (at_word("async") || at_word("union") || at_word("macro_rules")) {
    give_up(token_.span, concat("Tenure has no `", text(), "`"), "rust-habit");
  } else if (at(Tok::CloseBrace)) {
    give_up(token_.span, "this `}` closes nothing");
  } else {
    const bool is_let = at(Tok::Let);
    Diagnostic& error = expected("an item, such as `fn` or `struct`");
    if (is_let) error.help("outside a function, write `const` or `static`");
  }
  return nullptr;
}

template <typename Node>
Node* Parser::start_item(const Preamble& preamble) {
  auto* node = start<Node>(preamble.begin);
  node->visibility = preamble.visibility;
  node->doc = preamble.doc;
  node->attributes = preamble.attributes;
  return node;
}

Item* Parser::function(const Preamble& preamble, Home home) {
  auto* node = start_item<ast::FunctionItem>(preamble);
  eat(Tok::Const);  // Any function may run in a constant.
  const bool is_foreign = home == Home::Extern;
  node->is_unsafe = eat(Tok::Unsafe) || (is_foreign && !eat_word("safe"));
  node->has_c_abi = c_abi() || is_foreign;
  expect(Tok::Fn);
  node->name = name();
  node->generics.params = generic_params();
  params(*node);
  if (node->has_self && home != Home::Trait && home != Home::Impl) {
    give_up(node->params.front().span, "only a function of an `impl` or a trait can take `self`");
  }
  if (node->is_variadic && !is_foreign) report(node->name.span, "only a C function can take `...`");
  if (eat(Tok::Arrow)) {
    node->result = type();
    node->from = from_clause(nullptr);
  }
  where_clauses(node->generics);
  function_body(*node, home);
  return node;
}

void Parser::params(ast::FunctionItem& function) {
  Buffer<ast::Param> result;
  delimited(Tok::OpenParen, [&] {
    if (function.is_variadic) expected("`)` after `...`");
    while (at(Tok::Hash)) attribute();
    function.is_variadic = eat(Tok::Ellipsis);
    if (function.is_variadic) return;
    bool is_self = false;
    result.push_back(param(is_self));
    if (is_self && result.size() > 1) give_up(result.back().span, "`self` must be the first parameter");
    function.has_self |= is_self;
  });
  function.params = arena_.copy(result);
}

ast::Param Parser::param(bool& is_self) {
  const uint32_t begin = here();
  ast::Param result{.mode = mode()};
  if (result.mode == Mode::Sink && at(Tok::Mut) && peek().kind == Tok::Self) advance();
  is_self = rust_receiver(result.mode) || at(Tok::Self);
  if (is_self) {
    auto* self = start<ast::NamePattern>(here());
    self->name = take_name();
    result.pattern = finish(self);
  } else {
    result.pattern = single_pattern();
    if (!at(Tok::Colon)) expected("`:` and the parameter's type");
  }
  if (eat(Tok::Colon)) {
    result.type = type();
    mend_exclusive_param(result.mode, result.type, begin);
  }
  result.span = since(begin);
  return result;
}

void Parser::function_body(ast::FunctionItem& function, Home home) {
  // The library declares its primitives with attributes.
  const bool may_lack_body = home == Home::Trait || !function.attributes.empty();
  if (home == Home::Extern || (may_lack_body && !at(Tok::OpenBrace))) return expect_semicolon();
  const uint32_t begin = here();
  if (!skip_body(function)) function.body = block();
  function.body_span = since(begin);
}

List<ast::GenericParam> Parser::generic_params() {
  if (!eat(Tok::Lt)) return {};
  llvm::SmallVector<ast::GenericParam, 3> result;
  while (!at(Tok::End) && lexer_.byte(here()) != '>') {
    if (!skip_lifetime()) {
      const bool is_const = eat(Tok::Const);
      ast::GenericParam param{.name = name()};
      if (is_const) {
        expect(Tok::Colon);
        param.const_type = type();
      } else if (eat(Tok::Colon)) {
        param.bounds = bounds();
      }
      if (eat(Tok::Eq)) param.default_value = generic_argument();
      result.push_back(param);
    }
    if (!eat(Tok::Comma)) break;
  }
  expect_closing_angle();
  return arena_.copy(result);
}

void Parser::where_clauses(ast::Generics& generics) {
  if (!eat(Tok::Where)) return;
  Buffer<ast::WhereClause> clauses;
  while (!at(Tok::OpenBrace) && !at(Tok::Semicolon) && !at(Tok::End)) {
    if (!skip_lifetime()) {
      const ast::Type* subject = type();
      expect(Tok::Colon);
      clauses.push_back({subject, bounds()});
    }
    if (!eat(Tok::Comma)) break;
  }
  generics.clauses = arena_.copy(clauses);
}

Item* Parser::structure(const Preamble& preamble) {
  auto* node = start_item<ast::AdtItem>(preamble);
  advance();
  node->flavor = ast::AdtFlavor::Struct;
  node->name = name();
  node->generics.params = generic_params();
  where_clauses(node->generics);
  auto* variant = arena_.make(ast::VariantDecl{.name = node->name});
  fields(*variant);
  if (variant->shape != ast::VariantShape::Named) {
    where_clauses(node->generics);
    expect_semicolon();
  }
  node->variants = *variant;
  return node;
}

Item* Parser::enumeration(const Preamble& preamble) {
  auto* node = start_item<ast::AdtItem>(preamble);
  advance();
  node->flavor = ast::AdtFlavor::Enum;
  node->name = name();
  node->generics.params = generic_params();
  where_clauses(node->generics);
  Buffer<ast::VariantDecl> variants;
  delimited(Tok::OpenBrace, [&] {
    const Preamble before = this->preamble();
    ast::VariantDecl variant{.name = name(), .attributes = before.attributes, .doc = before.doc};
    fields(variant);
    if (eat(Tok::Eq)) variant.discriminant = expression();
    variants.push_back(variant);
  });
  node->variants = arena_.copy(variants);
  return node;
}

Item* Parser::newtype(const Preamble& preamble) {
  auto* node = start_item<ast::AdtItem>(preamble);
  advance();
  node->flavor = ast::AdtFlavor::Newtype;
  node->name = name();
  node->generics.params = generic_params();
  expect(Tok::Eq);
  const ast::Type* wrapped = type();
  const auto* field = arena_.make(ast::FieldDecl{{Symbol("0"), wrapped->span}, wrapped, node->visibility});
  node->variants = *arena_.make(ast::VariantDecl{node->name, ast::VariantShape::Tuple, *field});
  where_clauses(node->generics);
  expect_semicolon();
  return node;
}

void Parser::fields(ast::VariantDecl& variant) {
  const bool is_named = at(Tok::OpenBrace);
  variant.shape = is_named             ? ast::VariantShape::Named
                  : at(Tok::OpenParen) ? ast::VariantShape::Tuple
                                       : ast::VariantShape::Unit;
  if (variant.shape == ast::VariantShape::Unit) return;
  Buffer<ast::FieldDecl> result;
  delimited(token_.kind, [&] {
    const Preamble before = preamble();
    ast::FieldDecl field{.visibility = before.visibility, .attributes = before.attributes, .doc = before.doc};
    if (is_named) {
      field.name = name();
      expect(Tok::Colon);
    }
    field.type = type();
    if (!is_named) field.name = {Symbol(std::to_string(result.size())), field.type->span};
    result.push_back(field);
  });
  variant.fields = arena_.copy(result);
}

Item* Parser::trait(const Preamble& preamble) {
  auto* node = start_item<ast::TraitItem>(preamble);
  node->is_unsafe = eat(Tok::Unsafe);
  advance();
  node->name = name();
  node->generics.params = generic_params();
  if (eat(Tok::Colon)) node->supertraits = bounds();
  where_clauses(node->generics);
  node->members = members(Home::Trait);
  return node;
}

Item* Parser::impl(const Preamble& preamble) {
  auto* node = start_item<ast::ImplItem>(preamble);
  node->is_unsafe = eat(Tok::Unsafe);
  node->name.span = advance();
  node->generics.params = generic_params();
  node->is_negative = at(Tok::Bang) && starts_path(peek().kind) && eat(Tok::Bang);
  node->self_type = type();
  if (node->is_negative && !at(Tok::For)) expected("`for`");
  if (eat(Tok::For)) {
    if (const auto* named = node->self_type->try_as<ast::PathType>()) {
      node->trait = &named->path;
    } else {
      give_up(node->self_type->span, "expected a trait before `for`");
    }
    node->self_type = type();
  }
  where_clauses(node->generics);
  if (const uint32_t begin = here(); skip_body(*node)) {
    node->skipped_members = since(begin);
  } else {
    node->members = members(Home::Impl);
  }
  return node;
}

List<const Item*> Parser::members(Home home, Attributes inherited) {
  const Nested nested(*this);
  const Token opener = token_;
  Buffer<const Item*> result;
  roles_.opens_members = true;
  expect(Tok::OpenBrace);
  items_until(Tok::CloseBrace, home, result, inherited);
  expect_closer(opener);
  return arena_.copy(result);
}

Item* Parser::alias(const Preamble& preamble, Home home) {
  auto* node = start_item<ast::AliasItem>(preamble);
  advance();
  node->name = name();
  node->generics.params = generic_params();
  if ((home == Home::Trait || home == Home::Impl) && !node->generics.params.empty())
    habit(node->name.span, "Tenure has no generic associated types")
        .help("give the trait the parameter instead");
  if (home == Home::Trait && eat(Tok::Colon)) node->bounds = bounds();
  if (home != Home::Trait || at(Tok::Eq)) {
    expect(Tok::Eq);
    node->type = type();
  }
  expect_semicolon();
  return node;
}

Item* Parser::value(const Preamble& preamble, Home home) {
  auto* node = start_item<ast::ValueItem>(preamble);
  node->is_static = at(Tok::Static);
  advance();
  if (at(Tok::Mut)) {
    habit(advance(), "Tenure has no `static mut`")
        .help("a global changes through a share, such as `Atomic<T>` or `Locked<T>`")
        .shadow = kEverywhere;
  }
  node->name = at(Tok::Underscore) ? take_name() : name();
  if (!eat(Tok::Colon)) expected("`:` and a type");
  node->type = type();
  if (home != Home::Trait || at(Tok::Eq)) {
    expect(Tok::Eq);
    node->value = expression();
  }
  expect_semicolon();
  return node;
}

Item* Parser::foreign_variable(const Preamble& preamble) {
  auto* node = start_item<ast::FunctionItem>(preamble);
  node->is_variable = node->is_unsafe = node->has_c_abi = true;
  advance();
  const bool is_mutable = eat(Tok::Mut);
  node->name = name();
  if (!eat(Tok::Colon)) expected("`:` and a type");
  auto* address = start<ast::RawType>(here());
  address->is_exclusive = is_mutable;
  address->target = type();
  node->result = finish(address);
  expect_semicolon();
  return node;
}

void Parser::extern_block(const Preamble& preamble, Items& items) {
  const bool is_unsafe = eat(Tok::Unsafe);
  c_abi();
  const List<const Item*> functions = members(Home::Extern, preamble.attributes);
  for (const Item* function : is_unsafe ? List<const Item*>() : functions) {
    if (function->as<ast::FunctionItem>().is_unsafe) continue;
    report(function->name.span, "only an `unsafe extern` block can vouch that a function is `safe`",
           "needs-unsafe")
        .help("write `unsafe` before `extern`");
  }
  items.append(functions.begin(), functions.end());
  if (!functions.empty()) return;
  // The block's attributes need an item to stand on.
  auto* nameless = start_item<ast::FunctionItem>(preamble);
  nameless->name = {Symbol("_"), since(preamble.begin)};
  nameless->has_c_abi = true;
  items.push_back(finish(nameless));
}

void Parser::use_tree(const Preamble& preamble, Buffer<ast::Name> path, Items& items) {
  const Nested nested(*this);
  const size_t shared = path.size();
  bool is_glob = false;
  do {
    if (at(Tok::OpenBrace)) {
      delimited(Tok::OpenBrace, [&] { use_tree(preamble, path, items); });
      return;
    }
    is_glob = !path.empty() && eat(Tok::Star);
    if (!is_glob) path.push_back(is_segment(token_.kind) ? take_name() : name());
  } while (!is_glob && eat(Tok::PathSep));

  auto* node = start_item<ast::UseItem>(preamble);
  node->is_glob = is_glob;
  if (!is_glob) {
    if (shared != 0 && path.size() == shared + 1 && path.back().symbol == "self") path.pop_back();
    node->name = !eat(Tok::As) ? path.back() : at(Tok::Underscore) ? take_name() : name();
  }
  node->path = arena_.copy(path);
  if (!has_given_up()) items.push_back(finish(node));
}

}  // namespace tenure::syntax
