#include "verify/kernel.h"

namespace tenure::verify {

void write(std::string& out, uint32_t number) { out += concat(' ', number); }

void write(std::string& out, const Numbers& list) {
  write(out, static_cast<uint32_t>(list.size()));
  for (const uint32_t number : list) write(out, number);
}

void write(std::string& out, const Slot& slot) {
  write(out, slot.local);
  write(out, slot.path);
}

Slot Code::local(KernelType type) {
  locals_.push_back(index_of(type));
  return {static_cast<uint32_t>(locals_.size() - 1)};
}

Mark Code::mark() { return positions_.add({}); }

Mark Code::impossible() {
  if (impossible_ == Mark::None) impossible_ = mark();
  return impossible_;
}

Mark Code::resolve(Mark mark) {
  while (positions_[mark].same != Mark::None) mark = positions_[mark].same;
  return mark;
}

void Code::enter(Mark mark) {
  if (is_reached_) jump(mark);
  here_ = mark;
  is_reached_ = true;
}

void Code::jump(Mark target) {
  // A loop needs at least one instruction.
  if (resolve(target) == here_) emit("choose");
  positions_[here_].same = target;
  here_ = mark();
  is_reached_ = false;
}

void Code::add(std::string text, Mark failed, bool goes_on) {
  positions_[here_].line = static_cast<uint32_t>(lines_.size());
  here_ = mark();
  is_reached_ = goes_on;
  const Mark next = goes_on ? here_ : Mark::None;
  lines_.push_back({std::move(text), next, failed == Mark::None ? next : failed, span});
}

std::vector<Span> Code::print(std::string& out) {
  if (impossible_ != Mark::None) {
    enter(impossible_);
    finish("halt");
  }
  out += "function";
  write(out, locals_);
  std::vector<Span> spans;
  for (const Line& line : lines_) {
    out += concat('\n', line.text);
    if (line.next != Mark::None) {
      write(out, positions_[resolve(line.next)].line);
      write(out, positions_[resolve(line.failed)].line);
    }
    spans.push_back(line.span);
  }
  out += '\n';
  return spans;
}

}  // namespace tenure::verify
