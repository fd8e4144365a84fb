#include "n0/core_text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace tenure::n0 {

std::string join(List<std::string> items) { return llvm::join(items, ", "); }

std::string CoreFunction::local(std::string name, std::string_view type) {
  locals_.try_emplace(name, type);
  return name;
}

std::string CoreFunction::finish() {
  for (const auto& [block, exit] : {std::pair("done", "return"), std::pair("stop", "unwind")}) {
    start(block);
    for (const std::string& name : owned_) put("drop(move ", name, ")");
    if (block == std::string_view("stop")) put("drop(move _0)");
    put(exit);
  }
  std::string text = concat("\nfn ", heading_, " {\n");
  for (const auto& [name, type] : locals_) text += concat("  let mut ", name, ": ", type, "\n");
  return concat(text, code_, "}\n");
}

std::string CoreTypes::operator()(TypeId type) {
  const TypeTag tag = types_[type].tag;
  if (tag <= TypeTag::F64) return std::array{"()", "bool", "i64", "f64"}[index_of(tag)];
  if (tag == TypeTag::Array) return "Array";
  if (named_.insert(type).second) undeclared_.push_back(type);
  return concat("t", index_of(type));
}

std::string CoreTypes::writer(TypeId type) {
  if (written_.insert(type).second) unwritten_.push_back(type);
  return concat("write_t", index_of(type));
}

std::string CoreTypes::pack(TypeId closure, const Function& target) {
  targets_[closure][target.id] = &target;
  return concat("f", target.id);
}

std::vector<CoreTypes::Alternative> CoreTypes::alternatives(TypeId id) {
  const Type& type = types_[id];
  if (type.tag == TypeTag::Tuple) return {{"", type.parts}};
  std::vector<Alternative> all;
  all.reserve(type.constructors.size());
  for (const Constructor& constructor : type.constructors)
    all.push_back({concat(".", all.size()), constructor.fields});
  for (const auto& [number, target] : targets_[id])
    all.push_back({concat(".", all.size()), {target->params[0].type}});
  return all;
}

std::string CoreTypes::declaration(TypeId id) {
  const Type& type = types_[id];
  auto fields = [&](const Alternative& alternative) {
    llvm::SmallVector<std::string> labels;
    for (const TypeId field : alternative.fields) labels.push_back((*this)(field));
    return concat("{ ", join(labels), " }");
  };
  if (type.is_owner()) return concat("box ", (*this)(type.result));
  if (type.tag == TypeTag::Ref) return "struct { Cell } copy";
  if (type.tag == TypeTag::Tuple) return concat("struct ", fields(alternatives(id)[0]), " copy");
  std::vector<std::string> variants;
  auto target = targets_[id].begin();
  for (const Alternative& alternative : alternatives(id)) {
    const std::string name =
        type.tag == TypeTag::Sum ? concat("c", variants.size()) : concat("f", target++->first);
    variants.push_back(concat(name, " ", fields(alternative)));
  }
  return concat("enum { ", join(variants), " } copy");
}

/// Writes code for each alternative of the parameter `value`, from which `each` need not leave.
template <typename Each>
void CoreTypes::for_each_alternative(CoreFunction& out, TypeId type, Each each) {
  const std::vector<Alternative> all = alternatives(type);
  std::vector<std::string> blocks;
  while (blocks.size() < all.size()) blocks.push_back(out.new_block());
  out.put(types_[type].tag == TypeTag::Tuple ? "goto " + blocks[0]
                                             : concat("switch_variant(lent value) [", join(blocks), "]"));
  for (const auto [index, alternative] : llvm::enumerate(all)) {
    out.start(blocks[index]);
    each(index, alternative);
    out.put("goto done");
  }
}

std::string CoreTypes::ref_test(TypeId type) {
  CoreFunction out(concat("has_ref_", (*this)(type), "(value: ", (*this)(type), ") -> bool"));
  if (types_[type].tag == TypeTag::Ref) {
    out.put("_0 = use(bool true) goto done");
    return out.finish();
  }
  out.put("_0 = use(bool false)");
  for_each_alternative(out, type, [&](size_t /*index*/, const Alternative& alternative) {
    for (const auto [i, field] : llvm::enumerate(alternative.fields)) {
      if (!may_have_ref(field)) continue;
      out.attempt(out.local("found", "bool"), " = call has_ref_", (*this)(field), "(lent value",
                  alternative.steps, ".", i, ")");
      out.put("_0 = bit_or(copy _0, copy found)");
    }
  });
  return out.finish();
}

std::string CoreTypes::writer_body(TypeId type) {
  CoreFunction out(concat(writer(type), "(inout m: Machine, value: ", (*this)(type), ")"));
  auto write_word = [&](std::string_view word) { out.attempt("call answer(inout m, ", word, ")"); };
  const TypeTag tag = types_[type].tag;
  if (tag == TypeTag::Tuple || tag == TypeTag::Sum) {
    for_each_alternative(out, type, [&](size_t index, const Alternative& alternative) {
      if (tag == TypeTag::Sum) write_word(concat("u64 ", index));
      for (const auto [i, field] : llvm::enumerate(alternative.fields)) {
        out.attempt("call ", writer(field), "(inout m, lent value", alternative.steps, ".", i, ")");
      }
    });
    return out.finish();
  }
  if (tag == TypeTag::Array) {
    write_word("copy value.start");
    write_word("copy value.length");
  } else if (tag != TypeTag::Unit) {
    out.put(out.local("word", "u64"), " = ", tag == TypeTag::F64 ? "bit_cast" : "cast", "(copy value)");
    write_word("copy word");
  }
  out.put("goto done");
  return out.finish();
}

std::string CoreTypes::finish() {
  std::string text;
  for (size_t next = 0; next < unwritten_.size(); ++next) text += writer_body(unwritten_[next]);
  for (size_t next = 0; next < undeclared_.size(); ++next) {
    const TypeId type = undeclared_[next];
    text += concat("type ", (*this)(type), " = ", declaration(type), "\n");
    if (may_have_ref(type)) text += ref_test(type);
  }
  return text;
}

}  // namespace tenure::n0
