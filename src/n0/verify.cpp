#include "n0/verify.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/arena.h"
#include "n0/codec.h"
#include "n0/text.h"
#include "n0/type_rules.h"

namespace tenure::n0 {
namespace {

/// How an operand is used.
enum class Use : uint8_t { Read, Move, Confine };

/// Checks the body of one function. TypeId::None stands for a type that a reported fault has left unknown.
class BodyVerifier {
 public:
  BodyVerifier(Program& program, const Function& function, TypeRules& rules, Faults& faults)
      : program_(program),
        types_(program.types),
        function_(function),
        rules_(rules),
        faults_(faults),
        row_(function.row),
        result_(function.result) {
    llvm::sort(row_);
  }

  void run() {
    for (const Binding& param : function_.params) {
      bind(param);
      for_each_region(param.type, [&](uint32_t region) { active_.insert(region); });
    }
    check_term(function_.body, 0);
  }

 private:
  struct Local {
    TypeId type;
    bool is_visible = true;
    bool is_moved = false;
    /// How many clauses lie around its binder. It is hidden inside any further one.
    uint32_t clause_depth;
  };

  template <typename Visit>
  void for_each_region(TypeId id, const Visit& visit) {
    if (id == TypeId::None || !types_.holds(id).ref) return;
    if (types_[id].tag == TypeTag::Ref) visit(types_[id].id);
    types_[id].for_each_part([&](TypeId part) { for_each_region(part, visit); });
  }

  void bind(Binding binding) {
    const bool is_new =
        locals_.insert_or_assign(binding.local, Local{.type = binding.type, .clause_depth = clause_depth_})
            .second;
    if (!is_new) faults_.add("DuplicateId", "v", binding.local, " is bound twice in this function");
  }
  void unbind(uint32_t local) { locals_[local].is_visible = false; }

  /// Regions and handlers change only with `context_`, so what held in one need not be checked again.
  bool is_new_here(const void* type_or_row) { return checked_.insert({context_, type_or_row}).second; }
  auto new_context() { return llvm::SaveAndRestore(context_, ++context_count_); }

  void require_active(uint32_t region) {
    if (!active_.contains(region)) faults_.add("InvalidType", "r", region, " is not active here");
  }
  void require_active_in(TypeId type) {
    if (type == TypeId::None || !is_new_here(&types_[type])) return;
    for_each_region(type, [&](uint32_t region) { require_active(region); });
  }

  void require_effect(const Effect& effect) {
    if (effect.tag == EffectTag::Operation && handled_.lookup(index_of(effect.signature)) != 0) return;
    if (std::ranges::binary_search(row_, effect) || faults_.is_full()) return;
    faults_.add("MissingEffect", "the function's row lacks `", describe(types_, effect), "`");
  }
  void require_row(const Row& row) {
    if (!is_new_here(&row)) return;
    for (const Effect& effect : row) require_effect(effect);
  }

  void require_type(TypeId found, TypeId wanted) {
    if (found == wanted || found == TypeId::None || wanted == TypeId::None || faults_.is_full()) return;
    faults_.add("TypeMismatch", "expected `", describe(types_, wanted), "`, found `", describe(types_, found),
                "`");
  }
  /// Null if the operand is of another kind.
  const Type* require_kind(const Operand& operand, TypeTag tag) {
    const TypeId found = type_of(operand, Use::Read);
    if (found == TypeId::None) return nullptr;
    if (types_[found].tag == tag) return &types_[found];
    faults_.add("TypeMismatch", "expected some ", kTypeWords[index_of(tag)], ", found `",
                describe(types_, found), "`");
    return nullptr;
  }
  bool require_count(size_t found, size_t wanted, std::string_view code, std::string_view what) {
    if (found != wanted) faults_.add(code, "the number of ", what, " is ", found, ", but must be ", wanted);
    return found == wanted;
  }

  TypeId type_of(const Operand& operand, Use use) {
    // The tags of the literals are those of their types.
    if (operand.tag != OperandTag::Local) return types_.simple(static_cast<TypeTag>(operand.tag));
    const auto found = locals_.find(operand.bits);
    if (found == locals_.end() || !found->second.is_visible || found->second.clause_depth != clause_depth_) {
      faults_.add("UnboundLocal", "v", operand.bits, " is not in scope");
      return TypeId::None;
    }
    Local& local = found->second;
    if (local.type == TypeId::None || !types_.holds(local.type).owner) return local.type;
    if (local.is_moved) {
      faults_.add("OwnershipViolation", "the owner v", operand.bits, " has been moved");
    } else if (use == Use::Confine) {
      faults_.add("OwnershipViolation", "the owner v", operand.bits,
                  " may not go into a closure, a handler or an operation");
    } else if (use == Use::Move && types_[local.type].is_owner()) {
      local.is_moved = true;
      moves_.push_back(operand.bits);
    }
    return local.type;
  }

  /// Returns the operands' types.
  template <typename Wanted>
  std::vector<TypeId> check_operands(List<Operand> operands, const Wanted& wanted, Use use,
                                     std::string_view what) {
    require_count(operands.size(), llvm::size(wanted), "InvalidCall", what);
    std::vector<TypeId> found;
    auto next_wanted = wanted.begin();
    for (const auto [index, operand] : llvm::enumerate(operands)) {
      const auto here = faults_.at("operand ", index);
      found.push_back(type_of(operand, use));
      if (next_wanted != wanted.end()) require_type(found.back(), *next_wanted++);
    }
    return found;
  }

  static auto types_of(List<Binding> bindings) {
    return llvm::map_range(bindings, [](const Binding& binding) { return binding.type; });
  }

  const Function* find_function(uint32_t id) {
    const Function* function = program_.find(id);
    if (function == nullptr) faults_.add("InvalidCall", "there is no function f", id);
    return function;
  }

  TypeId check_call(uint32_t id, List<Operand> arguments, bool is_tail) {
    const Function* callee = find_function(id);
    if (callee == nullptr) return TypeId::None;
    for (const TypeId type : check_operands(arguments, types_of(callee->params), Use::Move, "arguments")) {
      require_active_in(type);
      rules_.fence(is_tail && type != TypeId::None && types_.holds(type).ref && !types_[type].is_owner(),
                   "an argument of a Tail may hold no Ref, unless it is a Unique one itself");
    }
    require_row(callee->row);
    return callee->result;
  }

  TypeId check_primitive(const Rvalue& value) {
    const TypeId integer = types_.simple(TypeTag::I64);
    const TypeId real = types_.simple(TypeTag::F64);
    if (value.primitive < Primitive::Length) {
      const bool is_real = value.primitive == Primitive::FloatAdd || value.primitive == Primitive::FloatSub;
      const TypeId number = is_real ? real : integer;
      check_operands(value.operands, std::array{number, number}, Use::Read, "operands");
      if (value.primitive <= Primitive::Mul && value.arithmetic == Arithmetic::Checked) {
        require_effect({EffectTag::Error, ErrorKind::Overflow});
      }
      return value.primitive < Primitive::Less ? number : types_.simple(TypeTag::Bool);
    }
    const bool is_get = value.primitive == Primitive::Get;
    if (require_count(value.operands.size(), is_get ? 2 : 1, "InvalidCall", "operands")) {
      require_kind(value.operands[0], TypeTag::Array);
      if (is_get) require_type(type_of(value.operands[1], Use::Read), integer);
    }
    if (is_get) require_effect({EffectTag::Error, ErrorKind::Bounds});
    return is_get ? real : integer;
  }

  TypeId check_tuple(const Rvalue& value, TypeId wanted) {
    // Taking the written type as the guide avoids building one for each fault.
    const Type& tuple = types_[wanted];
    if (tuple.tag == TypeTag::Tuple && tuple.parts.size() == value.operands.size()) {
      check_operands(value.operands, tuple.parts, Use::Move, "fields");
      return wanted;
    }
    std::vector<TypeId> fields;
    fields.reserve(value.operands.size());
    for (const Operand& operand : value.operands) fields.push_back(type_of(operand, Use::Move));
    return llvm::is_contained(fields, TypeId::None) ? TypeId::None
                                                    : types_.intern({.tag = TypeTag::Tuple, .parts = fields});
  }

  TypeId check_project(const Rvalue& value) {
    const Type* tuple = require_kind(value.operands[0], TypeTag::Tuple);
    if (tuple != nullptr && value.id < tuple->parts.size()) return tuple->parts[value.id];
    if (tuple != nullptr) faults_.add("InvalidType", "the Tuple has no field ", value.id);
    return TypeId::None;
  }

  TypeId check_construct(const Rvalue& value, TypeId wanted) {
    if (value.type != wanted) rules_.check_type(value.type);
    const Type& sum = types_[value.type];
    if (value.id < sum.constructors.size()) {
      check_operands(value.operands, sum.constructors[value.id].fields, Use::Move, "fields");
    } else {
      faults_.add("InvalidType", "the Sum has no constructor ", value.id);
    }
    return value.type;
  }

  TypeId check_new(const Rvalue& value) {
    rules_.require_profile(Profile::P1V1, "New");
    const TypeId element = type_of(value.operands[0], Use::Read);
    if (element != TypeId::None) rules_.check_reference(value.mutability, element);
    require_active(value.id);
    require_effect({.tag = EffectTag::Alloc, .id = value.id});
    if (element == TypeId::None) return element;
    return types_.intern(
        {.tag = TypeTag::Ref, .id = value.id, .mutability = value.mutability, .result = element});
  }

  TypeId check_access(const Rvalue& value) {
    rules_.require_profile(Profile::P1V1, "Load or Store");
    const Type* ref = require_kind(value.operands[0], TypeTag::Ref);
    if (ref == nullptr) return TypeId::None;
    if (value.tag == RvalueTag::Store) require_type(type_of(value.operands[1], Use::Read), ref->result);
    require_active(ref->id);
    require_effect({.tag = EffectTag::State, .id = ref->id});
    return value.tag == RvalueTag::Store ? types_.simple(TypeTag::Unit) : ref->result;
  }

  TypeId check_pack(const Rvalue& value) {
    rules_.require_profile(Profile::P1V2, "Pack");
    const Function* target = find_function(value.id);
    if (target == nullptr) return TypeId::None;
    if (target->params.empty()) {
      faults_.add("InvalidCall", "f", value.id, " has no parameter for the captures");
      return TypeId::None;
    }
    if (const Type& captures = types_[target->params[0].type]; captures.tag != TypeTag::Tuple) {
      faults_.add("TypeMismatch", "the first parameter of f", value.id, " must be the Tuple of the captures");
    } else {
      for (const TypeId type : check_operands(value.operands, captures.parts, Use::Confine, "captures")) {
        require_active_in(type);
        rules_.fence(type != TypeId::None && types_.holds(type).closure,
                     "no capture of a Pack may hold a Closure");
      }
    }
    const auto others = types_of(List<Binding>(target->params).drop_front());
    return types_.intern({.tag = TypeTag::Closure,
                          .parts = {others.begin(), others.end()},
                          .row = target->row,
                          .result = target->result});
  }

  TypeId check_apply(const Rvalue& value) {
    rules_.require_profile(Profile::P1V2, "Apply");
    const Type* closure = require_kind(value.operands[0], TypeTag::Closure);
    if (closure == nullptr) return TypeId::None;
    check_operands(List<Operand>(value.operands).drop_front(), closure->parts, Use::Confine, "arguments");
    require_row(closure->row);
    return closure->result;
  }

  TypeId check_perform(const Rvalue& value) {
    const Type& signature = types_[value.type];
    rules_.check_type(value.type);
    check_operands(value.operands, signature.parts, Use::Confine, "arguments");
    require_effect({.tag = EffectTag::Operation, .id = signature.id, .signature = value.type});
    return signature.result;
  }

  TypeId check_rvalue(const Rvalue& value, TypeId wanted) {
    switch (value.tag) {
      case RvalueTag::Use: return type_of(value.operands[0], Use::Move);
      case RvalueTag::Tuple: return check_tuple(value, wanted);
      case RvalueTag::Project: return check_project(value);
      case RvalueTag::Construct: return check_construct(value, wanted);
      case RvalueTag::Primitive: return check_primitive(value);
      case RvalueTag::Call: return check_call(value.id, value.operands, false);
      case RvalueTag::New: return check_new(value);
      case RvalueTag::Load:
      case RvalueTag::Store: return check_access(value);
      case RvalueTag::Pack: return check_pack(value);
      case RvalueTag::Apply: return check_apply(value);
      case RvalueTag::Perform: return check_perform(value);
    }
    return TypeId::None;
  }

  void check_let(const Term& term, uint32_t level) {
    const Binding binding = term.bindings[0];
    {
      const auto here = faults_.at("let v", binding.local);
      rules_.check_type(binding.type);
      require_type(check_rvalue(term.value, binding.type), binding.type);
      bind(binding);
    }
    check_term(term.next, level);
    unbind(binding.local);
  }

  /// Checks one of several branches, each of which starts with the same owners moved.
  void check_branch(TermId body, List<uint32_t> locals, List<TypeId> types, uint32_t level) {
    const size_t moves_before = moves_.size();
    for (const auto [i, local] : llvm::enumerate(locals))
      bind({local, i < types.size() ? types[i] : TypeId::None});
    check_term(body, level);
    for (const uint32_t local : locals) unbind(local);
    for (; moves_.size() > moves_before; moves_.pop_back()) locals_[moves_.back()].is_moved = false;
  }

  void check_if(const Term& term, uint32_t level) {
    {
      const auto here = faults_.at("if");
      require_type(type_of(term.operands[0], Use::Read), types_.simple(TypeTag::Bool));
    }
    for (const TermId branch : {term.next, term.otherwise}) {
      const auto here = faults_.at(branch == term.next ? "then" : "else");
      check_branch(branch, {}, {}, level);
    }
  }

  void check_case(const Term& term, uint32_t level) {
    const auto in_case = faults_.at("case");
    const Type* sum = require_kind(term.operands[0], TypeTag::Sum);
    if (sum != nullptr) require_count(term.arms.size(), sum->constructors.size(), "InvalidCase", "arms");
    for (const auto [index, arm] : llvm::enumerate(term.arms)) {
      const auto here = faults_.at("arm ", index);
      if (arm.constructor != index)
        faults_.add("NonCanonicalOrder", "this arm must be for constructor ", index);
      List<TypeId> fields;
      if (sum != nullptr && arm.constructor >= sum->constructors.size()) {
        faults_.add("InvalidCase", "the Sum has no constructor ", arm.constructor);
      } else if (sum != nullptr) {
        fields = sum->constructors[arm.constructor].fields;
        require_count(arm.locals.size(), fields.size(), "InvalidCase", "binders");
      }
      check_branch(arm.body, arm.locals, fields, level);
    }
  }

  void check_region(const Term& term, uint32_t level) {
    const auto here = faults_.at("region r", term.id);
    const auto context = new_context();
    rules_.require_profile(Profile::P1V1, "Region");
    rules_.check_declared(term.id);
    const bool is_opened = active_.insert(term.id).second;
    if (!is_opened) faults_.add("InvalidType", "r", term.id, " is already active");
    check_term(term.next, level);
    if (is_opened) active_.erase(term.id);
  }

  void check_clauses(const Term& term, uint32_t level) {
    const llvm::SaveAndRestore inside(clause_depth_, clause_depth_ + 1);
    for (const Binding& capture : term.bindings) bind(capture);
    for (const Arm& clause : term.arms) {
      const Type& signature = types_[clause.signature];
      const auto here = faults_.at("clause op", signature.id);
      const llvm::SaveAndRestore result(result_, signature.result);
      rules_.check_type(clause.signature);
      require_count(clause.locals.size(), signature.parts.size(), "InvalidCall", "parameters");
      check_branch(clause.body, clause.locals, signature.parts, level);
    }
    for (const Binding& capture : term.bindings) unbind(capture.local);
  }

  void check_handle(const Term& term, uint32_t level) {
    const auto here = faults_.at("handle");
    rules_.require_profile(Profile::P1V3, "Handle");
    for (const Binding& capture : term.bindings) rules_.check_type(capture.type);
    for (const TypeId type :
         check_operands(term.operands, types_of(term.bindings), Use::Confine, "captures")) {
      require_active_in(type);
    }
    if (term.arms.empty()) faults_.add("InvalidCall", "a Handle needs a clause");
    rules_.check_ids(term.arms, [&](const Arm& clause) { return types_[clause.signature].id; }, "clauses");
    check_clauses(term, level);
    const auto context = new_context();
    for (const Arm& clause : term.arms) ++handled_[index_of(clause.signature)];
    check_term(term.next, level);
    for (const Arm& clause : term.arms) --handled_[index_of(clause.signature)];
  }

  void check_term(TermId id, uint32_t level) {
    if (level > kDeepestLevel) return faults_.add("StructuralLimit", "a term is above level ", kDeepestLevel);
    if (faults_.is_full()) return;
    const Term& term = program_.terms[id];
    switch (term.tag) {
      case TermTag::Let: return check_let(term, level + 1);
      case TermTag::If: return check_if(term, level + 1);
      case TermTag::Case: return check_case(term, level + 1);
      case TermTag::Region: return check_region(term, level + 1);
      case TermTag::Handle: return check_handle(term, level + 1);
      case TermTag::Tail:
      case TermTag::Return: break;
    }
    const auto here = faults_.at(kTermWords[index_of(term.tag)]);
    require_type(term.tag == TermTag::Tail ? check_call(term.id, term.operands, true)
                                           : type_of(term.operands[0], Use::Move),
                 result_);
  }

  const Program& program_;
  Types& types_;
  const Function& function_;
  TypeRules& rules_;
  Faults& faults_;
  Row row_;
  TypeId result_;
  llvm::DenseMap<uint64_t, Local> locals_;
  std::vector<uint64_t> moves_;
  IdSet active_;
  /// For each signature, how many of the Handles around have a clause for it.
  llvm::DenseMap<uint64_t, uint32_t> handled_;
  uint32_t clause_depth_ = 0;
  uint32_t context_ = 0;
  uint32_t context_count_ = 0;
  llvm::DenseSet<std::pair<uint32_t, const void*>> checked_;
};

void verify_functions(Program& program, Faults& faults) {
  TypeRules rules(program, faults);
  rules.check_ids(program.functions, [](const Function& function) { return function.id; }, "functions");
  if (faults.any()) return;
  if (program.find(program.entry) == nullptr)
    faults.add("MissingEntry", "there is no function f", program.entry);
  for (const Function& function : program.functions) {
    if (faults.is_full()) return;
    const auto here = faults.at("f", function.id);
    rules.check_heading(function);
    BodyVerifier(program, function, rules, faults).run();
    faults.end_function();
  }
}

}  // namespace

std::vector<Refusal> load(std::string_view bytes, std::optional<std::string_view> claimed_hash,
                          Program& program) {
  const std::optional<Refusal> unread = decode(bytes, program);
  if (unread && unread->code == "Malformed") return {*unread};
  Faults faults;
  if (program.schema != Schema{}) faults.add("InvalidSchema", "the schema must be core-n0, version 0.1.0");
  if (claimed_hash && !llvm::StringRef(*claimed_hash).equals_insensitive(hash_of(bytes))) {
    faults.add("SemanticHashMismatch", "the program's hash is ", hash_of(bytes));
  }
  if (unread) {
    faults.add(unread->code, unread->message, ", at ", unread->path);
  } else if (!faults.any()) {
    verify_functions(program, faults);
  }
  return faults.finish();
}

}  // namespace tenure::n0
