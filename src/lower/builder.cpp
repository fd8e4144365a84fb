// A body's frame: its slots, locals, parameters and exits.

#include "lower/builder.h"

#include <llvm/ADT/DenseSet.h>

#include "moves/moves.h"
#include "sema/walk.h"

namespace tenure::lower {
namespace {

llvm::SmallVector<bool, 4> changed_params(const core::Body& body) {
  llvm::SmallVector<bool, 4> changed(body.param_count);
  auto note = [&](PlaceId place) {
    const uint32_t param = index_of(body.places[place].local) - 1;
    if (param < body.param_count) changed[param] = true;
  };
  for (const core::Block& block : body.blocks) {
    for (const core::Instruction& instruction : block.instructions) {
      if (instruction.result != PlaceId::None) note(instruction.result);
      for (const Operand& operand : body.operands_of(instruction)) {
        if (operand.kind == OperandKind::Inout) note(operand.place());
      }
    }
  }
  return changed;
}

}  // namespace

std::vector<PlaceId> dropped_places(const core::Body& body) {
  std::vector<PlaceId> places;
  llvm::SmallDenseSet<TypeSlot, 8> whole;
  for (const core::Block& block : body.blocks) {
    for (const core::Instruction& instruction : block.instructions) {
      if (instruction.op != Op::Drop) continue;
      const PlaceId place = body.operands_of(instruction)[0].place();
      if (!body.steps_of(place).empty() || whole.insert(body.locals[body.places[place].local].type).second) {
        places.push_back(place);
      }
    }
  }
  return places;
}

void lower_code(Services& services, const sema::Body& body, const sema::Closure* closure, Template& code) {
  Builder(services, body, closure, code).build();
}

Builder::Builder(Services& services, const sema::Body& source, const sema::Closure* closure, Template& code)
    : services_(services),
      source_(source),
      closure_(closure),
      tree_(closure == nullptr ? source.code : closure->code),
      code_(code),
      identity_(services.sema.generics(*source.owner).identity),
      env_(services.sema.env(*source.owner)),
      body_(services.program.bodies.emplace_back()),
      out_(services.program, function_, body_),
      scopes_(out_),
      last_uses_(services, source, tree_) {}

void Builder::build() {
  function_.name = code_.name;
  function_.span = code_.span;
  function_.is_library = source_.owner->is_library;
  function_.is_glue = !code_.is_closure && dismantles(*source_.owner);
  body_.is_unsafe = tree_.is_unsafe;
  last_uses_.check_attribute();
  declare_params();

  const Span end = end_of(tree_.expr->span);
  exit_ = scopes_.target();
  scopes_.open();
  scopes_.guard(LocalId::Result);
  bind_params();
  extend_initializer();
  with_temporaries(tree_.expr->span,
                   [&] { lower(*tree_.expr, tree_.result->is_unit() ? LocalId::None : LocalId::Result); });
  scopes_.close(end);
  write_exits(end);

  body_.callee_slot_count = code_.callees.size();
  if (has_failed_ || !moves::check_and_place(services_.program, function_, body_, services_.diagnostics))
    return;
  code_.body = &body_;
  code_.dropped = dropped_places(body_);
  code_.changes_param = changed_params(body_);
}

void Builder::declare_params() {
  code_.result = tree_.result;
  function_.result = type_id(tree_.result);
  temporary(tree_.result, code_.span);
  if (closure_ != nullptr) {
    const Ty self = types().get(sema::TypeKind::Closure, identity_, 0, closure_);
    code_.params.push_back({closure_->self_mode, self});
    temporary(self, closure_->span);
  }
  for (const sema::Code::Param& param : tree_.params) {
    code_.params.push_back({param.local->mode, param.local->type});
    declare(*param.local);
  }
  body_.param_count = code_.params.size();
  for (const sema::Param& param : code_.params) function_.params.push_back({param.mode, type_id(param.type)});
}

void Builder::bind_params() {
  const ScopeId scope = scopes_.innermost();
  if (closure_ != nullptr && closure_->self_mode == Mode::Sink) {
    scopes_.add(scope, core::Body::param(0), {.is_assigned_once = false});
  }
  for (const sema::Code::Param& param : tree_.params) {
    if (param.local->mode == Mode::Sink) add_binding(scope, *param.local);
    if (param.pattern == nullptr) continue;
    declare_bindings(*param.pattern);
    destructure(*param.pattern, locals_[param.local], nullptr);
    add_bindings(scope, *param.pattern);
  }
}

void Builder::write_exits(Span end) {
  out_.meet(exit_.label);
  out_.end_block({.kind = core::ExitKind::Return, .span = end});
  out_.enter(scopes_.unwound());
  if (closure_ == nullptr && source_.owner->attribute("recovers") != nullptr) {
    emit(Op::Make, LocalId::Result, {}, end);
    out_.end_block({.kind = core::ExitKind::Return, .span = end});
  } else {
    out_.end_block({.kind = core::ExitKind::Unwind, .span = end});
  }
}

TypeId Builder::type_id(Ty type) {
  if (auto known = known_types_.find(type); known != known_types_.end()) return known->second.id;
  return known_types_[type].id = services_.types.of(type, identity_, env_);
}

TypeSlot Builder::type_slot(Ty type) {
  const TypeId id = type_id(type);
  TypeSlot& slot = known_types_[type].slot;
  if (slot == TypeSlot::None) {
    code_.types.add(type);
    slot = out_.add_type(id);
  }
  return slot;
}

uint32_t Builder::callee_slot(CalleeUse use) {
  if (use.kind == CalleeUse::Kind::Call) {
    auto [known, is_new] = known_callees_.try_emplace({use.item, use.subject}, code_.callees.size());
    if (!is_new) return known->second;
  }
  return index_of(code_.callees.add(std::move(use)));
}

LocalId Builder::declare(const sema::Local& local) {
  const LocalId id = out_.add_local({type_slot(local.type), local.name, local.span, local.is_mutable});
  return locals_[&local] = id;
}

void Builder::add_binding(ScopeId scope, const sema::Local& local) {
  const LocalId id = locals_[&local];
  scopes_.add(scope, id,
              {.is_assigned_once = !out_.type_of(id).needs_drop || !is_assigned(local),
               .is_bound_again = repeat_depth_ > 0 && !local.is_mutable,
               .is_nodrop = local.is_nodrop && !out_.type_of(id).is_copy});
}

/// Whether an assignment anywhere names the local or a part of it.
bool Builder::is_assigned(const sema::Local& local) {
  if (!assigned_) {
    assigned_.emplace();
    walk(*tree_.expr, [&](const Expr& expr) {
      const auto* assignment = expr.try_as<sema::AssignExpr>();
      if (assignment == nullptr || assignment->is_compound) return;
      const Expr* root = assignment->place;
      while (base_of(*root) != nullptr) root = base_of(*root);
      if (const auto* named = root->try_as<sema::LocalExpr>()) assigned_->insert(named->local);
    });
  }
  return assigned_->contains(&local);
}

Operand Builder::literal(Uint128 bits, Ty type, Span span) {
  return out_.literal({.bits = bits, .type = type_slot(type)}, span);
}

Path Builder::text_place(std::string_view text, Span span) {
  sema::TypeTable& types = services_.sema.types();
  sema::TextExpr expr;
  expr.type = types.view(types.primitive(sema::TypeKind::Str));
  expr.span = span;
  expr.text = text;
  return Path(evaluate(expr)).then(StepKind::Target);
}

void Builder::emit(Op op, LocalId result, List<Operand> operands, Span span, uint32_t index) {
  scopes_.emit(out_.instruction(op, result_place(result), operands, span, index));
}

LocalId Builder::compute(Op op, Ty type, List<Operand> operands, Span span) {
  const LocalId result = temporary(type, span);
  scopes_.emit_infallible(out_.instruction(op, out_.place(result), operands, span));
  return result;
}

LocalId Builder::length_of(const Path& slice, Span span) {
  return compute(Op::Len, usize(), out_.operand(OperandKind::Lent, slice, span), span);
}

Path Builder::as_slice(const Path& array, Span span) {
  const LocalId low = compute(Op::Use, usize(), literal(0, usize(), span), span);
  return array.then(StepKind::Range, index_of(low), index_of(length_of(array, span)));
}

Diagnostic& Builder::error(std::string_view code, Span span, std::string message) {
  has_failed_ = true;
  return services_.diagnostics.error(code, span, std::move(message));
}

}  // namespace tenure::lower
