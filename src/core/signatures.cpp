#include "core/signatures.h"

#include <llvm/ADT/STLExtras.h>

namespace tenure::core {
namespace {

class Signature {
 public:
  Signature(const Program& program, const Function& function, const Instruction& instruction)
      : program_(program),
        function_(function),
        instruction_(instruction),
        operands_(function.body->operands_of(instruction)) {
    for (const Operand& operand : operands_) types_.push_back(program.operand_type(function, operand));
    if (instruction.result != PlaceId::None) result_ = program.place_type(function, instruction.result);
  }

  [[nodiscard]] bool fits() const {
    switch (instruction_.op) {
      case Op::Use: return takes("v") && result_ == t(0);
      case Op::View: return takes("p") && points(result_, TypeKind::View, t(0), is_inout(0));
      case Op::ViewGlobal:
        return takes("") &&
               points(result_, TypeKind::View, program_.globals[GlobalId{instruction_.index}].type, false);
      case Op::Make: return makes();
      case Op::Repeat:
        return takes("v") && is(result_, TypeKind::Array) && element(result_) == t(0) && is_copy(t(0));
      case Op::Unsize: return takes("v") && unsizes();
      case Op::FnPointer: return takes("") && points_to_callee();
      case Op::Call: return calls();
      case Op::Drop: return does("v") && operands_[0].kind == OperandKind::Move;
      case Op::End: return does("i") && function_.body->steps_of(operands_[0].place()).empty();
      case Op::BoxNew: return takes("v") && is(result_, TypeKind::Box) && element(result_) == t(0);
      case Op::BoxFree: return does("i") && (is(t(0), TypeKind::Box) || is_buffer(0));
      case Op::Replace: return takes("iv") && t(0) == t(1) && result_ == t(0);
      case Op::Swap: return does("ii") && t(0) == t(1) && !program_.types[t(0)].is_unsized();
      case Op::SizeOf:
      case Op::AlignOf: return takes("") && is_u64(result_);

      case Op::Add:
      case Op::Sub:
      case Op::Mul:
      case Op::Div:
      case Op::Rem: return is_binary() && is_number(t(0)) && result_ == t(0);
      case Op::Neg: return takes("v") && is_number(t(0)) && result_ == t(0);
      case Op::Shl:
      case Op::Shr: return takes("vv") && is_integer(t(0)) && is_integer(t(1)) && result_ == t(0);
      case Op::And:
      case Op::Or:
      case Op::Xor: return is_binary() && (is_integer(t(0)) || is_bool(t(0))) && result_ == t(0);
      case Op::Not: return takes("v") && (is_integer(t(0)) || is_bool(t(0))) && result_ == t(0);
      case Op::Eq:
      case Op::Ne:
      case Op::Lt:
      case Op::Le:
      case Op::Gt:
      case Op::Ge: return is_binary() && is_word(t(0)) && is_bool(result_);
      case Op::WrappingAdd:
      case Op::WrappingSub:
      case Op::WrappingMul: return is_binary() && is_integer(t(0)) && result_ == t(0);
      case Op::AddOverflows:
      case Op::SubOverflows:
      case Op::MulOverflows: return is_binary() && is_integer(t(0)) && is_bool(result_);
      case Op::CountOnes:
      case Op::LeadingZeros:
      case Op::TrailingZeros: return takes("v") && is_integer(t(0)) && is_int(result_, 32, false);
      case Op::SwapBytes: return takes("v") && is_integer(t(0)) && result_ == t(0);
      case Op::Sqrt: return takes("v") && is_like(t(0), TypeKind::Float) && result_ == t(0);
      case Op::Cast: return takes("v") && is_word(t(0)) && is_word(result_);
      case Op::BitCast:
        return takes("v") && is_number(t(0)) && is_number(result_) && are_equally_wide(t(0), result_);
      case Op::Discriminant: return takes("l") && is_like(t(0), TypeKind::Enum) && is_int(result_, 64, true);

      case Op::Len: return takes("l") && is_slice(0) && is_u64(result_);
      case Op::Split: return takes("in") && is_slice(0) && splits();
      case Op::SliceSwap: return does("inn") && is_slice(0);
      case Op::SliceCopy: return does("il") && is_slice(0) && copies_from(1);
      case Op::BytesEqual: return takes("ll") && is_bytes(0) && is_bytes(1) && is_bool(result_);
      case Op::BytesCompare: return takes("ll") && is_bytes(0) && is_bytes(1) && is_int(result_, 32, true);
      case Op::BytesLoad: return takes("ln") && is_bytes(0) && is_integer(result_);
      case Op::BytesStore: return does("inv") && is_bytes(0) && is_integer(t(2));
      case Op::BytesMatch:
        return takes("lnv") && is_bytes(0) && is_int(t(2), 8, false) && is_int(result_, 32, false);

      case Op::BufferNew: return takes("") && is_like(result_, TypeKind::Buffer);
      case Op::BufferCapacity: return takes("l") && is_buffer(0) && is_u64(result_);
      case Op::BufferReserve: return does("in") && is_buffer(0);
      case Op::BufferShrink: return does("i") && is_buffer(0);
      case Op::BufferConvert:
        return takes("v") && is_list(t(0)) && is_list(result_) && holds(0, element(result_));
      case Op::BufferPush:
      case Op::BufferPushFront: return does("iv") && is_buffer(0) && holds(0, t(1));
      case Op::BufferPop:
      case Op::BufferPopFront: return takes("i") && is_buffer(0) && holds(0, result_);
      case Op::BufferInsert: return does("inv") && is_buffer(0) && holds(0, t(2));
      case Op::BufferRemove: return takes("in") && is_buffer(0) && holds(0, result_);
      case Op::BufferExtend: return does("il") && is_buffer(0) && copies_from(1);
      case Op::BufferFill: return does("inv") && is_buffer(0) && holds(0, t(2)) && is_copy(t(2));
      case Op::BufferTruncate: return does("in") && is_buffer(0) && !has_glue(element(t(0)));
      case Op::BufferMove: return does("ininn") && is_buffer(0) && is_buffer(2) && holds(0, element(t(2)));

      case Op::RawOf:
        return takes("p") && is(result_, TypeKind::Raw) &&
               (element(result_) == t(0) || holds(0, element(result_)));
      case Op::RawOffset:
        return takes("vv") && is(t(0), TypeKind::Raw) && is_int(t(1), 64, true) && result_ == t(0);
      case Op::RawRead: return takes("v") && is(t(0), TypeKind::Raw) && holds(0, result_);
      case Op::RawWrite: return does("vv") && is(t(0), TypeKind::Raw) && holds(0, t(1));
      case Op::RawSlice:
        return takes("vn") && is(t(0), TypeKind::Raw) && is(result_, TypeKind::View) &&
               is(element(result_), TypeKind::Slice) && holds(0, element(element(result_)));
      case Op::BoxIntoRaw:
        return takes("v") && is(t(0), TypeKind::Box) && points(result_, TypeKind::Raw, element(t(0)), true);
      case Op::BoxFromRaw:
        return (is(result_, TypeKind::Box) ? takes("v") : takes("vnn") && is(result_, TypeKind::Buffer)) &&
               points(t(0), TypeKind::Raw, element(result_), true);
      case Op::Forget: return does("v");
      case Op::PoolOpen:
      case Op::PoolClose:
      case Op::PoolPause:
      case Op::PoolResume: return does("");

      case Op::ShareSlice:
        return takes("v") && is_buffer(0) && is_strong(result_) && is(element(result_), TypeKind::Slice) &&
               holds(0, element(element(result_)));
      case Op::ShareClone:
        return takes("l") && are_handles(t(0), result_) && (is_strong(t(0)) || is_weak(result_));
      case Op::ShareUpgrade:
        return takes("l") && is_weak(t(0)) && is_strong(payload(result_, 1)) &&
               are_handles(t(0), payload(result_, 1));
      case Op::ShareUnwrap:
        return takes("v") && is_strong(t(0)) && payload(result_, 0) == element(t(0)) &&
               (payload(result_, 1) == t(0) || is(payload(result_, 1), TypeKind::Struct));
      case Op::ShareStrongCount:
      case Op::ShareWeakCount:
      case Op::ShareAddress: return takes("l") && are_handles(t(0), t(0)) && is_u64(result_);
      case Op::ShareRelease: return function_.is_glue && takes("i") && is_strong(t(0)) && is_bool(result_);
      case Op::ShareDrain:
        return function_.is_glue && takes("v") && is_strong(t(0)) && is(element(t(0)), TypeKind::Slice) &&
               is(result_, TypeKind::Buffer) && element(result_) == element(element(t(0)));

      case Op::CellSwap: return takes("lv") && t(1) == cell_value() && result_ == t(1);
      case Op::CellPeek:
        return takes("l") && are_boxes(payload(cell_value(), 1), payload(result_, 1), BoxKind::Peek);
      case Op::AtomicLoad: return takes("l") && is_atomic(result_);
      case Op::AtomicSwap:
      case Op::AtomicAdd: return takes("lv") && is_atomic(t(1)) && is_atomic(result_);
      case Op::AtomicCas: return takes("lvv") && is_atomic(t(1)) && is_atomic(t(2)) && is_bool(result_);
      case Op::AtomicRelease: return does("lv") && is_atomic(t(1));

      case Op::Spawn: return takes("v") && spawns();
      case Op::Join: return takes("v") && are_boxes(result_, t(0), BoxKind::Thread);
    }
    return false;
  }

 private:
  [[nodiscard]] TypeId t(size_t operand) const { return types_[operand]; }
  [[nodiscard]] bool is_inout(size_t operand) const { return operands_[operand].kind == OperandKind::Inout; }

  [[nodiscard]] bool passes_as(size_t operand, Mode mode) const {
    const OperandKind kind = operands_[operand].kind;
    if (mode == Mode::Sink) return kind <= OperandKind::Move;
    return kind == (mode == Mode::Lent ? OperandKind::Lent : OperandKind::Inout);
  }

  /// A letter for each operand: v a value, n a u64, l a lent place, i an `inout` place, p either.
  [[nodiscard]] bool has_operands(std::string_view letters) const {
    auto fits = [&](size_t i) {
      if (letters[i] == 'p') return !passes_as(i, Mode::Sink);
      const Mode mode = letters[i] == 'l' ? Mode::Lent : letters[i] == 'i' ? Mode::Inout : Mode::Sink;
      return passes_as(i, mode) && (letters[i] != 'n' || is_u64(t(i)));
    };
    return letters.size() == operands_.size() && llvm::all_of(llvm::seq(letters.size()), fits);
  }
  /// With a result, and without one.
  [[nodiscard]] bool takes(std::string_view letters) const {
    return result_ != TypeId::None && has_operands(letters);
  }
  [[nodiscard]] bool does(std::string_view letters) const {
    return result_ == TypeId::None && has_operands(letters);
  }
  [[nodiscard]] bool is_binary() const { return takes("vv") && t(0) == t(1); }

  [[nodiscard]] bool is(TypeId type, TypeKind kind) const {
    return type != TypeId::None && program_.types[type].kind == kind;
  }
  /// In generic code a bound may have promised the kind.
  [[nodiscard]] bool is_like(TypeId type, TypeKind kind) const {
    return is(type, kind) || is(type, TypeKind::Opaque);
  }
  [[nodiscard]] TypeId element(TypeId type) const { return program_.types[type].element; }
  [[nodiscard]] bool is_copy(TypeId type) const {
    return type == TypeId::None || program_.types[type].is_copy || function_.is_generic;
  }
  [[nodiscard]] bool has_glue(TypeId type) const {
    return !function_.is_generic && type != TypeId::None && program_.types[type].needs_glue;
  }
  [[nodiscard]] bool is_bool(TypeId type) const { return is(type, TypeKind::Bool); }
  [[nodiscard]] bool is_integer(TypeId type) const { return is_like(type, TypeKind::Int); }
  [[nodiscard]] bool is_number(TypeId type) const { return is_integer(type) || is(type, TypeKind::Float); }
  [[nodiscard]] bool is_word(TypeId type) const {
    return is_like(type, TypeKind::Raw) || program_.types[type].is_scalar() || is(type, TypeKind::FnPointer);
  }
  [[nodiscard]] bool is_int(TypeId type, unsigned bits, bool is_signed) const {
    return is(type, TypeKind::Int) && program_.types[type].bits == bits &&
           program_.types[type].is_signed == is_signed;
  }
  [[nodiscard]] bool is_u64(TypeId type) const { return is_int(type, 64, false); }
  [[nodiscard]] bool are_equally_wide(TypeId left, TypeId right) const {
    return function_.is_generic || program_.types[left].bits == program_.types[right].bits;
  }
  [[nodiscard]] bool is_slice(size_t operand) const {
    return is_like(t(operand), TypeKind::Slice) || is(t(operand), TypeKind::Array);
  }
  [[nodiscard]] bool is_bytes(size_t operand) const {
    return is_slice(operand) && is_int(element(t(operand)), 8, false);
  }
  [[nodiscard]] bool is_buffer(size_t operand) const { return is_like(t(operand), TypeKind::Buffer); }
  [[nodiscard]] bool is_list(TypeId type) const {
    return is_like(type, TypeKind::Buffer) || is(type, TypeKind::Array);
  }
  [[nodiscard]] bool holds(size_t operand, TypeId type) const {
    return element(t(operand)) == type || is(t(operand), TypeKind::Opaque) || type == TypeId::None;
  }
  [[nodiscard]] bool copies_from(size_t source) const {
    return is_slice(source) && holds(0, element(t(source))) && is_copy(element(t(source)));
  }
  [[nodiscard]] bool points(TypeId pointer, TypeKind kind, TypeId target, bool is_exclusive) const {
    return is(pointer, kind) && element(pointer) == target &&
           program_.types[pointer].is_exclusive == is_exclusive;
  }

  [[nodiscard]] bool is_box(TypeId type, BoxKind kind) const {
    return is(type, TypeKind::Box) && program_.types[type].box_kind == kind;
  }
  [[nodiscard]] bool is_strong(TypeId type) const {
    return is_box(type, BoxKind::Rc) || is_box(type, BoxKind::Arc) || is(type, TypeKind::Opaque);
  }
  [[nodiscard]] bool is_weak(TypeId type) const {
    return is_box(type, BoxKind::WeakRc) || is_box(type, BoxKind::WeakArc) || is(type, TypeKind::Opaque);
  }
  /// Whether both may be counted handles to one content.
  [[nodiscard]] bool are_handles(TypeId left, TypeId right) const {
    auto is_arc = [&](TypeId type) { return is_box(type, BoxKind::Arc) || is_box(type, BoxKind::WeakArc); };
    return (is_strong(left) || is_weak(left)) && (is_strong(right) || is_weak(right)) &&
           (function_.is_generic || (element(left) == element(right) && is_arc(left) == is_arc(right)));
  }
  [[nodiscard]] bool are_boxes(TypeId unique, TypeId other, BoxKind kind) const {
    return is_box(unique, BoxKind::Unique) && is_box(other, kind) && element(unique) == element(other);
  }
  /// The only field of a variant of an enum like Option or Result; otherwise None.
  [[nodiscard]] TypeId payload(TypeId type, uint32_t variant) const {
    if (!is(type, TypeKind::Enum) || program_.types[type].variants.size() != 2) return TypeId::None;
    const List<Field> fields = program_.types[type].variants[variant].fields;
    return fields.size() == 1 ? fields[0].type : TypeId::None;
  }
  /// What the first operand holds if it is a cell; otherwise None.
  [[nodiscard]] TypeId cell_value() const {
    const Type& cell = program_.types[t(0)];
    return cell.is_cell && cell.variants[0].fields.size() == 1 ? cell.variants[0].fields[0].type
                                                               : TypeId::None;
  }
  [[nodiscard]] bool is_atomic(TypeId type) const {
    return type == cell_value() && (is_integer(type) || is_bool(type));
  }

  [[nodiscard]] bool spawns() const {
    const Function& callee = program_.functions[callee_id()];
    return is_box(t(0), BoxKind::Unique) && callee.params.size() == 1 &&
           callee.params[0] == Param{Mode::Sink, t(0)} && are_boxes(callee.result, result_, BoxKind::Thread);
  }

  [[nodiscard]] bool makes() const {
    if (!takes(std::string(operands_.size(), 'v'))) return false;
    const Type& made = program_.types[result_];
    if (made.kind == TypeKind::Array) {
      return (made.length == types_.size() || function_.is_generic) &&
             llvm::all_of(types_, [&](TypeId type) { return type == made.element; });
    }
    if (instruction_.index >= made.variants.size()) return false;
    const List<Field> fields = made.variants[instruction_.index].fields;
    return llvm::equal(types_, llvm::map_range(fields, [](const Field& field) { return field.type; }));
  }

  [[nodiscard]] bool unsizes() const {
    const Type& from = program_.types[t(0)];
    const Type& to = program_.types[result_];
    if (from.kind != TypeKind::Box && from.kind != TypeKind::View && from.kind != TypeKind::Raw) return false;
    const bool is_of_array = is(from.element, TypeKind::Array);
    if (to.kind == TypeKind::Buffer)
      return from.kind == TypeKind::Box && is_of_array && element(from.element) == to.element;
    if (to.kind != from.kind || to.box_kind != from.box_kind || (to.is_exclusive && !from.is_exclusive))
      return false;
    if (is(to.element, TypeKind::Slice)) return is_of_array && element(from.element) == element(to.element);
    return is(to.element, TypeKind::Dyn) && (function_.is_generic || is(from.element, TypeKind::Dyn) ||
                                             program_.member_index(function_, instruction_) != kNoId);
  }

  [[nodiscard]] bool splits() const {
    auto is_half = [&](const Field& half) {
      return is(half.type, TypeKind::View) && program_.types[half.type].is_exclusive &&
             is(element(half.type), TypeKind::Slice) && holds(0, element(element(half.type)));
    };
    if (!is(result_, TypeKind::Struct)) return false;
    const List<Field> halves = program_.types[result_].variants[0].fields;
    return halves.size() == 2 && llvm::all_of(halves, is_half);
  }

  [[nodiscard]] FunctionId callee_id() const { return function_.callees[CalleeSlot{instruction_.index}]; }

  [[nodiscard]] bool points_to_callee() const {
    const Function& callee = program_.functions[callee_id()];
    const Type& pointer = program_.types[result_];
    auto is_callee = [&](const Member& member) { return member.function == callee_id(); };
    return pointer.kind == TypeKind::FnPointer &&
           (function_.is_generic ||
            (pointer.element == callee.result && llvm::equal(pointer.params, callee.params) &&
             llvm::any_of(pointer.members, is_callee)));
  }

  [[nodiscard]] bool calls() const {
    const Function& callee = program_.functions[callee_id()];
    const size_t count = callee.params.size();
    if (callee.is_variadic ? operands_.size() < count : operands_.size() != count) return false;
    auto fits = [&](size_t i) {
      return i < count ? passes_as(i, callee.params[i].mode) && t(i) == callee.params[i].type
                       : passes_as(i, Mode::Sink);
    };
    if (!llvm::all_of(llvm::seq(operands_.size()), fits)) return false;
    if (result_ == TypeId::None)
      return program_.types[callee.result].is_unit() || program_.types[callee.result].is_never();
    return result_ == callee.result &&
           llvm::all_of(function_.body->steps_of(instruction_.result),
                        [](const Step& step) { return step.kind <= StepKind::Inner; });
  }

  const Program& program_;
  const Function& function_;
  const Instruction& instruction_;
  List<Operand> operands_;
  llvm::SmallVector<TypeId> types_;
  TypeId result_ = TypeId::None;
};

}  // namespace

bool fits_signature(const Program& program, const Function& function, const Instruction& instruction) {
  return Signature(program, function, instruction).fits();
}

}  // namespace tenure::core
