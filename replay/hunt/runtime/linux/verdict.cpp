#include "hunt/runtime/linux/verdict.hpp"

#include "hunt/runtime/linux/baton.hpp"
#include "hunt/runtime/linux/debugger.hpp"
#include "hunt/runtime/linux/notes.hpp"
#include "hunt/runtime/linux/outside.hpp"
#include "hunt/runtime/linux/survey.hpp"
#include "hunt/runtime/linux/text.hpp"

namespace ringside::hunt {

void set_reason(std::string_view reason) noexcept { put_text(reason, scheduler->outcome.reason); }

void end_run(Verdict verdict) noexcept {
  interpose::change_signal_mask(SIG_SETMASK, interpose::kAllSignals);
  set_inside(*current, true);
  end_survey();
  if (const OutsideWait wait = verdict == Verdict::deadlock ? find_outside_wait() : OutsideWait{};
      wait.task != nullptr) {
    ask(*wait.task, Command::describe);
    scheduler->region.findings.notes.all().back().kind = Note::Kind::culprit;
    set_reason(wait.reason);
    verdict = Verdict::uncontrolled;
  }
  if (verdict == Verdict::deadlock || verdict == Verdict::hang)
    for_each_task([](Task& task) { ask(task, Command::describe); });
  scheduler->outcome.verdict = verdict;
  blame_own_program();
  stop_in_debugger();
  baton->is_run_over = true;
  alert_server();
  for (;;) system_call(SYS_pause);
}

void give_up(std::string_view reason) noexcept {
  set_inside(*current, true);
  take_note_of(*current, Note::Kind::culprit);
  set_reason(reason);
  end_run(Verdict::uncontrolled);
}

}  // namespace ringside::hunt
