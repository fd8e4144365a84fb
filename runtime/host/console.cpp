#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "runtime/host.h"
#include "runtime/host/system.h"
#include "runtime/panic.h"

namespace tenure::runtime {
namespace {

constexpr size_t kBufferBytes = size_t{64} * 1024;

class Lock {
 public:
  explicit Lock(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
  ~Lock() { pthread_mutex_unlock(&mutex_); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  pthread_mutex_t& mutex_;
};

/// Recursive, since a stack overflow flushes from wherever it happens.
pthread_mutex_t output_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
uint8_t output[kBufferBytes];
std::atomic<size_t> output_length = 0;
bool output_is_terminal = false;

pthread_mutex_t input_mutex = PTHREAD_MUTEX_INITIALIZER;
uint8_t input[kBufferBytes];
size_t input_start = 0;
size_t input_end = 0;

/// Writes the bytes and any line break in one call where it can. Gives 0 or minus `errno`.
int64_t write_whole(int descriptor, const uint8_t* bytes, size_t length, bool ends_line) {
  size_t left = length + (ends_line ? 1 : 0);
  while (left > 0) {
    const iovec pieces[] = {{const_cast<uint8_t*>(bytes), length}, {const_cast<char*>("\n"), left - length}};
    const int64_t written = system_call([&] { return writev(descriptor, pieces, 2); });
    if (written < 0) return written;
    const size_t passed = std::min(length, static_cast<size_t>(written));
    bytes += passed;
    length -= passed;
    left -= written;
  }
  return 0;
}

/// Output that is lost must not go unnoticed, and `print` has no result.
void write_output(const uint8_t* bytes, size_t length, bool ends_line) {
  const int64_t status = write_whole(STDOUT_FILENO, bytes, length, ends_line);
  if (status == 0) return;
  char line[128];
  std::snprintf(line, sizeof line, "cannot write to standard output: %s",
                std::strerror(static_cast<int>(-status)));
  fatal(line);
}

void flush() {
  const Lock lock(output_mutex);
  write_output(output, output_length.exchange(0, std::memory_order_relaxed), false);
}

/// Gives how many bytes are buffered, or minus `errno`.
int64_t fill_input() {
  if (input_start < input_end) return static_cast<int64_t>(input_end - input_start);
  const int64_t count = waiting_call([] { return read(STDIN_FILENO, input, sizeof input); });
  input_start = 0;
  input_end = std::max<int64_t>(count, 0);
  return count;
}

}  // namespace

void flush_before_waiting() {
  if (output_length.load(std::memory_order_relaxed) > 0) flush();
}

}  // namespace tenure::runtime

using namespace tenure::runtime;

void tn_print(const uint8_t* bytes, size_t length, bool ends_line) {
  const Lock lock(output_mutex);
  if (flush_output == nullptr) {
    flush_output = flush;
    output_is_terminal = isatty(STDOUT_FILENO) != 0;
  }
  if (length >= kBufferBytes - output_length.load(std::memory_order_relaxed)) flush();
  if (length >= kBufferBytes) return write_output(bytes, length, ends_line);
  const size_t start = output_length.load(std::memory_order_relaxed);
  if (length > 0) std::memcpy(output + start, bytes, length);
  output[start + length] = '\n';
  output_length.store(start + length + (ends_line ? 1 : 0), std::memory_order_relaxed);
  if (output_is_terminal && (ends_line || std::memchr(output + start, '\n', length) != nullptr)) flush();
}

void tn_eprint(const uint8_t* bytes, size_t length, bool ends_line) {
  const Lock lock(output_mutex);
  flush();
  write_whole(STDERR_FILENO, bytes, length, ends_line);
}

void tn_flush_output() { flush(); }

int64_t tn_input_read(uint8_t* out, size_t room, int32_t delimiter, bool consumes) {
  const Lock lock(input_mutex);
  const int64_t available = room == 0 ? 0 : fill_input();
  if (available <= 0) return available;
  const uint8_t* start = input + input_start;
  size_t count = std::min(room, static_cast<size_t>(available));
  if (const void* found = delimiter < 0 ? nullptr : std::memchr(start, delimiter, count))
    count = static_cast<const uint8_t*>(found) - start + 1;
  std::memcpy(out, start, count);
  if (consumes) input_start += count;
  return static_cast<int64_t>(count);
}

void tn_input_skip(size_t count) {
  const Lock lock(input_mutex);
  input_start += std::min(count, input_end - input_start);
}
