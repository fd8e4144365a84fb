// Dropping values that own only memory, and keeping recursive drops off the end of the stack.

#include "codegen/ir/buffer.h"
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

/// Writes the function that frees one type. No destructor runs, so the order of the frees cannot show.
class Freeing {
 public:
  Freeing(Builder& b, TypeId type) : b_(b), type_(type) {}

  void write(const Signature& signature, const Datum& value) {
    const Type& type = b_.type(type_);
    const bool is_link =
        b_.plan.shapes[type_].is_recursive && (type.kind == TypeKind::Box || type.kind == TypeKind::Buffer);
    if (is_link) guard_stack(b_, signature, value);
    if (!is_link || type.kind != TypeKind::Box || type.box_kind != BoxKind::Unique)
      return free_parts(value, false);

    // The last box of the same type in the content is freed by the next turn, so a list takes no stack.
    current_ = b_.temporary(type_);
    b_.store(current_, value);
    again_ = b_.new_block();
    b_.CreateBr(again_);
    b_.begin(again_);
    box_ = b_.loaded(current_);
    free_last(b_.pointee(box_));
    if (b_.is_reachable()) free_box(b_, box_);
  }

  /// Frees one level in place. `is_last` says that nothing is left to do afterwards but to free `box_`.
  void free_parts(const Datum& value, bool is_last) {
    const Type& type = b_.type(value.type);
    if (type.kind == TypeKind::Struct) {
      free_fields(value, 0, is_last);
    } else if (type.kind == TypeKind::Enum) {
      free_variants(value, is_last);
    } else if (type.kind == TypeKind::Array) {
      free_elements(b_, b_.address(value), type.element, b_.length(value));
    } else if (type.kind == TypeKind::Box) {
      free_boxed(b_.loaded(value));
    } else {
      Buffer buffer(b_, b_.loaded(value));
      if (b_.type(type.element).needs_drop) {
        const Datum elements = buffer_elements(b_, value);
        free_elements(b_, elements.base, type.element, elements.extent);
      }
      buffer.free_storage();
    }
  }

 private:
  void free_last(const Datum& value) {
    const TypeKind kind = b_.type(value.type).kind;
    if (value.type == type_) {
      b_.store(current_, value);
      free_box(b_, box_);
      b_.CreateBr(again_);
      b_.ClearInsertionPoint();
    } else if (b_.plan.shapes[value.type].is_recursive &&
               (kind == TypeKind::Struct || kind == TypeKind::Enum)) {
      free_parts(value, true);
    } else {
      free_value(b_, value);
    }
  }

  void free_fields(const Datum& value, uint32_t variant, bool is_last) {
    std::optional<uint32_t> kept;
    for (const auto [index, field] : llvm::enumerate(b_.type(value.type).variants[variant].fields)) {
      if (!b_.type(field.type).needs_drop) continue;
      std::optional<uint32_t> now = index;
      if (is_last && b_.plan.shapes[field.type].is_recursive) std::swap(now, kept);
      if (now) free_value(b_, b_.field(value, variant, *now));
    }
    if (kept) free_last(b_.field(value, variant, *kept));
  }

  void free_variants(const Datum& value, bool is_last) {
    BasicBlock* done = b_.new_block();
    llvm::SmallVector<BasicBlock*, 8> targets;
    for (const Variant& variant : b_.type(value.type).variants) {
      const bool owns =
          llvm::any_of(variant.fields, [&](const Field& field) { return b_.type(field.type).needs_drop; });
      targets.push_back(owns ? b_.new_block() : done);
    }
    switch_on_variant(b_, value, [&](uint32_t variant) { return targets[variant]; });
    for (const auto [variant, target] : llvm::enumerate(targets)) {
      if (target == done) continue;
      b_.begin(target);
      free_fields(value, variant, is_last);
      if (b_.is_reachable()) b_.CreateBr(done);
    }
    b_.begin(done);
  }

  /// Requires that `release_strong` has said, of an Rc or an Arc, that this handle was the last.
  void free_boxed(const Datum& box) {
    const Type& type = b_.type(box.type);
    if (type.box_kind == BoxKind::Peek || type.box_kind == BoxKind::Thread) return;
    if (!type.is_weak()) free_value(b_, b_.pointee(box));
    free_box(b_, box);
  }

  Builder& b_;
  TypeId type_;
  Datum current_;
  Datum box_;
  BasicBlock* again_ = nullptr;
};

Callee declare_free(Unit& unit, TypeId type) {
  auto define = [type](Builder& b, const Signature& signature) {
    b.function.addFnAttr(kDropAttribute);
    define_with(b, signature, [&](List<Datum> arguments, const Datum& result) {
      Freeing(b, type).write(signature, arguments[0]);
      return result;
    });
  };
  const Signature signature = own_signature(unit, {{Mode::Sink, type}}, TypeId::None, false);
  return unit.add_function("free." + llvm::Twine(unit.plan.type_labels[type]), signature, define);
}

/// `bool resume(void* argument)`, which calls `self` and says whether it panicked.
Value* declare_resume(Unit& unit, const Callee& self) {
  const TypeId type = self.signature.params[0].type;
  Signature signature = own_signature(unit, {{Mode::Inout, type}}, TypeId::None, true);
  signature.convention = llvm::CallingConv::C;
  auto define = [self](Builder& b, const Signature& own) {
    define_with(b, own, [&](List<Datum> arguments, const Datum&) {
      return call_through(b, self, arguments, {self.signature.result.type});
    });
  };
  return unit.add_function(self.address->getName() + ".resume", signature, define).address;
}

Value* is_stack_low(Builder& b) {
  if (!b.plan.is_release()) return b.call(TENURE_RUNTIME(tn_stack_is_low), {});
  Value* limit = b.load(Scalar::Pointer, thread_field(b, offsetof(runtime::ThreadState, stack_limit)));
  return b.CreateICmpULT(b.CreateIntrinsic(b.getPtrTy(), llvm::Intrinsic::addressofreturnaddress, {}), limit);
}

}  // namespace

void free_value(Builder& b, const Datum& value) {
  const Type& type = b.type(value.type);
  if (type.kind == TypeKind::Slice) return free_elements(b, value.base, type.element, value.extent);
  if (!type.needs_drop) return;
  const bool is_leaf = (type.kind == TypeKind::Box || type.kind == TypeKind::Buffer) &&
                       !b.type(type.element).needs_drop && b.type(type.element).kind != TypeKind::Slice;
  auto free_all = [&] {
    if (is_leaf && b.plan.is_release()) return Freeing(b, value.type).free_parts(value, false);
    const TypeId twin = b.plan.shapes[value.type].twin;
    call_through(b, b.unit.helper(Helper::Free, index_of(twin), [&] { return declare_free(b.unit, twin); }),
                 {value}, {});
  };
  // Most handles are not the last, and need no call.
  const bool is_counted =
      type.kind == TypeKind::Box && (type.box_kind == BoxKind::Rc || type.box_kind == BoxKind::Arc);
  is_counted ? b.when(release_strong(b, b.loaded(value)), free_all) : free_all();
}

void free_elements(Builder& b, Value* first, TypeId element, Value* count) {
  if (!b.type(element).needs_drop) return;
  b.for_each_index(count, [&](Value* index) { free_value(b, b.element(first, element, index)); });
}

void guard_stack(Builder& b, const Signature& signature, const Datum& argument) {
  b.unless(is_stack_low(b), [&] {
    Value* resume = declare_resume(b.unit, {&b.function, signature});
    Value* panicked = b.call(TENURE_RUNTIME(tn_on_fresh_stack), {resume, b.address(argument)});
    if (signature.may_panic) b.unless(panicked, [&] { b.pass_panic_on(true); });
    emit_return(b, signature, {signature.result.type});
  });
}

}  // namespace tenure::codegen
