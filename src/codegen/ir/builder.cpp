// The builder's handling of data. control.cpp has the rest of it.
#include "codegen/ir/builder.h"

namespace tenure::codegen {
namespace {

Value* in_storage(Value* access, const Datum& datum) {
  if (datum.storage != nullptr)
    llvm::cast<llvm::Instruction>(access)->setMetadata(llvm::LLVMContext::MD_tbaa, datum.storage);
  return access;
}

}  // namespace

Value* thread_field(llvm::IRBuilder<>& b, size_t offset) {
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  llvm::GlobalVariable* state = module.getNamedGlobal("tn_thread");
  if (state == nullptr) {
    state =
        new llvm::GlobalVariable(module, llvm::ArrayType::get(b.getInt8Ty(), sizeof(runtime::ThreadState)),
                                 false, llvm::GlobalValue::ExternalLinkage, nullptr, "tn_thread", nullptr,
                                 llvm::GlobalValue::LocalExecTLSModel);
    state->setAlignment(llvm::Align(alignof(runtime::ThreadState)));
  }
  return b.CreateInBoundsPtrAdd(b.CreateThreadLocalAddress(state), b.getInt64(offset));
}

llvm::AllocaInst* Builder::stack_slot(uint64_t size, uint32_t align) {
  return new llvm::AllocaInst(llvm::ArrayType::get(getInt8Ty(), size), 0, nullptr, llvm::Align(align), "",
                              slots_->getTerminator()->getIterator());
}

Datum Builder::temporary(TypeId type) {
  const Layout& found = layout(type);
  if (found.size == 0) return {type, llvm::ConstantExpr::getIntToPtr(getInt64(found.align), getPtrTy())};
  return {type, stack_slot(found.size, found.align)};
}

Datum Builder::memory_for(const Datum& wanted) {
  return wanted.in_memory() ? wanted : temporary(wanted.type);
}

Datum Builder::blank(const Datum& wanted) {
  if (!plan.in_registers(wanted.type)) return memory_for(wanted);
  Datum datum{wanted.type};
  for (const auto [index, part] : llvm::enumerate(layout(wanted.type).parts)) {
    datum.parts[index] = llvm::UndefValue::get(unit.type_of(part.scalar));
  }
  return datum;
}

Value* Builder::address(const Datum& datum) {
  if (!datum.in_memory()) {
    const Datum spilled = temporary(datum.type);
    store(spilled, datum);
    return spilled.base;
  }
  if (datum.offset == 0) return datum.base;
  return CreatePtrAdd(datum.base, getInt64(datum.offset), "",
                      llvm::GEPNoWrapFlags::inBounds() | llvm::GEPNoWrapFlags::noUnsignedWrap());
}

Value* Builder::load(Scalar scalar, Value* address) {
  return CreateAlignedLoad(unit.type_of(scalar), address, llvm::Align(size_of(scalar)));
}

Datum Builder::loaded(const Datum& datum) {
  if (!datum.in_memory() || !plan.in_registers(datum.type)) return datum;
  Datum value{datum.type};
  for (const auto [index, part] : llvm::enumerate(layout(datum.type).parts))
    value.parts[index] = read(datum, part);
  const TypeKind kind = type(datum.type).kind;
  if (plan.is_release() && (kind == TypeKind::View || kind == TypeKind::Box)) {
    llvm::cast<llvm::LoadInst>(value.parts[0])
        ->setMetadata(llvm::LLVMContext::MD_nonnull, llvm::MDNode::get(getContext(), {}));
  }
  return value;
}

Datum Builder::copied(const Datum& datum) {
  if (plan.in_registers(datum.type)) return loaded(datum);
  const Datum copy = temporary(datum.type);
  store(copy, datum);
  return copy;
}

void Builder::store(const Datum& place, const Datum& value) {
  const Layout& found = layout(place.type);
  if (found.size == 0 || (value.base == place.base && value.offset == place.offset)) return;
  if (value.in_memory() && !plan.in_registers(value.type)) {
    // The fast instruction selector calls `memcpy` for any more than this.
    constexpr uint64_t kMostInPlace = 32;
    const uint64_t step = plan.is_release() || found.size > 2 * kMostInPlace ? found.size : kMostInPlace;
    for (uint64_t at = 0; at < found.size; at += step) {
      Value* to = address(within(place, at, place.type));
      CreateMemCpy(to, llvm::Align(found.align), address(within(value, at, value.type)),
                   llvm::Align(found.align), std::min(step, found.size - at));
    }
    return;
  }
  Datum target = place;
  const Datum source = loaded(value);
  for (const auto [part, content] : llvm::zip(found.parts, source.parts)) write(target, part.offset, content);
}

size_t Builder::part_index(TypeId type, uint64_t offset) const {
  const auto& parts = layout(type).parts;
  return llvm::find_if(parts, [&](Part part) { return part.offset == offset; }) - parts.begin();
}

Value* Builder::read(const Datum& datum, Part part) {
  if (!datum.in_memory())
    return coerce(datum.parts[part_index(datum.type, part.offset)], unit.type_of(part.scalar));
  return in_storage(load(part.scalar, address({datum.type, datum.base, datum.offset + part.offset})), datum);
}

void Builder::write(Datum& datum, uint64_t offset, Value* value) {
  if (!datum.in_memory()) {
    Value*& part = datum.parts[part_index(datum.type, offset)];
    part = coerce(value, part->getType());
  } else if (!llvm::isa<llvm::UndefValue>(value)) {
    in_storage(CreateStore(value, address({datum.type, datum.base, datum.offset + offset})), datum);
  }
}

Value* Builder::coerce(Value* value, llvm::Type* type) {
  if (value->getType() == type) return value;
  if (value->getType()->isPointerTy()) return CreateBitCast(CreatePtrToInt(value, getInt64Ty()), type);
  if (type->isPointerTy()) return CreateIntToPtr(CreateBitCast(value, getInt64Ty()), type);
  return CreateBitCast(value, type);
}

Datum Builder::within(const Datum& whole, uint64_t offset, TypeId type) {
  if (whole.in_memory())
    return {.type = type, .base = whole.base, .offset = whole.offset + offset, .storage = whole.storage};
  Datum inner{type};
  for (const auto [index, part] : llvm::enumerate(layout(type).parts)) {
    inner.parts[index] = read(whole, {offset + part.offset, part.scalar});
  }
  return inner;
}

uint64_t Builder::field_offset(TypeId id, uint32_t variant, uint32_t index) const {
  if (type(id).kind == TypeKind::Array) return layout(type(id).element).size * index;
  return layout(id).offsets[variant][index];
}

Datum Builder::field(const Datum& whole, uint32_t variant, uint32_t index) {
  const Type& outer = type(whole.type);
  const TypeId inner =
      outer.kind == TypeKind::Array ? outer.element : outer.variants[variant].fields[index].type;
  return within(whole, field_offset(whole.type, variant, index), inner);
}

void Builder::set_field(Datum& whole, uint32_t variant, uint32_t index, const Datum& value) {
  if (whole.in_memory()) return store(field(whole, variant, index), value);
  const uint64_t offset = field_offset(whole.type, variant, index);
  const Datum source = loaded(value);
  for (const auto [part, content] : llvm::zip(layout(value.type).parts, source.parts)) {
    write(whole, offset + part.offset, content);
  }
}

Datum Builder::pointee(const Datum& pointer) {
  const Datum value = loaded(pointer);
  return {type(pointer.type).element, value.parts[0], 0, value.parts[1]};
}

Datum Builder::pointer_to(TypeId pointer, const Datum& place) {
  return {.type = pointer,
          .parts = {address(place), type(type(pointer).element).is_unsized() ? place.extent : nullptr}};
}

Value* Builder::element_address(Value* first, TypeId element, Value* index) {
  const uint64_t size = layout(element).size;
  if (size == 0) return first;
  return CreateGEP(llvm::ArrayType::get(getInt8Ty(), size), first, index, "",
                   llvm::GEPNoWrapFlags::inBounds() | llvm::GEPNoWrapFlags::noUnsignedWrap());
}

Datum Builder::element(const Datum& list, Value* index) {
  Datum found = element(address(list), type(list.type).element, index);
  found.storage = list.storage;
  return found;
}

Value* Builder::length(const Datum& list) {
  return type(list.type).kind == TypeKind::Array ? getInt64(type(list.type).length) : list.extent;
}

Value* Builder::size_in_bytes(TypeId element, Value* count) {
  const uint64_t size = layout(element).size;
  if (size <= 1) return size == 0 ? getInt64(0) : count;
  return CreateMul(count, getInt64(size), "", true, true);
}

Value* Builder::to_condition(Value* boolean) {
  auto* widened = llvm::dyn_cast<llvm::ZExtInst>(boolean);
  if (widened != nullptr && widened->getSrcTy()->isIntegerTy(1)) return widened->getOperand(0);
  return CreateTrunc(boolean, getInt1Ty(), "", true);
}

}  // namespace tenure::codegen
