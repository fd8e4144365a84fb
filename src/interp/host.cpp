#include "runtime/host.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/text.h"
#include "interp/host_table.h"
#include "interp/machine.h"

namespace tenure::interp {
namespace {

using runtime::Effect;

template <typename T>
T from_word(Uint128 word) {
  T value;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

template <typename T>
Uint128 to_word(T value) {
  Uint128 word = 0;
  std::memcpy(&word, &value, sizeof value);
  return word;
}

template <auto kFunction, typename Result, typename... Params>
constexpr HostFunction describe(std::string_view name, runtime::Effect effect,
                                Result (* /*type*/)(Params...)) {
  auto call = [](const Uint128* words) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) -> Uint128 {
      if constexpr (std::is_void_v<Result>) {
        kFunction(from_word<Params>(words[kIndex])...);
        return 0;
      } else {
        return to_word(kFunction(from_word<Params>(words[kIndex])...));
      }
    }(std::index_sequence_for<Params...>{});
  };
  return {name, effect, sizeof...(Params), call};
}

constexpr HostFunction service(std::string_view name, runtime::Effect effect, size_t word_count,
                               ThreadService service) {
  return {name, effect, word_count, nullptr, service};
}

constexpr HostFunction kHostFunctions[] = {
    service("tn_thread_id", Effect::State, 0, ThreadService::Id),
    service("tn_thread_newest", Effect::State, 0, ThreadService::Newest),
    service("tn_thread_prepare", Effect::State, 3, ThreadService::Yield),
    service("tn_thread_has_ended", Effect::State, 1, ThreadService::HasEnded),
    service("tn_thread_yield", Effect::State, 0, ThreadService::Yield),
    service("tn_spin", Effect::State, 1, ThreadService::Yield),
    service("tn_thread_sleep", Effect::Io, 1, ThreadService::Sleep),
    service("tn_core_count", Effect::Io, 0, ThreadService::CoreCount),
    service("tn_park", Effect::State, 3, ThreadService::Park),
    service("tn_park_on_lock", Effect::State, 2, ThreadService::ParkOnLock),
    service("tn_wake", Effect::State, 2, ThreadService::Wake),
    service("tn_reading_begin", Effect::State, 1, ThreadService::ReadingBegin),
    service("tn_reading_end", Effect::State, 1, ThreadService::ReadingEnd),
    describe<tn_panic_fault>("tn_panic_fault", Effect::State, tn_panic_fault),
#define HOST(effect, result, name, parameters) describe<name>(#name, runtime::Effect::effect, name),
#include "runtime/host.def"
};

}  // namespace

const HostFunction* find_host_function(std::string_view name) {
  const HostFunction* found = std::ranges::find(kHostFunctions, name, &HostFunction::name);
  return found == std::end(kHostFunctions) ? nullptr : found;
}

const HostFunction& Machine::host_function(core::FunctionId callee) {
  const HostFunction*& known = callees_[index_of(callee)].host;
  if (known != nullptr) return *known;
  const Symbol name = program_.functions[callee].name;
  const HostFunction* host = find_host_function(name.text());
  if (host == nullptr) stop("unsupported", concat("the runtime has no function `", name, '`'));
  if (prepare_ != nullptr && host->effect >= Effect::Io) stop("unsupported", "it does input or output");
  known = host;
  return *host;
}

/// Gives nothing if the thread has to wait, and will run this instruction again.
std::optional<Uint128> Machine::run_host(const HostFunction& host, List<Uint128> words) {
  if (host.call == nullptr) return call_thread_service(host.service, words);
  if (host.effect != Effect::Waits || threads_.size() == 1) return host.call(words.data());
  std::future<Uint128>& answer = thread_->host_answer;
  if (!answer.valid()) {
    std::packaged_task<Uint128()> task([&host, words = words.vec()] { return host.call(words.data()); });
    answer = task.get_future();
    std::thread(std::move(task)).detach();
  }
  // Most come back at once, and then the schedule stays what the seed says.
  if (answer.wait_for(kHostPatience) == std::future_status::ready) return answer.get();
  wait(ThreadState::InHost);
  return std::nullopt;
}

bool Machine::call_host(core::FunctionId callee, size_t first_operand) {
  const HostFunction& host = host_function(callee);
  llvm::SmallVector<Uint128, 8> words;
  for (size_t i = first_operand; i < now_->operands.size; ++i) {
    const Operand& argument = operand(i);
    const Cells cells =
        open(argument, argument.kind == core::OperandKind::Inout ? Touch::Write : Touch::Read);
    if (argument.shape->number == Number::None) {
      words.push_back(to_word(cells.data));
      words.push_back(length_of(argument));
    } else if (argument.kind == core::OperandKind::Inout) {
      words.push_back(to_word(cells.data));
    } else {
      std::memcpy(&words.emplace_back(0), cells.data, std::min(argument.shape->size, sizeof(Uint128)));
    }
  }
  if (words.size() != host.word_count) {
    stop("unsupported", concat('`', host.name, "` is declared with other parameters than the runtime's"));
  }
  const std::optional<Uint128> answer = run_host(host, words);
  if (!answer) return true;
  const Uint128 word = *answer;
  done();

  const Operand& result = now_->result;
  if (result.form == Form::None) return true;
  if (result.needs_walk()) find(result, places_[result.position]);
  const Cells cells = vacate(result);
  cells.mark(result.shape->size, Mark::Data);
  std::memcpy(cells.data, &word, std::min(result.shape->size, sizeof word));
  return true;
}

}  // namespace tenure::interp
