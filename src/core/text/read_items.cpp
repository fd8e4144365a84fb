#include <llvm/ADT/STLExtras.h>

#include "core/drop_needs.h"
#include "core/text.h"
#include "core/text/reader.h"
#include "core/text/words.h"

namespace tenure::core {
namespace {

using namespace text;

/// Items may name each other in any order, and a place can be read only once its types are known. So this
/// finds the items' labels, then reads the types, then all the rest.
class ItemReader {
 public:
  explicit ItemReader(Reader& reader) : in_(reader), program_(reader.program) {}

  void read() {
    find_items();
    for (const auto& [id, start] : type_starts_) {
      in_.seek(start);
      type_declaration(id);
      type_ends_.push_back(in_.position());
    }
    if (in_.has_failed()) return;
    complete_types(program_);
    in_.seek(0);
    for (size_t types_passed = 0; !in_.at_end();) {
      if (in_.at("type") && types_passed < type_ends_.size()) {
        in_.seek(type_ends_[types_passed++]);
      } else {
        item();
      }
    }
    if (!in_.has_failed()) complete_types(program_);
  }

 private:
  void find_items() {
    for (int depth = 0; !in_.at_end();) {
      const std::string_view word = in_.next().text;
      const size_t start = in_.position();
      if (word == "{" || word == "(" || word == "[") ++depth;
      if (word == "}" || word == ")" || word == "]") --depth;
      if (depth != 0) continue;
      if (word == "fn") in_.declare(in_.functions, program_.functions.add({}));
      if (word == "global") in_.declare(in_.globals, program_.globals.add({}));
      if (word == "type") {
        type_starts_.emplace_back(program_.types.add({}), start);
        in_.declare(in_.types, type_starts_.back().first);
      }
    }
  }

  template <typename Owner, typename Flags>
  void flags(Owner& owner, const Flags& table) {
    auto eat = [&](const Flag<Owner>& flag) { return in_.eat(flag.word) && (owner.*flag.field = true); };
    while (llvm::any_of(table, eat)) {
    }
  }

  Mode mode() { return in_.eat_one_of<Mode>(kModes).value_or(Mode::Lent); }

  Symbol symbol() {
    const std::string text = in_.name();
    return text.empty() ? Symbol() : Symbol(text);
  }

  FunctionId function_after(std::string_view word) {
    if (!in_.eat(word)) return FunctionId::None;
    in_.expect("(");
    const FunctionId id = in_.function();
    in_.expect(")");
    return id;
  }

  void fields(Variant& variant) {
    in_.list("{", "}", [&] {
      const Symbol name = in_.at(":", 1) ? symbol() : Symbol();
      in_.eat(":");
      variant.fields.push_back({name, in_.type()});
    });
  }

  Type enum_type() {
    Type type{.kind = TypeKind::Enum};
    in_.list("{", "}", [&] {
      Variant variant{.name = symbol()};
      if (in_.at("{")) fields(variant);
      variant.discriminant = static_cast<int64_t>(in_.eat("=") ? in_.integer() : type.variants.size());
      type.variants.push_back(std::move(variant));
    });
    if (in_.eat("tag")) {
      in_.list("(", ")", [&] {
        const TypeId tag = in_.type();
        type.bits = program_.types[tag].bits;
        type.is_signed = program_.types[tag].is_signed;
      });
    }
    return type;
  }

  Type pointer_type() {
    Type type{.kind = TypeKind::FnPointer, .is_copy = true};
    in_.list("(", ")", [&] { type.params.push_back({mode(), in_.type()}); });
    in_.expect("->");
    type.element = in_.type();
    in_.list("[", "]", [&] { type.members.push_back({.function = in_.function()}); });
    return type;
  }

  Type shape() {
    Type type;
    if (in_.eat("enum")) return enum_type();
    if (in_.eat("pointer")) return pointer_type();
    if (in_.eat("opaque")) return {.kind = TypeKind::Opaque};
    if (const auto kind = in_.eat_one_of<BoxKind>(kBoxKinds)) {
      return {.kind = TypeKind::Box, .box_kind = *kind, .element = in_.type()};
    }
    if (in_.eat("array"))
      return {.kind = TypeKind::Array, .element = in_.type(), .length = in_.count(UINT64_MAX)};
    if (const auto layout = in_.eat_one_of<BufferLayout>(kBufferLayouts)) {
      type = {.kind = TypeKind::Buffer, .layout = *layout, .element = in_.type()};
      if (*layout == BufferLayout::Inline) type.length = in_.count(UINT64_MAX);
    } else if (in_.eat("dyn")) {
      type.kind = TypeKind::Dyn;
      in_.list("[", "]", [&] {
        type.members.push_back({.type = in_.type(), .tag = in_.eat("as") ? in_.type() : TypeId::None});
      });
    } else {
      if (!in_.eat("struct")) in_.fail_expecting("a kind of type, such as `struct`");
      fields(type.variants.emplace_back());
    }
    return type;
  }

  void type_declaration(TypeId id) {
    const Symbol name = name_of_label(in_.name());
    in_.expect("=");
    Type type = shape();
    type.name = name;
    flags(type, kTypeFlags);
    type.glue = function_after("glue");
    program_.types[id] = std::move(type);
  }

  void item() {
    if (in_.eat("fn")) {
      function();
    } else if (in_.eat("global")) {
      global();
    } else if (in_.eat("entry")) {
      program_.entry = in_.function();
    } else if (in_.eat("link")) {
      program_.libraries.push_back(in_.bytes());
    } else if (in_.eat("startup")) {
      in_.list("[", "]", [&] { program_.startup.push_back(in_.label(in_.globals, "global")); });
    } else {
      in_.fail_expecting("`type`, `fn`, `global`, `entry`, `link` or `startup`");
    }
  }

  /// The item that the next label declares, with its name and span filled in. Null after an error.
  template <typename Id, typename Item>
  Item* declared(const llvm::StringMap<Id>& labels, Store<Id, Item>& items) {
    const size_t start = in_.position();
    const Id id = in_.label(labels, "item");
    if (in_.has_failed()) return nullptr;
    in_.seek(start);
    items[id].name = name_of_label(in_.name());
    items[id].span = in_.span_from(start);
    return &items[id];
  }

  void global() {
    Global* global = declared(in_.globals, program_.globals);
    if (global == nullptr) return;
    in_.expect(":");
    global->type = in_.type();
    global->is_const = in_.eat("const");
    global->initializer = function_after("init");
    if (in_.eat("=")) global->value = in_.constant();
  }

  void function() {
    Function* function = declared(in_.functions, program_.functions);
    if (function == nullptr) return;
    Body body;
    llvm::StringMap<LocalId> locals{{"_0", LocalId::Result}};
    body.locals.add({TypeSlot::None});
    in_.list("(", ")", [&] { param(*function, body, locals); });
    function->result = in_.eat("->") ? in_.type() : in_.unit();
    flags(*function, kFunctionFlags);
    while (in_.eat("from")) contract(*function, locals);

    function->kind = in_.eat_one_of<FunctionKind>(kFunctionKinds).value_or(FunctionKind::Defined);
    if (function->kind == FunctionKind::Dispatch) {
      in_.list("[", "]", [&] { function->targets.push_back(in_.function()); });
    }
    if (function->kind != FunctionKind::Defined) return;
    body.param_count = function->params.size();
    for (const LocalId id : body.locals.ids()) {
      body.locals[id].type = function->types.add(
          id == LocalId::Result ? function->result : function->params[index_of(id) - 1].type);
    }
    function->body = &program_.bodies.emplace_back(std::move(body));
    read_body(in_, *function, program_.bodies.back(), std::move(locals));
  }

  void param(Function& function, Body& body, llvm::StringMap<LocalId>& locals) {
    const Mode passed = mode();
    const size_t start = in_.position();
    const std::string label = in_.name();
    in_.seek(start);
    in_.declare(locals, LocalId{body.locals.size()});
    body.locals.add({.type = TypeSlot::None,
                     .name = is_temporary_label(label) ? Symbol() : name_of_label(label),
                     .span = in_.span_from(start)});
    in_.expect(":");
    function.params.push_back({passed, in_.type()});
  }

  void contract(Function& function, const llvm::StringMap<LocalId>& params) {
    const size_t start = in_.position();
    Contract& contract = program_.contracts.emplace_back();
    auto local = [&] { return in_.label(params, "parameter"); };
    in_.list("(", ")", [&] {
      ContractSource source{.only_held = in_.eat("*")};
      source.param = index_of(local()) - 1;
      if (source.param >= function.params.size())
        return in_.fail(in_.span_from(start), "expected a parameter");
      in_.steps(function.params[source.param].type, source.steps, local);
      contract.sources.push_back(std::move(source));
    });
    contract.span = in_.span_from(start);
    function.contracts.push_back(&contract);
  }

  Reader& in_;
  Program& program_;
  std::vector<std::pair<TypeId, size_t>> type_starts_;
  std::vector<size_t> type_ends_;
};

}  // namespace

bool parse_program(const SourceFile& file, Program& program, Diagnostics& diagnostics) {
  Reader reader(file, program, diagnostics);
  ItemReader(reader).read();
  return !reader.has_failed();
}

}  // namespace tenure::core
