#include "n0/type_rules.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include "n0/text.h"

namespace tenure::n0 {

void TypeRules::require_profile(Profile least, std::string_view feature) {
  if (program_.profile >= least) return;
  faults_.add("UnsupportedProfileFeature", feature, " needs profile ", kProfiles[index_of(least)],
              ", but this is ", kProfiles[index_of(program_.profile)]);
}

void TypeRules::fence(bool is_crossed, std::string_view rule) {
  if (is_crossed) faults_.add("UnsupportedProfileFeature", rule);
}

void TypeRules::check_declared(uint32_t region) {
  if (!declared_.contains(region))
    faults_.add("InvalidType", "r", region, " is not among the function's regions");
}

void TypeRules::check_heading(const Function& function) {
  {
    const auto here = faults_.at("regions");
    check_ids(function.regions, std::identity(), "regions");
    declared_ = IdSet(function.regions.begin(), function.regions.end());
  }
  {
    const auto here = faults_.at("effects");
    check_row(function.row, 0);
  }
  check_result(function);
  for (const Binding& param : function.params) {
    const auto here = faults_.at("parameter v", param.local);
    check_type(param.type);
    const Holds holds = types_.holds(param.type);
    if (holds.ref) require_profile(Profile::P1V2, "a parameter that holds a Ref");
    fence(holds.ref && function.id == program_.entry, "no parameter of the entry may hold a Ref");
    fence(holds.closure, "no parameter may hold a Closure");
  }
}

void TypeRules::check_result(const Function& function) {
  const auto here = faults_.at("result");
  check_type(function.result);
  fence(types_.holds(function.result).closure, "no result may hold a Closure");
  if (!types_.holds(function.result).ref) return;
  if (!types_[function.result].is_owner())
    return fence(true, "a result that holds a Ref must be a Unique Ref itself");
  if (function.id == program_.entry) return fence(true, "the entry may not return a Ref");
  require_profile(Profile::P1V5, "returning an owner");
  auto holds_ref = [&](const Binding& param) { return types_.holds(param.type).ref; };
  if (llvm::count_if(function.params, holds_ref) != 1) {
    return fence(true,
                 "a function that returns an owner needs exactly one parameter that holds a Ref, its anchor");
  }
  fence(llvm::find_if(function.params, holds_ref)->type != function.result,
        "the anchor's type must be the result type");
}

void TypeRules::check_row(const Row& row, uint32_t level) {
  auto is_out_of_order = [](const Effect& left, const Effect& right) {
    return std::tie(left.tag, left.kind, left.id, left.digest) >=
           std::tie(right.tag, right.kind, right.id, right.digest);
  };
  if (const auto first = std::ranges::adjacent_find(row, is_out_of_order); first != row.end()) {
    faults_.add("NonCanonicalOrder", "a row rises strictly, so `", describe(types_, first[1]),
                "` cannot follow `", describe(types_, first[0]), "`");
  }
  for (const Effect& effect : row) {
    if (effect.tag <= EffectTag::Alloc) {
      require_profile(Profile::P1V1, "a State or Alloc effect");
      check_declared(effect.id);
    } else if (effect.tag == EffectTag::Operation) {
      check_type(effect.signature, level);
    } else if (effect.tag != EffectTag::Error || effect.kind > ErrorKind::Bounds) {
      fence(true, concat("no profile admits the effect `", describe(types_, effect), "`"));
    }
  }
}

void TypeRules::check_type(TypeId id, uint32_t level) {
  if (faults_.is_full()) return;
  if (level > kDeepestLevel && types_[id].tag != TypeTag::Signature) {
    return faults_.add("StructuralLimit", "a type is above level ", kDeepestLevel);
  }
  const Type& type = types_[id];
  auto part_holds = [&](bool Holds::* what) {
    bool holds = false;
    type.for_each_part([&](TypeId part) { holds |= types_.holds(part).*what; });
    return holds;
  };
  switch (type.tag) {
    case TypeTag::Unit:
    case TypeTag::Bool:
    case TypeTag::I64:
    case TypeTag::F64: return;
    case TypeTag::Text:
    case TypeTag::Bytes:
    case TypeTag::Function: return fence(true, concat("no profile admits ", kTypeWords[index_of(type.tag)]));
    case TypeTag::Sum: check_sum(type); [[fallthrough]];
    case TypeTag::Tuple: fence(part_holds(&Holds::owner), "no Tuple or Sum may hold a Unique Ref"); break;
    case TypeTag::Array:
      fence(type.mutability != Mutability::Read || types_[type.result].tag != TypeTag::F64,
            "the only Array is a Read Array of F64");
      check_declared(type.id);
      break;
    case TypeTag::Ref:
      check_reference(type.mutability, type.result);
      check_declared(type.id);
      break;
    case TypeTag::Closure:
      require_profile(Profile::P1V2, "a Closure");
      fence(part_holds(&Holds::ref) || part_holds(&Holds::closure),
            "a Closure's parameters and result may hold no Ref or Closure");
      check_row(type.row, level + 1);
      break;
    case TypeTag::Signature: check_signature(id); break;
  }
  // A signature is no type, so it adds no level.
  type.for_each_part(
      [&](TypeId part) { check_type(part, type.tag == TypeTag::Signature ? level : level + 1); });
}

void TypeRules::check_reference(Mutability mutability, TypeId element) {
  const TypeTag tag = types_[element].tag;
  if (mutability == Mutability::Read || tag < TypeTag::Bool || tag > TypeTag::F64) {
    return fence(true, "a Ref must be Shared or Unique, and to Bool, I64 or F64");
  }
  mutability == Mutability::Unique ? require_profile(Profile::P1V4, "a Unique Ref")
                                   : require_profile(Profile::P1V1, "a Shared Ref");
}

void TypeRules::check_sum(const Type& sum) {
  if (sum.name.empty()) faults_.add("InvalidType", "a Sum needs a name");
  if (sum.constructors.empty()) faults_.add("InvalidType", "a Sum needs a constructor");
  llvm::StringSet<> names;
  for (const Constructor& constructor : sum.constructors) {
    if (constructor.name.empty()) faults_.add("InvalidType", "a constructor needs a name");
    if (!names.insert(constructor.name).second) faults_.add("InvalidType", "two constructors have one name");
  }
}

void TypeRules::check_signature(TypeId signature) {
  require_profile(Profile::P1V3, "an operation");
  const Holds holds = types_.holds(signature);
  fence(holds.ref || holds.closure, "an operation's signature may hold no Ref or Closure");
  const TypeId first = signatures_.try_emplace(types_[signature].id, signature).first->second;
  if (first != signature)
    faults_.add("InvalidType", "this operation is `", describe(types_, first), "` elsewhere");
}

}  // namespace tenure::n0
