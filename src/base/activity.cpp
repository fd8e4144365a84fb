#include "base/activity.h"

#include <utility>

namespace tenure {
namespace {

std::string_view current_activity;

}  // namespace

Activity::Activity(std::string_view what) : outer_(std::exchange(current_activity, what)) {}
Activity::~Activity() { current_activity = outer_; }

std::string_view Activity::current() { return current_activity; }

}  // namespace tenure
