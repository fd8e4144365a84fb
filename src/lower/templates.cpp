// What all the instances of a function share.

#include "base/text.h"
#include "lower/instances.h"

namespace tenure::lower {

const Template& Instances::template_of(const sema::Item& item, const sema::Closure* closure) {
  const void* source = closure != nullptr ? static_cast<const void*>(closure) : &item;
  if (const Template* known = templates_.lookup(source)) return *known;
  // This may evaluate a constant, and so come back here.
  const sema::Body* body = closure != nullptr ? closure->enclosing : sema_.body(item);
  const auto [entry, is_new] = templates_.try_emplace(source, nullptr);
  if (entry->second != nullptr) return *entry->second;

  Template& code = template_store_.emplace_back();
  if (!is_new) {
    report_const_cycle(item.name, item.span);
    return code;
  }
  code.is_closure = closure != nullptr;
  code.name = Symbol(concat(item.qualified_name(), code.is_closure ? "::{closure}" : ""));
  code.span = code.is_closure ? closure->span : item.span;
  if (const auto* function = item.try_as<sema::Function>(); function != nullptr && !code.is_closure) {
    for (const sema::Contract* clause :
         {sema_.signature(*function).contract, sema_.inherited_contract(*function)}) {
      if (clause != nullptr) code.contracts.push_back(contract(clause));
    }
  }
  if (body != nullptr) lower_code(services_, *body, closure, code);
  return *(templates_[source] = &code);
}

void Instances::report_const_cycle(Symbol name, Span span) {
  services_.diagnostics.error("const-cycle", span, concat("`", name, "` is needed to compile itself"))
      .here("a constant in a type that it uses leads back to it");
}

const core::Contract* Instances::contract(const sema::Contract* written) {
  const core::Contract*& known = contracts_[written];
  if (known != nullptr) return known;
  core::Contract& made = program_.contracts.emplace_back();
  made.span = written->span;
  for (const sema::Contract::Source& source : written->sources) {
    made.sources.push_back({.param = source.param, .only_held = source.only_held});
    for (const sema::Projection& step : source.path) {
      const bool is_deref = step.field == sema::Projection::kDeref;
      made.sources.back().steps.push_back(is_deref ? core::Step{deref_step(step.base)}
                                                   : core::Step{core::StepKind::Field, step.field});
    }
  }
  return known = &made;
}

/// For a function without a body of its own.
void Instances::add_contract(FunctionId function, const sema::Item& item) {
  if (!item.is<sema::Function>()) return;
  if (const sema::Contract* written = sema_.signature(item.as<sema::Function>()).contract) {
    program_.functions[function].contracts.push_back(contract(written));
  }
}

}  // namespace tenure::lower
