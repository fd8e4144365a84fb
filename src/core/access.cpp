#include "core/access.h"

namespace tenure::core {

Access access_of(const Program& program, const Function& function, PlaceId place) {
  const Body& body = *function.body;
  const LocalId local = body.places[place].local;
  const Mode mode = mode_of(function, local);
  Access access{.type = function.types[body.locals[local].type],
                .is_owned = mode == Mode::Sink,
                .is_writable = mode != Mode::Lent};
  for (const Step& step : body.steps_of(place)) {
    const Type& base = program.types[access.type];
    if (base.has_destructor && !function.is_glue && access.inside_destructor == TypeId::None) {
      access.inside_destructor = access.type;
    }
    if (step.kind == StepKind::Target) {
      access.is_writable = base.is_exclusive && (access.is_writable || base.kind == TypeKind::Raw);
      access.is_behind_pointer = true;
    }
    access.is_owned &= step.kind == StepKind::Field || step.kind == StepKind::Payload ||
                       (step.kind == StepKind::Inner && base.kind == TypeKind::Box);
    if (step.kind == StepKind::Inner && base.box_kind != BoxKind::Unique && !function.is_glue) {
      access.is_owned = access.is_writable = false;
    }
    access.type = program.step_type(access.type, step);
  }
  return access;
}

}  // namespace tenure::core
