// Both ends of a call, and dispatch.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "base/diagnostic.h"
#include "base/text.h"
#include "codegen/ir/buffer.h"
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

using Kind = Passing::Kind;
using Values = llvm::SmallVector<Value*, 8>;

/// Room for a value to be read or written as whole words.
Datum padded_temporary(Builder& b, TypeId type) { return {type, b.stack_slot(16, 16)}; }

void send(Builder& b, const Passing& passing, const Datum& datum, Values& out) {
  switch (passing.kind) {
    case Kind::Parts: {
      const Datum value = b.loaded(datum);
      for (const auto [carrier, part] : llvm::zip(passing.carriers, value.parts)) {
        out.push_back(carrier->isDoubleTy() ? b.CreateFPExt(part, carrier) : b.CreateZExt(part, carrier));
      }
      return;
    }
    case Kind::Address:
    case Kind::Stack:
      out.push_back(b.address(datum));
      if (passing.carriers.size() == 2) out.push_back(datum.extent);
      return;
    case Kind::Words: {
      const Datum words = padded_temporary(b, passing.type);
      b.store(words, datum);
      for (const auto [index, carrier] : llvm::enumerate(passing.carriers)) {
        out.push_back(b.read(words, {index * 8, carrier->isDoubleTy() ? Scalar::F64 : Scalar::I64}));
      }
      return;
    }
  }
}

Datum receive(Builder& b, const Passing& passing, List<Value*> values) {
  Datum datum{passing.type};
  switch (passing.kind) {
    case Kind::Parts:
      for (const auto [index, value] : llvm::enumerate(values)) {
        llvm::Type* type = b.unit.type_of(b.layout(passing.type).parts[index].scalar);
        datum.parts[index] = value->getType() == type ? value : b.CreateTrunc(value, type);
      }
      return datum;
    case Kind::Address:
    case Kind::Stack: return {passing.type, values[0], 0, values.size() == 2 ? values[1] : nullptr};
    case Kind::Words:
      datum = padded_temporary(b, passing.type);
      for (const auto [index, value] : llvm::enumerate(values)) b.write(datum, index * 8, value);
      return datum;
  }
  llvm_unreachable("every kind is handled");
}

Values unpack(Builder& b, Value* result) {
  Values values;
  if (auto* tuple = llvm::dyn_cast<llvm::StructType>(result->getType())) {
    for (unsigned i = 0; i < tuple->getNumElements(); ++i) values.push_back(b.CreateExtractValue(result, i));
  } else if (!result->getType()->isVoidTy()) {
    values.push_back(result);
  }
  return values;
}

Datum call_pointer(Builder& b, List<Datum> arguments, const Datum& wanted) {
  const TypeId pointer = arguments[0].type;
  const Type& type = b.type(pointer);
  const Callee callee{b.scalar(arguments[0]), b.plan.is_c_pointer(pointer)
                                                  ? c_signature(b.unit, type.params, type.element)
                                                  : own_signature(b.unit, type.params, type.element, true,
                                                                  &b.plan.pointers.at(pointer))};
  return call_through(b, callee, arguments.drop_front(), wanted);
}

/// Passes the extra arguments as C would: a float as a double, and a narrow integer as an int.
Datum call_variadic(Builder& b, FunctionId id, List<Datum> arguments, const Datum& wanted) {
  const Function& function = b.plan.program.functions[id];
  llvm::SmallVector<Param, 8> params(function.params.begin(), function.params.end());
  for (const Datum& extra : arguments.drop_front(params.size())) params.push_back({Mode::Sink, extra.type});
  Callee callee{b.unit.function(id).address,
                c_signature(b.unit, params, function.result, function.params.size())};
  for (Passing& passing : llvm::drop_begin(callee.signature.params, function.params.size())) {
    if (b.type(passing.type).kind == TypeKind::Float) passing.carriers = {b.getDoubleTy()};
  }
  return call_through(b, callee, arguments, wanted);
}

/// The host functions that LLVM can do in place. Each is exact, so the interpreter gives the same results.
llvm::Intrinsic::ID math_intrinsic(const Function& function) {
  if (function.kind != FunctionKind::Host) return llvm::Intrinsic::not_intrinsic;
  return llvm::StringSwitch<llvm::Intrinsic::ID>(c_name(function))
      .Case("tn_fabs", llvm::Intrinsic::fabs)
      .Case("tn_copysign", llvm::Intrinsic::copysign)
      .Case("tn_floor", llvm::Intrinsic::floor)
      .Case("tn_ceil", llvm::Intrinsic::ceil)
      .Case("tn_trunc", llvm::Intrinsic::trunc)
      .Case("tn_round", llvm::Intrinsic::round)
      .Case("tn_rint", llvm::Intrinsic::rint)
      .Cases({"tn_fma", "tn_fmaf"}, llvm::Intrinsic::fma)
      .Default(llvm::Intrinsic::not_intrinsic);
}

/// Without the mark, LLVM turns the choice in a binary search back into a branch.
Datum choose(Builder& b, List<Datum> arguments, const Datum& wanted) {
  Value* chosen = b.CreateSelect(b.CreateIsNotNull(b.scalar(arguments[0])), b.scalar(arguments[1]),
                                 b.scalar(arguments[2]));
  if (auto* select = llvm::dyn_cast<llvm::SelectInst>(chosen))
    select->setMetadata(llvm::LLVMContext::MD_unpredictable, llvm::MDNode::get(b.getContext(), {}));
  return {.type = wanted.type, .parts = {chosen}};
}

Datum prefetch(Builder& b, const Datum& address, const Datum& wanted) {
  // Data, for reading, into every level.
  b.CreateIntrinsic(
      b.getVoidTy(), llvm::Intrinsic::prefetch,
      {b.CreateIntToPtr(b.scalar(address), b.getPtrTy()), b.getInt32(0), b.getInt32(3), b.getInt32(1)});
  return wanted;
}

/// Every lock asks for it, so only a thread's first call is a real one.
Datum thread_id(Builder& b, FunctionId host, const Datum& wanted) {
  Value* known = thread_field(b, offsetof(runtime::ThreadState, id));
  b.when_rarely(b.CreateIsNull(b.load(Scalar::I64, known)),
                [&] { call_through(b, b.unit.function(host), {}, wanted); });
  return {.type = wanted.type, .parts = {b.load(Scalar::I64, known)}};
}

/// Text that lies in place owns no memory, so a copy of its bytes is a clone.
Datum clone_text(Builder& b, FunctionId clone, const Datum& text, const Datum& wanted) {
  const Datum result = b.memory_for(wanted);
  b.choose(
      Buffer(b, text).is_on_heap(),
      [&] { return call_through(b, b.unit.function(clone), {text}, result), nullptr; },
      [&] { return b.store(result, text), nullptr; });
  return result;
}

/// A lent argument may go to a target that takes its own copy.
Datum call_target(Builder& b, const Function& dispatch, uint32_t member, List<Datum> arguments,
                  const Datum& result) {
  const Function& target = b.plan.program.functions[dispatch.targets[member]];
  llvm::SmallVector<Datum, 4> passed(arguments);
  passed[0] = {target.params[0].type, b.address(arguments[0])};
  for (const auto [given, taken, argument] : llvm::zip(dispatch.params, target.params, passed)) {
    if (taken.mode == Mode::Sink && given.mode != Mode::Sink) argument = b.copied(argument);
  }
  return call_function(b, dispatch.targets[member], passed, result);
}

}  // namespace

Datum call_through(Builder& b, const Callee& callee, List<Datum> arguments, const Datum& wanted,
                   bool gives_place) {
  const Signature& signature = callee.signature;
  Values values;
  Datum result{signature.result.type};
  if (signature.result.kind == Kind::Address) {
    result = b.memory_for(wanted);
    values.push_back(b.address(result));
  }
  for (const auto [passing, argument] : llvm::zip(signature.params, arguments))
    send(b, passing, argument, values);
  llvm::CallInst* call = b.CreateCall(signature.type, callee.address, values);
  call->setCallingConv(signature.convention);
  // Those of a function of this program are on its declaration.
  if (!signature.may_panic || !llvm::isa<llvm::Function>(callee.address))
    call->setAttributes(signature.attributes);

  if (!signature.may_return) {
    signature.may_panic ? b.pass_panic_on(gives_place) : b.end_unreachable();
    b.ClearInsertionPoint();
    return result;
  }
  values = unpack(b, call);
  if (signature.may_panic) b.unless(values.pop_back_val(), [&] { b.pass_panic_on(gives_place); });
  if (signature.result.kind != Kind::Address) result = receive(b, signature.result, values);
  result.type = wanted.type;
  return result;
}

Datum call_function(Builder& b, FunctionId id, List<Datum> arguments, const Datum& wanted) {
  const Function& function = b.plan.program.functions[id];
  if (!b.plan.is_runnable(id)) internal_error(concat("`", function.name, "` is called but has no code"));
  if (const auto intrinsic = math_intrinsic(function); intrinsic != llvm::Intrinsic::not_intrinsic) {
    const auto values =
        llvm::map_to_vector<3>(arguments, [&](const Datum& argument) { return b.scalar(argument); });
    return {.type = wanted.type, .parts = {b.CreateIntrinsic(values[0]->getType(), intrinsic, values)}};
  }
  if (function.is_variable)
    return {.type = wanted.type, .parts = {b.unit.module.getOrInsertGlobal(c_name(function), b.getInt8Ty())}};
  if (function.kind == FunctionKind::Host && function.name == "tn_choose")
    return choose(b, arguments, wanted);
  if (function.kind == FunctionKind::Host && function.name == "tn_prefetch")
    return prefetch(b, arguments[0], wanted);
  if (function.kind == FunctionKind::Host && function.name == "tn_thread_id") return thread_id(b, id, wanted);
  if (function.is_library && function.name == "String::duplicate")
    return clone_text(b, id, arguments[0], wanted);
  if (function.is_variadic) return call_variadic(b, id, arguments, wanted);
  if (!b.plan.of(id).is_inlined) {
    const bool is_users = function.kind == FunctionKind::Defined && !function.is_library;
    return call_through(b, b.unit.function(id), arguments, wanted, is_users && !b.plan.traces_panics());
  }
  if (function.kind == FunctionKind::Dispatch) return call_pointer(b, arguments, wanted);
  return emit_body(b, id, arguments, wanted);
}

llvm::SmallVector<Datum, 4> receive_arguments(Builder& b, const Signature& signature) {
  const Values all(llvm::make_pointer_range(b.function.args()));
  List<Value*> rest = List<Value*>(all).drop_front(signature.result.kind == Kind::Address ? 1 : 0);
  llvm::SmallVector<Datum, 4> arguments;
  for (const Passing& passing : signature.params) {
    arguments.push_back(receive(b, passing, rest.take_front(passing.carriers.size())));
    rest = rest.drop_front(passing.carriers.size());
  }
  return arguments;
}

Datum result_place(Builder& b, const Signature& signature) {
  return {signature.result.type, signature.result.kind == Kind::Address ? b.function.getArg(0) : nullptr};
}

void emit_return(Builder& b, const Signature& signature, const Datum& value) {
  Values values;
  if (signature.result.kind == Kind::Address) {
    b.store(result_place(b, signature), value);
  } else if (!signature.result.carriers.empty()) {
    send(b, signature.result, value, values);
  }
  if (signature.may_panic) values.push_back(b.getFalse());
  b.return_with(values);
}

void emit_unwind(Builder& b, const Signature& signature) {
  if (!signature.may_panic) {
    b.call(TENURE_RUNTIME(tn_panic_in_c), {});
    return b.end_unreachable();
  }
  Values values;
  if (signature.result.kind != Kind::Address) {
    for (llvm::Type* carrier : signature.result.carriers) values.push_back(llvm::PoisonValue::get(carrier));
  }
  values.push_back(b.getTrue());
  b.return_with(values);
}

void define_with(Builder& b, const Signature& signature,
                 llvm::function_ref<Datum(List<Datum>, const Datum&)> body) {
  BasicBlock* unwind = nullptr;
  auto unwind_target = [&] { return unwind != nullptr ? unwind : unwind = b.new_block(); };
  b.panic_edge = {unwind_target};
  const Datum result = body(receive_arguments(b, signature), result_place(b, signature));
  if (b.is_reachable()) emit_return(b, signature, result);
  if (unwind == nullptr) return;
  b.begin(unwind);
  emit_unwind(b, signature);
}

// A Dyn's extent is the index of its member, so a call is a jump table of direct calls that LLVM may inline.
Datum emit_dispatch(Builder& b, const Function& dispatch, List<Datum> arguments, const Datum& wanted) {
  llvm::SmallVector<Builder::Case, 8> cases;
  for (const auto [member, target] : llvm::enumerate(dispatch.targets)) {
    if (b.plan.is_runnable(target)) cases.push_back({b.getInt64(member), b.new_block()});
  }
  if (cases.empty()) {
    b.end_unreachable();
    return wanted;
  }
  const Datum result = b.memory_for(wanted);
  BasicBlock* join = b.new_block();
  b.branch_by(arguments[0].extent, List<Builder::Case>(cases).drop_back(), cases.back().target);
  for (const Builder::Case& each : cases) {
    b.begin(each.target);
    const Datum value = call_target(b, dispatch, each.value->getZExtValue(), arguments, result);
    if (!b.is_reachable()) continue;
    b.store(result, value);
    b.CreateBr(join);
  }
  b.begin(join);
  return result;
}

}  // namespace tenure::codegen
