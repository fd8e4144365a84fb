#pragma once

#include <deque>
#include <vector>

#include "interp/region.h"

namespace tenure::interp {

enum class Touch : uint8_t { Read, Write };

/// Runs the language's rule: a write ends every overlapping view but those that it came by, and a read ends
/// the exclusive ones.
///
/// Of two live views that overlap, one exclusive, one descends from the other. So an access looks only at the
/// children of the view that it came by, its route. A view is forgotten with its last copy, which keeps those
/// lists short.
class Views {
 public:
  /// Requires that the access which making it implies has been done.
  View* make(View& route, const uint8_t* begin, size_t size, bool is_exclusive, Span now);
  View* make_frozen(View& route, const uint8_t* handle, Span now);

  static void retain(View* view) {
    if (view != nullptr) ++view->copies;
  }
  void release(View* view) {
    if (view != nullptr && --view->copies == 0) forget(*view);
  }

  /// Whether an access by this route could end anything at all.
  static bool may_end(const View& route, Touch touch) {
    const Region& region = *route.region;
    if (route.exclusive != nullptr || region.owned_exclusive != nullptr) return true;
    return touch == Touch::Write && (route.shared != nullptr || region.owned_shared != nullptr);
  }
  /// Accesses some bytes and all that they own.
  void access(View& route, const uint8_t* begin, size_t size, Touch touch, Span now);
  /// Accesses a whole region and all that it owns.
  void access_all(Region& region, Touch touch, Span now);

  /// An access to what a handle owns also ends the views that cover the handle.
  static bool covers_handle(const View& route, const uint8_t* handle, Touch touch);
  static void access_through(View& route, const uint8_t* handle, Touch touch, Span now);

 private:
  View* add(View& parent, const uint8_t* begin, size_t size, bool is_exclusive, Span now);
  void forget(View& view);
  void queue_owned(const Region& region, const uint8_t* begin, const uint8_t* end, Touch touch);
  void access_queued(Touch touch, Span now);

  std::deque<View> views_;
  std::vector<View*> spare_;
  std::vector<Region*> queue_;
};

}  // namespace tenure::interp
