#include "lower/intrinsics.h"

#include <llvm/ADT/StringMap.h>

#include "base/diagnostic.h"
#include "base/text.h"

namespace tenure::lower {
namespace {

Op op_named(std::string_view name) {
  static const llvm::StringMap<Op> kOps = {
#define OP(name, text, can_fault) {#text, Op::name},
#include "core/ops.def"
  };
  const auto found = kOps.find(name);
  if (found == kOps.end()) internal_error(concat("no instruction is named `", name, "`"));
  return found->second;
}

}  // namespace

std::string_view intrinsic_name(const sema::Item& item) {
  const List<ast::Attribute::Argument> arguments = item.attribute("intrinsic")->arguments;
  return arguments.empty() ? item.name.text() : arguments[0].key.symbol.text();
}

core::Instruction intrinsic_instruction(Emitter& out, const sema::Item& item, PlaceId result,
                                        List<Operand> operands, Span span,
                                        llvm::function_ref<TypeSlot()> measured) {
  const Op op = op_named(intrinsic_name(item));
  if (op == Op::SizeOf || op == Op::AlignOf)
    return out.instruction(op, result, operands, span, index_of(measured()));
  if (op == Op::Len && out.is_reachable()) {
    const core::Program& program = out.program();
    if (program.types[program.operand_type(out.function(), operands[0])].kind == core::TypeKind::Buffer) {
      const Path elements = out.path_of(operands[0].place()).then(StepKind::Inner);
      return out.instruction(op, result, out.operand(OperandKind::Lent, elements, operands[0].span), span);
    }
  }
  return out.instruction(op, result, operands, span);
}

}  // namespace tenure::lower
