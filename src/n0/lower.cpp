#include "n0/lower.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "n0/machine.h"
#include "n0/plan.h"

namespace tenure::n0 {
namespace {

std::vector<std::string> labels_of(Plan& plan, List<Binding> bindings) {
  std::vector<std::string> labels;
  for (const Binding& binding : bindings) labels.push_back(plan.types(binding.type));
  return labels;
}

/// Passes on the parameters that `parameters` declared.
std::vector<std::string> forward(std::string first, size_t count) {
  std::vector<std::string> arguments{std::move(first)};
  for (size_t i = 0; i < count; ++i) arguments.push_back(concat("copy a", i));
  return arguments;
}

std::string call_type(Plan& plan, uint32_t group) {
  std::vector<std::string> variants;
  for (const Function* member : plan.groups[group]) {
    variants.push_back(concat("f", member->id, " { ", join(labels_of(plan, member->params)), " }"));
  }
  return concat("type call", group, " = enum { ", join(variants), " }\n");
}

std::string capture_types(Plan& plan) {
  std::string text;
  std::vector<std::string> stacks;
  for (const auto [i, handle] : llvm::enumerate(plan.handles)) {
    text += concat("type captures", i, " = struct { ", join(labels_of(plan, handle->bindings)), " } copy\n");
    text += concat("type stack", i, " = buffer captures", i, "\n");
    stacks.push_back(concat("stack", i));
  }
  return concat(text, "type Captures = struct { ", join(stacks), " }\n");
}

std::string apply(Plan& plan, TypeId type) {
  const Type& closure = plan.program.types[type];
  CoreFunction out(concat("apply", index_of(type), "(", kContext, ", sink closure: ", plan.types(type),
                          parameters(plan, closure.parts), ") -> ", plan.types(closure.result)));
  std::vector<std::string> blocks;
  for (const auto& [id, target] : plan.types.targets(type)) blocks.push_back(concat("f", id));
  out.put("switch_variant(lent closure) [", join(blocks), "]");
  for (const auto [index, target] : llvm::enumerate(llvm::make_second_range(plan.types.targets(type)))) {
    out.start(blocks[index]);
    plan.call(out, "_0", *target, "copy depth, copy store, copy handler",
              forward(concat("copy closure.", index, ".0"), closure.parts.size()));
    out.put("goto done");
  }
  return out.finish();
}

std::string perform(Plan& plan, TypeId type, List<uint32_t> handles) {
  const Type& signature = plan.program.types[type];
  CoreFunction out(concat("perform", index_of(type), "(", kContext, parameters(plan, signature.parts),
                          ") -> ", plan.types(signature.result)));
  std::string cases;
  for (const uint32_t handle : handles) cases += concat(handle, ": handle", handle, ", ");
  out.attempt("handler = call find_handler(lent m, copy handler, u64 ", index_of(type), ")");
  out.attempt(out.local("found", "Handler"), " = use(copy m.handlers.inner[handler])");
  out.put("switch_value(copy found.handle) [", cases, "unhandled]");
  for (const uint32_t handle : handles) {
    out.start(concat("handle", handle));
    out.attempt("_0 = call clause", handle, "_", signature.id,
                "(inout m, copy depth, copy store, copy found.outside, ",
                join(forward("copy found.captures", signature.parts.size())), ")");
    out.put("goto done");
  }
  out.start("unhandled");
  for (const uint32_t word : {index_of(Ending::Unhandled), index_of(type)})
    out.attempt("call answer(inout m, u64 ", word, ")");
  for (const auto [i, part] : llvm::enumerate(signature.parts))
    out.attempt("call ", plan.types.writer(part), "(inout m, lent a", i, ")");
  out.put("goto stop");
  return out.finish();
}

std::string element_reader(List<uint64_t> elements) {
  std::vector<std::string> bits;
  for (const uint64_t element : elements) bits.push_back(concat(element));
  CoreFunction out("element(sink index: u64) -> f64");
  out.put(out.local("elements", "&[f64]"), " = use(&[f64] &{", join(bits), "})");
  out.attempt("_0 = use(copy elements.*[index])");
  out.put("goto done");
  return out.finish();
}

/// Takes a value from the front of `words`, as a constant of Core.
std::string constant(const Types& types, TypeId id, List<uint64_t>& words) {
  const Type& type = types[id];
  if (type.tag >= TypeTag::Bool && type.tag <= TypeTag::F64)
    return "0x" + llvm::utohexstr(words.consume_front());
  const uint64_t variant = type.tag == TypeTag::Sum ? words.consume_front() : 0;
  std::vector<std::string> parts;
  if (type.tag == TypeTag::Array) parts = {concat(words.consume_front()), concat(words.consume_front())};
  for (const TypeId part : type.tag == TypeTag::Sum ? type.constructors[variant].fields : type.parts) {
    parts.push_back(constant(types, part, words));
  }
  return concat("#", variant, "{", join(parts), "}");
}

std::string start(Plan& plan, List<uint64_t> words, uint32_t depth) {
  const Function& entry = *plan.program.find(plan.program.entry);
  CoreFunction out("start(inout m: Machine)");
  // No Handle has the number of handler 0.
  out.put(out.local("none", "Handler"), " = make(u64 0, u64 -1, u64 0, u64 0, u64 0, bool false)");
  out.attempt("buffer_push(inout m.handlers, copy none)");
  llvm::SmallVector<std::string> arguments;
  for (const Binding& param : entry.params) {
    arguments.push_back(concat(plan.types(param.type), " ", constant(plan.program.types, param.type, words)));
  }
  plan.call(out, out.local("result", plan.types(entry.result)), entry,
            concat("u64 ", std::min(depth, kDeepestLevel), ", u64 0, u64 0"), arguments);
  out.attempt("call answer(inout m, u64 ", index_of(Ending::Return), ")");
  out.attempt("call ", plan.types.writer(entry.result), "(inout m, lent result)");
  out.put("goto done");
  return out.finish();
}

std::string entry_point(const Plan& plan, uint64_t steps, int fd) {
  CoreFunction out("main() -> i32");
  auto empty = [&](const std::string& type) {
    out.put(out.local("new_" + type, type), " = buffer_new()");
    return "move new_" + type;
  };
  std::vector<std::string> stacks;
  while (stacks.size() < plan.handles.size()) stacks.push_back(empty(concat("stack", stacks.size())));
  out.put(out.local("captures", "Captures"), " = make(", join(stacks), ")");
  const std::string fields =
      join({concat("u64 ", steps), empty("Regions"), empty("Handlers"), "move captures", empty("Bytes")});
  out.put(out.local("m", "Machine"), " = make(", fields, ")");
  out.own("m");
  out.put("call start(inout m) panic ended goto ended");
  out.start("ended");
  out.attempt("_0 = call deliver(inout m, i32 ", fd, ")");
  out.put("goto done");
  return out.finish() + "entry main\n";
}

}  // namespace

std::string lower(const Program& program, const Values& arguments, Budget budget, int fd) {
  Plan plan(program);
  std::string text(kMachine);
  text += start(plan, arguments.words, budget.depth);
  std::map<TypeId, std::vector<uint32_t>> handles_of;
  // Each body may reach further groups, and contain further Handles.
  for (uint32_t next = 0, handle = 0; next < plan.reached_groups.size(); ++next) {
    const uint32_t group = plan.reached_groups[next];
    text += call_type(plan, group) + lower_group(plan, group);
    for (; handle < plan.handles.size(); ++handle) {
      for (const Arm& clause : plan.handles[handle]->arms) {
        text += lower_clause(plan, handle, clause);
        handles_of[clause.signature].push_back(handle);
      }
    }
  }
  for (const TypeId closure : plan.applied) text += apply(plan, closure);
  for (const TypeId signature : plan.performed) text += perform(plan, signature, handles_of[signature]);
  text += element_reader(arguments.elements);
  text += entry_point(plan, budget.steps, fd) + capture_types(plan);
  return text + plan.types.finish();
}

}  // namespace tenure::n0
