#include "codegen/ir/signature.h"

#include "codegen/ir/unit.h"

namespace tenure::codegen {
namespace {

using Kind = Passing::Kind;
using llvm::Attribute;

Passing as_parts(Unit& unit, TypeId type) {
  Passing passing{Kind::Parts, type};
  for (const Part part : unit.plan.layout(type).parts) passing.carriers.push_back(unit.type_of(part.scalar));
  return passing;
}

Passing by_address(Unit& unit, TypeId type, Kind kind = Kind::Address) {
  Passing passing{kind, type, {unit.type_of(Scalar::Pointer)}};
  if (unit.program.types[type].is_unsized()) passing.carriers.push_back(unit.type_of(Scalar::I64));
  return passing;
}

/// Fills in the LLVM type. `describe` adds the attributes of the first carrier of a parameter, or of the
/// result.
void complete(Unit& unit, Signature& signature, size_t fixed_count, bool is_variadic,
              llvm::function_ref<void(llvm::AttrBuilder&, const Passing&)> describe) {
  llvm::SmallVector<llvm::Type*, 8> params;
  llvm::SmallVector<llvm::AttributeSet, 8> attributes;
  auto attributes_of = [&](const Passing& passing) {
    llvm::AttrBuilder builder(unit.context);
    describe(builder, passing);
    return llvm::AttributeSet::get(unit.context, builder);
  };
  auto add = [&](const Passing& passing, bool is_fixed) {
    if (passing.carriers.empty()) return;
    attributes.push_back(attributes_of(passing));
    attributes.append(passing.carriers.size() - 1, {});
    if (is_fixed) llvm::append_range(params, passing.carriers);
  };
  llvm::SmallVector<llvm::Type*, kMaxParts + 1> results;
  if (signature.result.kind == Kind::Address) {
    add(signature.result, true);
  } else {
    results.assign(signature.result.carriers);
  }
  for (const auto [index, passing] : llvm::enumerate(signature.params)) add(passing, index < fixed_count);

  llvm::AttributeSet result_attributes;
  if (results.size() == 1 && !signature.may_panic) result_attributes = attributes_of(signature.result);
  if (results.empty() && signature.may_panic)
    result_attributes = result_attributes.addAttribute(unit.context, Attribute::ZExt);
  if (signature.may_panic) results.push_back(llvm::Type::getInt1Ty(unit.context));
  llvm::Type* result = results.empty()       ? llvm::Type::getVoidTy(unit.context)
                       : results.size() == 1 ? results[0]
                                             : llvm::StructType::get(unit.context, results);
  signature.type = llvm::FunctionType::get(result, params, is_variadic);
  signature.attributes = llvm::AttributeList::get(unit.context, {}, result_attributes, attributes);
}

// Tenure's own convention.

Passing own_param(Unit& unit, Param param, const LocalUse* use) {
  const Layout& layout = unit.plan.layout(param.type);
  const bool is_small_copy = unit.program.types[param.type].is_copy && layout.parts.size() == 1;
  const bool needs_no_address =
      param.mode == Mode::Sink || layout.size == 0 ||
      (param.mode == Mode::Lent && is_small_copy && use != nullptr && !use->is_viewed);
  if (!needs_no_address || !unit.plan.in_registers(param.type)) return by_address(unit, param.type);
  Passing passing = as_parts(unit, param.type);
  // LLVM's fast instruction selector takes no narrow parameters.
  for (llvm::Type*& carrier : passing.carriers) {
    if (!unit.plan.is_release() && (carrier->isIntegerTy(8) || carrier->isIntegerTy(16)))
      carrier = unit.type_of(Scalar::I32);
  }
  return passing;
}

/// A call may lend a place that it frees through another argument, as long as it does not look at it.
bool may_free_others(const Program& program, List<Param> params, size_t except) {
  return llvm::any_of(llvm::enumerate(params), [&](const auto& param) {
    return param.index() != except && param.value().mode != Mode::Lent &&
           !program.types[param.value().type].is_copy;
  });
}

void describe_address(llvm::AttrBuilder& attributes, const Layout& layout, Mode mode, bool is_whole) {
  attributes.addAttribute(Attribute::NonNull).addAlignmentAttr(layout.align);
  if (is_whole && layout.size != 0) attributes.addDereferenceableAttr(layout.size);
  if (mode == Mode::Lent && layout.has_cell) return;
  attributes.addAttribute(Attribute::NoAlias);
  if (mode == Mode::Lent) attributes.addAttribute(Attribute::ReadOnly);
  if (mode == Mode::Sink && is_whole) attributes.addAttribute(Attribute::Writable);
}

// The System V convention.

Passing c_value(Unit& unit, TypeId type, Kind if_large) {
  const Layout& layout = unit.plan.layout(type);
  const bool is_scalar = layout.parts.size() == 1 && size_of(layout.parts[0].scalar) == layout.size;
  if (layout.size == 0 || is_scalar) return as_parts(unit, type);
  if (layout.size > 16) return by_address(unit, type, if_large);
  const std::array<bool, 2> is_integer = integer_words(unit.plan, type);
  Passing passing{Kind::Words, type};
  for (uint64_t word = 0; word * 8 < layout.size; ++word) {
    passing.carriers.push_back(unit.type_of(is_integer[word] ? Scalar::I64 : Scalar::F64));
  }
  return passing;
}

struct Registers {
  int integers = 6;
  int floats = 8;

  /// Takes all that `passing` needs, or none.
  bool take(const Passing& passing) {
    Registers left = *this;
    for (const llvm::Type* carrier : passing.carriers) {
      (carrier->isFloatingPointTy() ? left.floats : left.integers) -= carrier->isIntegerTy(128) ? 2 : 1;
    }
    if (left.integers < 0 || left.floats < 0) return false;
    *this = left;
    return true;
  }
};

}  // namespace

Signature own_signature(Unit& unit, List<Param> params, TypeId result, bool may_panic,
                        const FunctionPlan* callee) {
  const Plan& plan = unit.plan;
  Signature signature{.may_panic = may_panic, .may_return = callee == nullptr || callee->may_return};
  for (const auto [index, param] : llvm::enumerate(params)) {
    const bool is_known = callee != nullptr && !callee->locals.empty();
    signature.params.push_back(
        own_param(unit, param, is_known ? &callee->locals[Body::param(index)] : nullptr));
  }
  if (result != TypeId::None) {
    // Swift's convention is C's with a fourth result register. The fast instruction selector manages one.
    const size_t registers = plan.layout(result).parts.size() + (may_panic ? 1 : 0);
    const bool fits = plan.in_registers(result) && (plan.is_release() || registers <= 1);
    signature.result = fits ? as_parts(unit, result) : by_address(unit, result);
  }
  if (plan.is_release()) signature.convention = llvm::CallingConv::Swift;

  complete(unit, signature, params.size(), false, [&](llvm::AttrBuilder& attributes, const Passing& passing) {
    if (!plan.is_release()) return;
    const TypeKind kind = plan.program.types[passing.type].kind;
    if (passing.kind == Kind::Parts) {
      if (kind == TypeKind::View || kind == TypeKind::Box) attributes.addAttribute(Attribute::NonNull);
    } else if (&passing == &signature.result) {
      describe_address(attributes, plan.layout(result), Mode::Sink, true);
    } else {
      const size_t index = &passing - signature.params.data();
      const bool is_only_read =
          callee != nullptr && !callee->locals.empty() && callee->locals[Body::param(index)].is_only_read;
      const Mode mode = is_only_read && params[index].mode == Mode::Sink ? Mode::Lent : params[index].mode;
      const bool is_whole = mode == Mode::Sink || !may_free_others(plan.program, params, index);
      describe_address(attributes, plan.layout(passing.type), mode, is_whole && kind != TypeKind::Dyn);
    }
  });
  return signature;
}

Signature c_signature(Unit& unit, List<Param> params, TypeId result, std::optional<size_t> fixed_count) {
  Signature signature{.result = c_value(unit, result, Kind::Address)};
  Registers registers;
  if (signature.result.kind == Kind::Address) registers.take(signature.result);
  for (const Param& param : params) {
    Passing passing = goes_to_c_by_value(unit.program, param) ? c_value(unit, param.type, Kind::Stack)
                                                              : by_address(unit, param.type);
    if (passing.kind != Kind::Stack && !registers.take(passing) && passing.kind == Kind::Words) {
      passing = by_address(unit, param.type, Kind::Stack);
    }
    signature.params.push_back(std::move(passing));
  }

  auto describe = [&](llvm::AttrBuilder& attributes, const Passing& passing) {
    const Layout& layout = unit.plan.layout(passing.type);
    llvm::Type* bytes = llvm::ArrayType::get(unit.type_of(Scalar::I8), layout.size);
    if (passing.kind == Kind::Stack) {
      attributes.addByValAttr(bytes).addAlignmentAttr(std::max(layout.align, 8U));
    } else if (passing.kind == Kind::Address && &passing == &signature.result) {
      attributes.addStructRetAttr(bytes);
    } else if (passing.kind == Kind::Parts && layout.size < 4) {
      const bool is_signed = unit.program.types[passing.type].is_signed || layout.tag.is_signed;
      attributes.addAttribute(is_signed ? Attribute::SExt : Attribute::ZExt);
    }
  };
  complete(unit, signature, fixed_count.value_or(params.size()), fixed_count.has_value(), describe);
  return signature;
}

}  // namespace tenure::codegen
