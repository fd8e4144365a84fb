// Checking a program without lowering the library code that cannot matter to it.
//
// Most of what a small program reaches works on the library's own data, as in printing a number. Such an
// instance has no errors, calls none of the user's code and can neither take nor give a view that outlasts
// the call. All that its summary could say is which parts of its arguments it leaves alone. So a foreign
// function, which is taken to touch them all, stands in for it until its body is asked for.

#include <llvm/ADT/STLExtras.h>

#include "lower/instances.h"

namespace tenure::lower {
namespace {

/// Whether the type mentions nothing of the user's, not even a length, which might be too large.
bool is_librarys(Ty type) {
  using Kind = sema::TypeKind;
  // These bound the walk, in which a part may occur many times over.
  constexpr unsigned kDeepest = 6;
  constexpr unsigned kWidest = 4;
  const bool is_plain = type->kind < Kind::Error || type->is(Kind::Tuple) || type->is(Kind::Slice) ||
                        type->is(Kind::View) || (type->is(Kind::Adt) && type->item<sema::Adt>().is_library);
  return is_plain && type->depth <= kDeepest && type->args.size() <= kWidest &&
         llvm::all_of(type->args, is_librarys);
}

}  // namespace

bool Instances::may_stand_in(const sema::Item& item, Ty args, const Site& site) {
  if (!uses_stand_ins_ || !item.is_library || site.caller == FunctionId::None || !is_librarys(args))
    return false;
  const sema::Signature& signature = sema_.signature(item.as<sema::Function>());
  if (signature.result->has(sema::Type::HasOpaque)) return false;
  auto is_closed_off = [&](const sema::Param& param) {
    Ty type = types_.instantiate(param.type, args->args, nullptr);
    while (param.mode != Mode::Inout && type->is(sema::TypeKind::View) && !type->is_exclusive())
      type = type->args[0];
    return sema_.is_library_data(type);
  };
  return llvm::all_of(signature.params, is_closed_off) && is_closed_off({Mode::Inout, signature.result});
}

FunctionId Instances::stand_in(const sema::Item& item, Ty args, const Shape& shape, const Site& site) {
  return once(key(item.syntax, args, nullptr, shape.params), [&] {
    const FunctionId id = declare(core::FunctionKind::Foreign, item.name, shape, site);
    jobs_[id] = {ReplaceStandIn{&item, args}, site};
    stand_ins_.push_back(id);
    return id;
  });
}

void Instances::replace_stand_in(FunctionId id, const ReplaceStandIn& job, const Site& site) {
  const Shape shape{program_.functions[id].params, program_.functions[id].result};
  const FunctionId real = written_instance(*job.item, nullptr, job.args, shape, site);
  complete(real);
  program_.functions[id] = program_.functions[real];
}

void Instances::replace_stand_ins() {
  uses_stand_ins_ = false;
  llvm::append_range(pending_, std::exchange(stand_ins_, {}));
  drain();
  if (has_all_roots_) finish_crossings();
}

/// The interpreter needs the bodies. Their code may add constants and dyn members, so it goes round again.
void Instances::replace_stand_ins_in_constants() {
  for (size_t known = 0; known != program_.functions.size();) {
    known = program_.functions.size();
    llvm::DenseSet<FunctionId> seen;
    llvm::SmallVector<FunctionId> waiting;
    auto reach = [&](FunctionId function) {
      if (function != FunctionId::None && seen.insert(function).second) waiting.push_back(function);
    };
    for (const core::Global& global : program_.globals) {
      if (global.is_const) reach(global.initializer);
    }
    while (!waiting.empty()) {
      const FunctionId next = waiting.pop_back_val();
      complete(next);
      for_each_dependency(
          program_, next, reach, [&](core::GlobalId id) { reach(program_.globals[id].initializer); },
          Pointers::Skip);
    }
    drain();
  }
}

}  // namespace tenure::lower
