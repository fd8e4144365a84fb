#include <llvm/ADT/DenseMap.h>

#include "core/text/reader.h"
#include "core/text/words.h"

namespace tenure::core::text {
namespace {

const llvm::StringMap<Op>& ops_by_text() {
  static const llvm::StringMap<Op> ops = {
#define OP(name, text, can_fault) {#text, Op::name},
#include "core/ops.def"
  };
  return ops;
}

class BodyReader {
 public:
  BodyReader(Reader& reader, Function& function, Body& body, llvm::StringMap<LocalId> locals)
      : in_(reader), function_(function), body_(body), locals_(std::move(locals)) {}

  void read() {
    body_.is_unsafe = in_.eat("unsafe");
    in_.expect("{");
    while (in_.at("let") && !in_.at(":", 1)) local();
    find_blocks();
    do {
      block();
    } while (!in_.at("}") && !in_.at_end());
    in_.expect("}");
    body_.type_slot_count = function_.types.size();
    body_.callee_slot_count = function_.callees.size();
  }

 private:
  TypeSlot slot(TypeId type) {
    auto [entry, is_new] = slots_.try_emplace(index_of(type));
    if (is_new) entry->second = function_.types.add(type);
    return entry->second;
  }

  void local() {
    in_.expect("let");
    const bool is_mutable = in_.eat("mut");
    const size_t start = in_.position();
    const std::string label = in_.name();
    in_.seek(start);
    in_.declare(locals_, LocalId{body_.locals.size()});
    const Span span = in_.span_from(start);
    in_.expect(":");
    const bool is_named = !is_temporary_label(label);
    body_.locals.add(
        {slot(in_.type()), is_named ? name_of_label(label) : Symbol(), span, is_mutable || !is_named});
  }

  /// Numbers the blocks in the order of their labels, so that an exit can name a later one.
  void find_blocks() {
    const size_t start = in_.position();
    for (size_t depth = 1; depth != 0 && !in_.at_end();) {
      if (depth == 1 && in_.at_name() && in_.at(":", 1)) {
        in_.declare(blocks_, BlockId{blocks_.size()});
      } else {
        const std::string_view mark = in_.next().text;
        if (mark == "{" || mark == "[") ++depth;
        if (mark == "}" || mark == "]") --depth;
      }
    }
    in_.seek(start);
  }

  BlockId target() { return in_.label(blocks_, "block"); }
  [[nodiscard]] bool at_result() const { return in_.at("=", 1) || in_.at(".", 1) || in_.at("[", 1); }
  BlockId on_panic() {
    return !at_result() && !in_.at(":", 1) && in_.eat("panic") ? target() : BlockId::None;
  }

  void block() {
    Block block;
    target();
    in_.expect(":");
    while (!in_.has_failed()) {
      const size_t start = in_.position();
      if (const auto kind = at_result() ? std::nullopt : in_.eat_one_of<ExitKind>(kExitKinds)) {
        block.exit = exit(*kind);
        block.exit.span = in_.span_from(start);
        break;
      }
      block.instructions.push_back(instruction());
      block.instructions.back().span = in_.span_from(start);
    }
    body_.blocks.add(std::move(block));
  }

  std::pair<PlaceId, TypeId> place() {
    auto local = [&] { return in_.label(locals_, "local"); };
    const LocalId root = local();
    if (in_.has_failed()) return {PlaceId::None, in_.unit()};
    llvm::SmallVector<Step> steps;
    const TypeId type = in_.steps(function_.types[body_.locals[root].type], steps, local);
    return {body_.add_place(root, steps), type};
  }

  LiteralId literal(TypeId type) {
    const bool is_float = in_.program.types[type].kind == TypeKind::Float;
    if (in_.at_scalar()) return body_.literals.add({in_.scalar(is_float), slot(type)});
    return body_.literals.add({0, slot(type), in_.constant()});
  }

  std::pair<Operand, TypeId> operand() {
    const size_t start = in_.position();
    if (const auto kind = in_.eat_one_of<OperandKind>(kOperandKinds)) {
      const auto [id, type] = place();
      return {{*kind, index_of(id), in_.span_from(start)}, type};
    }
    const TypeId type = in_.type();
    return {{OperandKind::Literal, index_of(literal(type)), in_.span_from(start)}, type};
  }

  Instruction instruction() {
    Instruction instruction{};
    TypeId result = in_.unit();
    if (at_result()) {
      std::tie(instruction.result, result) = place();
      in_.expect("=");
    }
    const auto op = ops_by_text().find(in_.peek().text);
    if (op == ops_by_text().end()) {
      in_.fail_expecting("an operation or an exit");
      return instruction;
    }
    in_.next();
    instruction.op = op->second;
    instruction.index = index(instruction.op, result);
    llvm::SmallVector<Operand> operands;
    in_.list("(", ")", [&] { operands.push_back(operand().first); });
    instruction.operands = body_.add_operands(operands);
    instruction.on_panic = on_panic();
    return instruction;
  }

  uint32_t index(Op op, TypeId result) {
    const Type& made = in_.program.types[result];
    switch (index_kind(op)) {
      case IndexKind::Unused: break;
      case IndexKind::Variant: return made.kind == TypeKind::Enum ? in_.variant(made) : 0;
      case IndexKind::Callee: return index_of(function_.callees.add(in_.function()));
      case IndexKind::Type: return index_of(slot(in_.type()));
      case IndexKind::Tag: return in_.eat("as") ? index_of(slot(in_.type())) : 0;
      case IndexKind::Global: return index_of(in_.label(in_.globals, "global"));
    }
    return 0;
  }

  Exit exit(ExitKind kind) {
    Exit exit{.kind = kind};
    if (kind == ExitKind::Goto) exit.targets.push_back(target());
    if (!has_subject(kind)) return exit;
    if (kind == ExitKind::IfVariant) exit.variant = static_cast<uint32_t>(in_.scalar(false));
    in_.expect("(");
    const auto [subject, type] = operand();
    exit.subject = subject;
    in_.expect(")");
    in_.list("[", "]", [&] {
      if (in_.at(":", 1)) {
        exit.values.push_back(literal(type));
        in_.expect(":");
      }
      exit.targets.push_back(target());
    });
    exit.on_panic = on_panic();
    return exit;
  }

  Reader& in_;
  Function& function_;
  Body& body_;
  llvm::StringMap<LocalId> locals_;
  llvm::StringMap<BlockId> blocks_;
  llvm::DenseMap<uint32_t, TypeSlot> slots_;
};

}  // namespace

void read_body(Reader& reader, Function& function, Body& body, llvm::StringMap<LocalId> locals) {
  BodyReader(reader, function, body, std::move(locals)).read();
}

}  // namespace tenure::core::text
