#include "hunt/story/phrases.hpp"

#include <cstring>
#include <map>

#include <fmt/format.h>

namespace ringside::hunt {
namespace {

std::string_view special_wait(Operation operation) {
  switch (operation) {
    case Operation::wait: return "waits on a condition variable";
    case Operation::futex_wait: return "waits on a futex";
    case Operation::sleep: return "sleeps";
    case Operation::once: return "waits for an initialiser";
    case Operation::poll: return "waits for a descriptor";
    case Operation::wait_child: return "waits for a child process";
    case Operation::wait_signal: return "waits for a signal";
    default: return {};
  }
}

}  // namespace

std::string signal_name(int signal) {
  const char* const name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string system_call_name(int number) {
  struct Named {
    int number;
    const char* name;
  };
  static constexpr std::initializer_list<Named> kCalls{
#include "system_call_names.inc"
  };
  const Named* const call = std::ranges::find(kCalls, number, &Named::number);
  return call != kCalls.end() ? call->name : fmt::format("number {}", number);
}

std::string headline_of(const Outcome& outcome) {
  switch (outcome.verdict) {
    case Verdict::signal: return "was killed by " + signal_name(outcome.status);
    case Verdict::exit:
      return outcome.reason[0] != '\0' ? outcome.reason.data() : fmt::format("exited with status {}", outcome.status);
    case Verdict::deadlock: return "deadlocked";
    case Verdict::hang: return "hung: it kept running, and did not end";
    case Verdict::data_race: return "has a data race";
    default: return outcome.status == kSkippedStatus ? "was skipped: it exited with status 77" : "passed";
  }
}

std::string operation_of(const Note& note, Naming& names) {
  // Many system calls share these two operations, so the call is named too.
  const bool is_on_a_file = note.operation == Operation::look_up || note.operation == Operation::change_file;
  return std::string(traits_of(note.operation).phrase) +
         (is_on_a_file && note.system_call ? fmt::format(" ({})", system_call_name(*note.system_call)) : "") +
         names.variable(note.object);
}

std::string wait_of(const Note& blocked, Naming& names) {
  const std::string_view special = special_wait(blocked.operation);
  return special.empty() ? "waits to " + operation_of(blocked, names)
                         : std::string(special) + names.variable(blocked.object);
}

std::string fault_of(const Note& note) {
  const std::string call = system_call_name(note.system_call.value_or(0));
  switch (static_cast<Fault::Kind>(note.values[0])) {
    case Fault::Kind::spurious_wake_up: return "has a spurious wake-up from its wait";
    case Fault::Kind::spurious_failure: return "has a spurious failure of its weak compare-exchange";
    case Fault::Kind::no_thread:
      return fmt::format("gets an injected EAGAIN from {}",
                         note.operation == Operation::spawn ? "pthread_create" : "fork");
    case Fault::Kind::no_memory: return "gets an injected failure of an allocation (ENOMEM)";
    case Fault::Kind::interruption: return "gets an injected EINTR from " + (note.system_call ? call : "sem_wait");
    case Fault::Kind::short_transfer: return "gets an injected short " + call;
    default:
      const std::int64_t seconds = kClockSteps[(note.values[1] - 1) % kClockSteps.size()].count();
      return fmt::format("reads the calendar clock after an injected step of {} s {}", std::abs(seconds),
                         seconds < 0 ? "back" : "forward");
  }
}

std::string where_it_diverges(const RunResult& traced) {
  const Note* const divergence = traced.first_note(Note::Kind::divergence);
  if (divergence == nullptr) return "";
  Naming names(traced);
  const std::string place = at(names.place_of(*divergence));
  return fmt::format(", where {} {}", names.thread(divergence->thread), place.empty() ? "ends" : "is" + place);
}

std::string why_uncontrolled(const RunResult& result) {
  const std::string_view reason = result.outcome.reason.data();
  if (reason == kNoTestReason) return std::string(reason);
  const Note* const culprit = result.last_note(Note::Kind::culprit);
  Naming names(result);
  if (culprit == nullptr)
    return fmt::format(
        "{} {}", names.thread(result.taken.turns.empty() ? ThreadNumber{} : result.taken.turns.back().thread), reason);
  const std::string place = at(names.place_of(*culprit));
  const bool is_about_a_call = reason == kUnsupportedCallReason || reason == kBlockedCallReason;
  return fmt::format("{}{} {}{}", names.thread(culprit->thread), place.empty() ? "" : ',' + place + ',', reason,
                     is_about_a_call && culprit->system_call ? ": " + system_call_name(*culprit->system_call) : "");
}

}  // namespace ringside::hunt
