#include "moves/moves.h"

#include "moves/check.h"
#include "moves/place_drops.h"
#include "moves/tidy.h"

namespace tenure::moves {

bool check_and_place(const core::Program& program, const core::Function& function, core::Body& body,
                     Diagnostics& diagnostics) {
  assert(function.body == &body);
  const Subject subject{program, function, body, Stage::Lowered};
  PresenceFlow flow(subject);
  Errors errors(diagnostics);
  const std::vector<DropSite> drops = check_body(flow, errors);
  if (errors.any()) return false;
  place_drops(flow, drops, body);
  tidy(program, function, body);
  return true;
}

bool check_placed(const core::Program& program, const core::Function& function, Diagnostics& diagnostics) {
  const Subject subject{program, function, *function.body, Stage::Placed};
  PresenceFlow flow(subject);
  Errors errors(diagnostics);
  check_body(flow, errors);
  return !errors.any();
}

}  // namespace tenure::moves
