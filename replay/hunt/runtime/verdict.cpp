#include "hunt/runtime/verdict.hpp"

#include "hunt/runtime/debugger.hpp"
#include "hunt/runtime/notes.hpp"
#include "hunt/runtime/parking.hpp"

namespace ringside::hunt {
namespace {

bool waits_for_input(const Thread& thread) noexcept {
  return is_blocked(thread) && (thread.operation == Operation::receive || thread.operation == Operation::poll);
}

[[noreturn]] void give_up_on(Thread& thread, std::string_view reason) noexcept {
  ask(thread, Command::describe);
  region->findings.notes.all().back().kind = Note::Kind::culprit;
  set_reason(reason);
  end_run(Verdict::uncontrolled);
}

void give_up_if_the_outside_could_help() noexcept {
  const Run& state = run();
  Thread* const reader = find_thread(waits_for_input);
  if (reader != nullptr && state.watches_outside)
    give_up_on(*reader, "waits for input from outside; give the hunt a file as standard input, or /dev/null");
  if (reader != nullptr && (outcome().has_outside_peer || (state.listens && !state.connects_inside)))
    give_up_on(*reader, "waits for a peer outside the hunt; start both sides from one script, and hunt that");
  Thread& first = run().threads[run().live.items[0]];
  if (raw(first.number) == 0 && first.operation == Operation::wait_signal &&
      run().processes[first.process].threads == state.live.size)
    give_up_on(first, "waits for a signal from outside; send it from a script, and hunt that");
}

}  // namespace

void set_reason(std::string_view reason) noexcept {
  std::array<char, 512>& text = outcome().reason;
  *std::copy_n(reason.begin(), std::min(reason.size(), text.size() - 1), text.begin()) = '\0';
}

void end_run(Verdict verdict) noexcept {
  change_signal_mask(SIG_SETMASK, ~SignalBits{0});
  outcome().verdict = verdict;
  blame_own_program();
  stop_in_debugger();
  run().is_over = true;
  system_call(SYS_kill, region->server, kVerdictSignal);
  for (;;) system_call(SYS_pause);
}

void end_with_stuck_threads(Verdict verdict) noexcept {
  if (verdict == Verdict::deadlock) give_up_if_the_outside_could_help();
  if (region->orders.tracing.is_on) for_each_thread([](Thread& thread) { ask(thread, Command::describe); });
  end_run(verdict);
}

void give_up(std::string_view reason) noexcept {
  take_note(Note::Kind::culprit);
  set_reason(reason);
  end_run(Verdict::uncontrolled);
}

}  // namespace ringside::hunt
