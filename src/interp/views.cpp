#include "interp/views.h"

namespace tenure::interp {
namespace {

bool overlaps(const View& view, const uint8_t* begin, const uint8_t* end) {
  return view.begin < end && begin < view.end;
}

Viewed strongest_view(const Region& region) {
  if (region.root.exclusive != nullptr || region.owned_exclusive != nullptr) return Viewed::Exclusively;
  return region.root.shared != nullptr || region.owned_shared != nullptr ? Viewed::Shared : Viewed::Not;
}

/// Keeps a region and its owners in the right lists after its views have changed.
void relist(Region* region) {
  for (; region->owner != nullptr; region = region->owner) {
    const Viewed viewed = strongest_view(*region);
    if (viewed == region->viewed) return;
    if (region->viewed != Viewed::Not) region->unlink();
    region->viewed = viewed;
    if (viewed == Viewed::Exclusively) region->insert_at(&region->owner->owned_exclusive);
    if (viewed == Viewed::Shared) region->insert_at(&region->owner->owned_shared);
  }
}

void adopt(View*& children, View* parent, View** position) {
  while (View* child = children) {
    child->unlink();
    child->parent = parent;
    child->insert_at(position);
  }
}

/// Takes a view out of the tree. Its children outlive it, and the exclusive ones take its place in the list.
void remove(View& view) {
  view.unlink();
  adopt(view.exclusive, view.parent, view.link);
  adopt(view.shared, view.parent, &view.parent->shared);
  view.parent = nullptr;
}

template <typename Test>
void end_matching(View** link, Span now, Test test) {
  while (View* view = *link) {
    if (!test(*view)) {
      link = &view->next;
      continue;
    }
    remove(*view);
    view->has_ended = true;
    view->ended_at = now;
  }
}

template <typename Test>
void end_children(View& route, Touch touch, Span now, Test test) {
  // The exclusive ones go first, since they may hand down shared ones.
  end_matching(&route.exclusive, now, test);
  if (touch == Touch::Write) end_matching(&route.shared, now, test);
  relist(route.region);
}

View& nearest_exclusive(View& route) { return route.is_exclusive ? route : *route.parent; }

}  // namespace

View* Views::add(View& parent, const uint8_t* begin, size_t size, bool is_exclusive, Span now) {
  if (spare_.empty()) spare_.push_back(&views_.emplace_back());
  View* view = spare_.back();
  spare_.pop_back();
  *view = {.begin = begin,
           .end = begin + size,
           .region = parent.region,
           .parent = &parent,
           .is_exclusive = is_exclusive,
           .made_at = now};
  view->insert_at(is_exclusive ? &parent.exclusive : &parent.shared);
  relist(view->region);
  return view;
}

View* Views::make(View& route, const uint8_t* begin, size_t size, bool is_exclusive, Span now) {
  View& parent = nearest_exclusive(route);
  // A loop that keeps many views of one place needs only one tag.
  View* last = parent.shared;
  if (!is_exclusive && last != nullptr && !last->is_frozen && last->begin == begin &&
      last->end == begin + size && last->made_at == now) {
    retain(last);
    return last;
  }
  return add(parent, begin, size, is_exclusive, now);
}

View* Views::make_frozen(View& route, const uint8_t* handle, Span now) {
  View* view = add(nearest_exclusive(route), handle, sizeof(Handle), false, now);
  view->is_frozen = true;
  return view;
}

void Views::forget(View& view) {
  if (!view.has_ended) {
    remove(view);
    relist(view.region);
  }
  spare_.push_back(&view);
}

void Views::access(View& route, const uint8_t* begin, size_t size, Touch touch, Span now) {
  const uint8_t* end = begin + size;
  end_children(route, touch, now, [&](const View& view) { return overlaps(view, begin, end); });
  queue_owned(*route.region, begin, end, touch);
  access_queued(touch, now);
}

void Views::access_all(Region& region, Touch touch, Span now) {
  queue_.push_back(&region);
  access_queued(touch, now);
}

void Views::queue_owned(const Region& region, const uint8_t* begin, const uint8_t* end, Touch touch) {
  for (Region* owned : {region.owned_exclusive, touch == Touch::Write ? region.owned_shared : nullptr}) {
    for (; owned != nullptr; owned = owned->next) {
      if (begin <= owned->handle && owned->handle < end) queue_.push_back(owned);
    }
  }
}

void Views::access_queued(Touch touch, Span now) {
  while (!queue_.empty()) {
    Region& region = *queue_.back();
    queue_.pop_back();
    queue_owned(region, region.data, region.data + region.size, touch);
    end_children(region.root, touch, now, [](const View&) { return true; });
  }
}

bool Views::covers_handle(const View& route, const uint8_t* handle, Touch touch) {
  for (const View* view : {route.exclusive, touch == Touch::Write ? route.shared : nullptr}) {
    for (; view != nullptr; view = view->next) {
      if (overlaps(*view, handle, handle + 1)) return true;
    }
  }
  return false;
}

void Views::access_through(View& route, const uint8_t* handle, Touch touch, Span now) {
  end_children(route, touch, now, [&](const View& view) { return overlaps(view, handle, handle + 1); });
}

}  // namespace tenure::interp
