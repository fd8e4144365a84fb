#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "n0/plan.h"

namespace tenure::n0 {
namespace {

/// What the terms around a term mean for it.
struct Surroundings {
  /// The local that holds the innermost handler.
  std::string handler = "handler";
  /// The block that closes all of them and returns the result.
  std::string leave = "done";
  /// The regions inside the innermost Handle or clause, or else all.
  uint32_t regions = 0;
  /// The `leave` of that Handle or clause. Empty if there is none, so that a Tail replaces the function.
  std::string barrier;
  uint32_t handles = 0;
};

class BodyLowering {
 public:
  BodyLowering(Plan& plan, std::string heading)
      : plan_(plan), types_(plan.program.types), out_(std::move(heading)) {}

  std::string group(List<const Function*> members) {
    std::vector<std::string> entries;
    for (const Function* member : members) entries.push_back(concat("enter", member->id));
    out_.put("switch_variant(lent arguments) [", join(entries), "]");
    for (const auto [index, member] : llvm::enumerate(members)) {
      out_.start(entries[index]);
      forget_locals();
      for (const auto [i, param] : llvm::enumerate(member->params)) {
        out_.put(bind(param), " = use(", plan_.types.operand(param.type, concat("arguments.", index, ".", i)),
                 ")");
      }
      out_.put("goto f", member->id);
      out_.start(concat("f", member->id));
      lower(member->body, 0);
    }
    return finish();
  }

  std::string clause(uint32_t handle, const Arm& arm) {
    for (const auto [i, capture] : llvm::enumerate(plan_.handles[handle]->bindings)) {
      out_.attempt(bind(capture), " = use(copy m.captures.", handle, ".inner[captures].", i, ")");
    }
    for (const auto [i, local] : llvm::enumerate(arm.locals)) {
      out_.put(bind({local, types_[arm.signature].parts[i]}), " = use(copy a", i, ")");
    }
    around_.barrier = "done";
    lower(arm.body, 0);
    return finish();
  }

 private:
  struct Local {
    std::string name;
    TypeId type;
  };

  std::string finish() {
    for (const Ending ending : endings_) {
      out_.start(ending_block(ending));
      end_run(out_, ending);
    }
    return out_.finish();
  }

  void forget_locals() {
    locals_.clear();
    in_scope_.clear();
  }

  /// The `nth` Core local of a type. Scopes that never overlap share these, which keeps frames small.
  std::string slot(std::string_view prefix, TypeId type, uint32_t nth) {
    const std::string name = out_.local(concat(prefix, index_of(type), "_", nth), plan_.types(type));
    if (types_[type].is_owner()) out_.own(name);
    return name;
  }
  /// The same, for a value that is about to be stored: an owner that went unused may still be there.
  std::string vacant_slot(std::string_view prefix, TypeId type, uint32_t nth) {
    const std::string name = slot(prefix, type, nth);
    if (types_[type].is_owner()) out_.put("drop(move ", name, ")");
    return name;
  }
  std::string bind(Binding binding) {
    return (locals_[binding.local] = {vacant_slot("v", binding.type, in_scope_[binding.type]++),
                                      binding.type})
        .name;
  }
  std::string word(std::string name) { return out_.local(std::move(name), "u64"); }

  [[nodiscard]] const Local& local(const Operand& operand) const { return locals_.at(operand.bits); }
  [[nodiscard]] TypeTag tag_of(const Operand& operand) const {
    return operand.tag == OperandTag::Local ? types_[local(operand).type].tag
                                            : static_cast<TypeTag>(operand.tag);
  }
  [[nodiscard]] std::string value(const Operand& operand) const {
    switch (operand.tag) {
      case OperandTag::Unit: return "() {}";
      case OperandTag::Bool: return concat("bool ", operand.bits);
      case OperandTag::I64: return concat("i64 ", static_cast<int64_t>(operand.bits));
      case OperandTag::F64: return "f64 0x" + llvm::utohexstr(operand.bits);
      case OperandTag::Local: break;
    }
    return plan_.types.operand(local(operand).type, local(operand).name);
  }
  [[nodiscard]] std::vector<std::string> values(List<Operand> operands) const {
    std::vector<std::string> all;
    for (const Operand& operand : operands) all.push_back(value(operand));
    return all;
  }

  std::string ending_block(Ending ending) {
    endings_.insert(ending);
    return concat("ending", index_of(ending));
  }
  template <typename... Parts>
  void test(const Parts&... operation) {
    out_.put(out_.local("test", "bool"), " = ", operation...);
  }
  template <typename... Parts>
  void end_if(Ending ending, const Parts&... operation) {
    const std::string next = out_.new_block();
    test(operation...);
    out_.put("branch(copy test) [", ending_block(ending), ", ", next, "]");
    out_.start(next);
  }

  /// Steps are paid for together, just before anything that could tell.
  void pay(uint32_t& steps) {
    end_if(Ending::OutOfSteps, "lt(copy m.fuel, u64 ", steps, ")");
    out_.put("m.fuel = wrapping_sub(copy m.fuel, u64 ", std::exchange(steps, 0), ")");
  }

  /// Leaves in `has_ref` whether any of the operands contains a Ref.
  void find_refs(List<Operand> operands) {
    out_.put(out_.local("has_ref", "bool"), " = use(bool false)");
    for (const Operand& operand : operands) {
      if (operand.tag != OperandTag::Local || !plan_.types.may_have_ref(local(operand).type)) continue;
      out_.attempt(out_.local("test", "bool"), " = call has_ref_", plan_.types(local(operand).type), "(lent ",
                   local(operand).name, ")");
      out_.put("has_ref = bit_or(copy has_ref, copy test)");
    }
  }

  /// The context of a call one deeper.
  std::string go_deeper(List<Operand> arguments) {
    end_if(Ending::TooDeep, "eq(copy depth, u64 0)");
    out_.put(word("deeper"), " = wrapping_sub(copy depth, u64 1)");
    if (!plan_.has_regions) return concat("copy deeper, copy store, copy ", around_.handler);
    find_refs(arguments);
    out_.attempt(word("inner_store"), " = call callee_store(lent m, copy store, copy ", around_.handler,
                 ", copy has_ref)");
    return concat("copy deeper, copy inner_store, copy ", around_.handler);
  }

  void call(std::string_view result, uint32_t callee, List<Operand> arguments) {
    const std::string context = go_deeper(arguments);
    plan_.call(out_, result, *plan_.program.find(callee), context, values(arguments));
  }

  /// Leaves the region's index in `region`, and ends the run if it is, or is not, open.
  void find_region(uint32_t id, Ending ending) {
    out_.attempt(word("region"), " = call find_region(lent m, copy store, u64 ", id, ")");
    out_.put(word("count"), " = len(lent m.regions.inner)");
    end_if(ending, ending == Ending::RegionClosed ? "eq" : "ne", "(copy region, copy count)");
  }

  void arithmetic(const std::string& result, const Rvalue& rvalue, uint32_t& steps) {
    const std::string name = std::array{"add", "sub", "mul"}[index_of(rvalue.primitive)];
    const std::string operands = concat("(", join(values(rvalue.operands)), ")");
    if (rvalue.arithmetic == Arithmetic::Checked) {
      pay(steps);
      end_if(Ending::Overflow, name, "_overflows", operands);
    }
    out_.put(result, " = wrapping_", name, operands);
    if (rvalue.arithmetic != Arithmetic::Saturating) return;
    const std::string clamp = out_.new_block(), next = out_.new_block();
    test(name, "_overflows", operands);
    out_.put("branch(copy test) [", clamp, ", ", next, "]");
    out_.start(clamp);
    // A sum or difference that overflows has the sign of its left operand.
    const bool is_product = rvalue.primitive == Primitive::Mul;
    out_.put(result, " = ",
             is_product ? "bit_xor" + operands : concat("use(", value(rvalue.operands[0]), ")"));
    test("lt(copy ", result, ", i64 0)");
    out_.attempt(result, " = call saturated(copy test)");
    out_.put("goto ", next);
    out_.start(next);
  }

  void primitive(const std::string& result, const Rvalue& rvalue, uint32_t& steps) {
    if (rvalue.primitive <= Primitive::Mul) return arithmetic(result, rvalue, steps);
    if (rvalue.primitive < Primitive::Length) {
      const char* name =
          std::array{"add", "sub", "lt", "ge"}[index_of(rvalue.primitive) - index_of(Primitive::FloatAdd)];
      return out_.put(result, " = ", name, "(", join(values(rvalue.operands)), ")");
    }
    const std::string& array = local(rvalue.operands[0]).name;
    if (rvalue.primitive == Primitive::Length) return out_.put(result, " = cast(copy ", array, ".length)");
    pay(steps);
    out_.put(word("index"), " = cast(", value(rvalue.operands[1]), ")");
    end_if(Ending::Bounds, "ge(copy index, copy ", array, ".length)");
    out_.put("index = wrapping_add(copy index, copy ", array, ".start)");
    out_.attempt(result, " = call element(copy index)");
  }

  void to_word(const Operand& scalar) {
    out_.put(word("bits"), " = ", tag_of(scalar) == TypeTag::F64 ? "bit_cast(" : "cast(", value(scalar), ")");
  }

  void allocate(const std::string& result, const Rvalue& rvalue) {
    find_region(rvalue.id, Ending::RegionClosed);
    if (rvalue.mutability == Mutability::Unique)
      return out_.put(result, " = box_new(", value(rvalue.operands[0]), ")");
    to_word(rvalue.operands[0]);
    out_.attempt(out_.local("cell", "Cell"), " = call new_cell(inout m, copy region, copy bits)");
    out_.put(result, " = make(copy cell)");
  }

  void access(const std::string& result, const Rvalue& rvalue) {
    const Local& ref = local(rvalue.operands[0]);
    const bool is_load = rvalue.tag == RvalueTag::Load;
    if (!is_load) out_.put(result, " = make()");
    if (types_[ref.type].is_owner()) {
      return is_load ? out_.put(result, " = use(copy ", ref.name, ".inner)")
                     : out_.put(ref.name, ".inner = use(", value(rvalue.operands[1]), ")");
    }
    constexpr std::string_view kCell = "m.regions.inner[region].cells.inner[index]";
    out_.put(word("region"), " = use(copy ", ref.name, ".0.region)");
    out_.put(word("index"), " = use(copy ", ref.name, ".0.index)");
    if (!is_load) {
      to_word(rvalue.operands[1]);
      return out_.attempt(kCell, " = use(copy bits)");
    }
    const TypeTag element = types_[types_[ref.type].result].tag;
    if (element == TypeTag::Bool) return out_.attempt(result, " = ne(copy ", kCell, ", u64 0)");
    out_.attempt(result, element == TypeTag::F64 ? " = bit_cast(copy " : " = cast(copy ", kCell, ")");
  }

  void pack(const std::string& result, TypeId closure, const Rvalue& rvalue) {
    const Function& target = *plan_.program.find(rvalue.id);
    plan_.reach(target.id);
    const std::string captures = slot("captured", target.params[0].type, 0);
    out_.put(captures, " = make(", join(values(rvalue.operands)), ")");
    out_.put(result, " = make ", plan_.types.pack(closure, target), "(copy ", captures, ")");
  }

  void call_helper(const std::string& result, std::string_view helper, TypeId type, std::string context,
                   List<Operand> operands) {
    std::vector<std::string> arguments = values(operands);
    arguments.insert(arguments.begin(), std::move(context));
    out_.attempt(result, " = call ", helper, index_of(type), "(inout m, ", join(arguments), ")");
  }

  void let(const Term& term, uint32_t steps) {
    const Rvalue& rvalue = term.value;
    const Binding binding = term.bindings[0];
    const std::string result = bind(binding);
    const List<Operand> operands = rvalue.operands;
    if (rvalue.tag == RvalueTag::Call || rvalue.tag == RvalueTag::New || rvalue.tag >= RvalueTag::Apply)
      pay(steps);
    switch (rvalue.tag) {
      case RvalueTag::Use: out_.put(result, " = use(", value(operands[0]), ")"); break;
      case RvalueTag::Tuple: out_.put(result, " = make(", join(values(operands)), ")"); break;
      case RvalueTag::Project: out_.put(result, " = use(", value(operands[0]), ".", rvalue.id, ")"); break;
      case RvalueTag::Construct:
        out_.put(result, " = make ", rvalue.id, "(", join(values(operands)), ")");
        break;
      case RvalueTag::Primitive: primitive(result, rvalue, steps); break;
      case RvalueTag::Call: call(result, rvalue.id, operands); break;
      case RvalueTag::New: allocate(result, rvalue); break;
      case RvalueTag::Load:
      case RvalueTag::Store: access(result, rvalue); break;
      case RvalueTag::Pack: pack(result, binding.type, rvalue); break;
      case RvalueTag::Apply:
        plan_.applied.insert(local(operands[0]).type);
        call_helper(result, "apply", local(operands[0]).type, go_deeper(operands), operands);
        break;
      case RvalueTag::Perform:
        plan_.performed.insert(rvalue.type);
        call_helper(result, "perform", rvalue.type, "copy depth, copy store, copy " + around_.handler,
                    operands);
        break;
    }
    lower(term.next, steps);
    --in_scope_[binding.type];
  }

  void branch(const Term& term, uint32_t steps) {
    const std::string yes = out_.new_block(), no = out_.new_block();
    out_.put("branch(", value(term.operands[0]), ") [", yes, ", ", no, "]");
    out_.start(yes);
    lower(term.next, steps);
    out_.start(no);
    lower(term.otherwise, steps);
  }

  void match(const Term& term, uint32_t steps) {
    const Local subject = local(term.operands[0]);
    std::vector<std::string> blocks;
    while (blocks.size() < term.arms.size()) blocks.push_back(out_.new_block());
    out_.put("switch_variant(lent ", subject.name, ") [", join(blocks), "]");
    for (const Arm& arm : term.arms) {
      const List<TypeId> fields = types_[subject.type].constructors[arm.constructor].fields;
      out_.start(blocks[arm.constructor]);
      for (const auto [i, field] : llvm::enumerate(fields)) {
        out_.put(bind({arm.locals[i], field}), " = use(copy ", subject.name, ".", arm.constructor, ".", i,
                 ")");
      }
      lower(arm.body, steps);
      for (const TypeId field : fields) --in_scope_[field];
    }
  }

  void tail(const Term& term) {
    auto is_ref = [&](const Operand& argument) { return tag_of(argument) == TypeTag::Ref; };
    const bool keeps_region = around_.regions != 0 && llvm::any_of(term.operands, is_ref);
    if (around_.regions != 0 && !keeps_region)
      out_.attempt("call close_regions(inout m, u64 ", around_.regions, ")");
    if (keeps_region || !around_.barrier.empty()) {
      call("_0", term.id, term.operands);
      return out_.put("goto ", keeps_region ? around_.leave : around_.barrier);
    }
    // The arguments may lie in the very locals that the target's parameters use.
    const List<Binding> params = plan_.program.find(term.id)->params;
    for (const auto [i, param] : llvm::enumerate(params)) {
      out_.put(slot("passed", param.type, i), " = use(", value(term.operands[i]), ")");
    }
    std::map<TypeId, uint32_t> counts;
    for (const auto [i, param] : llvm::enumerate(params)) {
      const std::string passed = plan_.types.operand(param.type, slot("passed", param.type, i));
      out_.put(vacant_slot("v", param.type, counts[param.type]++), " = use(", passed, ")");
    }
    out_.put("goto f", term.id);
  }

  /// Lowers `body`, and starts the block that leaves it.
  void nest(TermId body, Surroundings inner, uint32_t steps) {
    const llvm::SaveAndRestore nested(around_, std::move(inner));
    lower(body, steps);
    out_.start(around_.leave);
  }

  void region(const Term& term) {
    find_region(term.id, Ending::RegionReopened);
    out_.attempt("call open_region(inout m, u64 ", term.id, ")");
    nest(term.next,
         {around_.handler, out_.new_block(), around_.regions + 1, around_.barrier, around_.handles}, 0);
    out_.attempt("call close_regions(inout m, u64 1)");
    out_.put("goto ", around_.leave);
  }

  void handle(const Term& term, uint32_t steps) {
    const size_t number = plan_.handles.size();
    plan_.handles.push_back(&term);
    const std::string stack = concat("m.captures.", number);
    const std::string captures = out_.local(concat("captures", number), concat("captures", number));
    const std::string inner = word(concat("handler", around_.handles));
    find_refs(term.operands);
    out_.attempt("has_ref = bit_or(copy has_ref, copy m.handlers.inner[", around_.handler, "].shares)");
    out_.put(word("index"), " = len(lent ", stack, ".inner)");
    out_.put(captures, " = make(", join(values(term.operands)), ")");
    out_.attempt("buffer_push(inout ", stack, ", copy ", captures, ")");
    out_.put(inner, " = use(copy ", around_.handler, ")");
    for (const Arm& clause : term.arms) {
      out_.put(out_.local("pushed", "Handler"), " = make(u64 ", index_of(clause.signature), ", u64 ", number,
               ", copy index, copy ", inner, ", copy ", around_.handler, ", copy has_ref)");
      out_.put(inner, " = len(lent m.handlers.inner)");
      out_.attempt("buffer_push(inout m.handlers, copy pushed)");
    }
    const std::string leave = out_.new_block();
    nest(term.next, {inner, leave, 0, leave, around_.handles + 1}, steps);
    out_.put(word("count"), " = wrapping_sub(copy ", inner, ", u64 ", term.arms.size() - 1, ")");
    out_.put("buffer_truncate(inout m.handlers, copy count)");
    out_.attempt(captures, " = buffer_pop(inout ", stack, ")");
    out_.put("goto ", around_.leave);
  }

  /// `steps` have been taken on the way here, but not yet paid for.
  void lower(TermId id, uint32_t steps) {
    const Term& term = plan_.program.terms[id];
    ++steps;
    if (term.tag == TermTag::Tail || term.tag == TermTag::Return || term.tag == TermTag::Region) pay(steps);
    switch (term.tag) {
      case TermTag::Let: return let(term, steps + 1);
      case TermTag::If: return branch(term, steps);
      case TermTag::Case: return match(term, steps);
      case TermTag::Tail: return tail(term);
      case TermTag::Return: return out_.put("_0 = use(", value(term.operands[0]), ") goto ", around_.leave);
      case TermTag::Region: return region(term);
      case TermTag::Handle: return handle(term, steps);
    }
  }

  Plan& plan_;
  const Types& types_;
  CoreFunction out_;
  std::map<uint32_t, Local> locals_;
  /// How many locals of each type are in scope.
  std::map<TypeId, uint32_t> in_scope_;
  Surroundings around_;
  std::set<Ending> endings_;
};

}  // namespace

std::string parameters(Plan& plan, List<TypeId> types) {
  std::string text;
  for (const auto [i, type] : llvm::enumerate(types)) text += concat(", sink a", i, ": ", plan.types(type));
  return text;
}

std::string lower_group(Plan& plan, uint32_t group) {
  const List<const Function*> members = plan.groups[group];
  const std::string heading = concat("group", group, "(", kContext, ", sink arguments: call", group, ") -> ",
                                     plan.types(members[0]->result));
  return BodyLowering(plan, heading).group(members);
}

std::string lower_clause(Plan& plan, uint32_t handle, const Arm& clause) {
  const Type& signature = plan.program.types[clause.signature];
  const std::string heading =
      concat("clause", handle, "_", signature.id, "(", kContext, ", sink captures: u64",
             parameters(plan, signature.parts), ") -> ", plan.types(signature.result));
  return BodyLowering(plan, heading).clause(handle, clause);
}

}  // namespace tenure::n0
