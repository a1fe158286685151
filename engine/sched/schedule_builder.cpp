#include <ringside/schedule_builder.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace ringside {

void ScheduleBuilder::add_switch(const ContextSwitch& change, EventIndex event) {
  ++schedule_.switch_count_;
  Cpu& cpu = cpus_[change.cpu];
  if (!cpu.last) ++schedule_.cpu_count_;
  if (note_and_test_repeat(cpu, change)) return;

  const bool continues = cpu.occupant_known && cpu.last->new_thread == change.old_thread;
  if (PendingRun* const pending = occupant_run(cpu); pending != nullptr && continues) {
    pending->run = {pending->run.from, change.time, change.cpu, change.reason, change.new_thread};
  } else if (pending != nullptr) {
    pending->lost = true;
  }
  if (!continues) {
    if (cpu.occupant_known) {
      schedule_.losses_.push_back({LostSwitch::Cause::wrong_old_thread, event, cpu.last_event});
      cpu.broken_links.push_back({cpu.last->time, change.time});
      wake_ups_.erase(change.new_thread);
    }
    if (change.old_thread != kIdleThread) record_of(change.old_thread).unexplained_exits.push_back(change.time);
  }

  cpu.last = change;
  cpu.last_event = event;
  cpu.occupant_known = true;
  wake_ups_.erase(change.old_thread);
  if (change.new_thread != kIdleThread) enter(change, event, cpu);
}

void ScheduleBuilder::enter(const ContextSwitch& change, EventIndex event, Cpu& cpu) {
  ThreadRecord& record = record_of(change.new_thread);
  if (const auto wake_up = wake_ups_.extract(change.new_thread))
    record.runnable += elapsed(wake_up.mapped(), change.time);
  if (const auto wait = open_waits_.extract(change.new_thread))
    record.first_wait = {wait.mapped().from, change.time, wait.mapped().reason};
  std::vector<PendingRun>& pending_runs = record.pending_runs;
  if (pending_runs.size() >= record.settle_at) settle_finished_runs(record);
  cpu.occupant_run = record.settled + pending_runs.size();
  pending_runs.push_back({.run = {.from = change.time, .to = std::nullopt, .cpu = change.cpu}, .event = event});
}

void ScheduleBuilder::add_lost_marker(Time time, CpuId cpu_id, EventIndex event) {
  Cpu& cpu = cpus_[cpu_id];
  if (PendingRun* const pending = occupant_run(cpu)) pending->lost = true;
  cpu.occupant_known = false;
  wake_ups_ = {};
  gaps_.push_back({cpu.last ? cpu.last->time : Time{std::numeric_limits<std::int64_t>::min()}, time});
  schedule_.losses_.push_back({LostSwitch::Cause::marker, event, event});
}

Schedule ScheduleBuilder::finish() && {
  order_gaps();
  schedule_.threads_.reserve(records_.size());
  for (ThreadRecord& record : records_) {
    settle(record, record.pending_runs.size());
    std::vector<bool> follows_wait = std::move(record.follows_run);
    for (std::size_t index = 1; index < record.runs.size(); ++index) {
      if (follows_wait[index] && lost_between(record, record.runs[index - 1], record.runs[index]))
        follows_wait[index] = false;
    }
    if (record.first_wait && !leads_to_first_run(record, *record.first_wait)) record.first_wait.reset();
    schedule_.threads_.emplace_back(record.id, std::move(record.runs), std::move(follows_wait), record.runnable,
                                    record.first_wait);
  }
  std::ranges::stable_sort(schedule_.losses_, {}, &LostSwitch::event);
  return std::move(schedule_);
}

ScheduleBuilder::ThreadRecord& ScheduleBuilder::record_of(ThreadId thread) {
  const auto [place, is_new] = schedule_.places_.try_emplace(thread, records_.size());
  if (is_new) records_.push_back({.id = thread, .runs = detail::RunList(overflow_)});
  return records_[place->second];
}

// Returns whether the switch is a duplicate. A coarse clock can give A->B, B->A, A->B one timestamp, so a switch that
// continues the chain is a duplicate only if it equals the previous switch.
bool ScheduleBuilder::note_and_test_repeat(Cpu& cpu, const ContextSwitch& change) {
  if (!cpu.last || cpu.last->time != change.time) {
    cpu.earlier_at_same_time.clear();
    return false;
  }
  if (change == *cpu.last) return true;
  cpu.earlier_at_same_time.emplace(cpu.last->old_thread, cpu.last->new_thread, cpu.last->reason);
  return change.old_thread != cpu.last->new_thread &&
         cpu.earlier_at_same_time.contains({change.old_thread, change.new_thread, change.reason});
}

ScheduleBuilder::PendingRun* ScheduleBuilder::occupant_run(const Cpu& cpu) {
  if (!cpu.occupant_known || cpu.last->new_thread == kIdleThread) return nullptr;
  ThreadRecord& record = record_of(cpu.last->new_thread);
  return &record.pending_runs[cpu.occupant_run - record.settled];
}

// Gaps arrive sorted by their ends. Moving each start back to the earliest later start sorts the starts too.
void ScheduleBuilder::order_gaps() {
  for (std::size_t index = gaps_.size(); index > 1; --index) {
    gaps_[index - 2].from = std::min(gaps_[index - 2].from, gaps_[index - 1].from);
  }
}

bool ScheduleBuilder::lost_between(const ThreadRecord& record, const Run& before, const Run& after) const {
  const Time from = *before.to;
  const Time to = after.from;
  const auto exit = std::ranges::lower_bound(record.unexplained_exits, from);
  if (exit != record.unexplained_exits.end() && *exit <= to) return true;
  const auto meets = [&](const std::vector<Gap>& gaps) {
    const auto gap = std::ranges::upper_bound(gaps, from, {}, &Gap::to);
    return gap != gaps.end() && gap->from < to;
  };
  return meets(gaps_) || meets(cpus_.at(before.cpu).broken_links) || meets(cpus_.at(after.cpu).broken_links);
}

bool ScheduleBuilder::leads_to_first_run(const ThreadRecord& record, const Wait& wait) const {
  if (record.runs.size() == 0) return false;
  const Run first = record.runs[0];
  return first.from == wait.to && !lost_between(record, {wait.from, wait.from, first.cpu}, first);
}

// A pending run can be settled once it has ended or been lost, and a run with a later start has begun.
void ScheduleBuilder::settle_finished_runs(ThreadRecord& record) {
  const std::vector<PendingRun>& pending_runs = record.pending_runs;
  std::size_t count = 0;
  for (std::size_t index = 0;
       index + 1 < pending_runs.size() && (pending_runs[index].lost || pending_runs[index].run.to); ++index) {
    if (pending_runs[index + 1].run.from > pending_runs[index].run.from) count = index + 1;
  }
  settle(record, count);
  record.settle_at = 2 * pending_runs.size() + 64;
}

void ScheduleBuilder::settle(ThreadRecord& record, std::size_t count) {
  std::vector<PendingRun>& pending_runs = record.pending_runs;
  // Among runs that start together, the empty ones go first, so that they do not seem to overlap the others.
  std::ranges::stable_sort(std::span(pending_runs).first(count), {}, [](const PendingRun& pending) {
    return std::pair(pending.run.from, pending.run.to != pending.run.from);
  });
  for (std::size_t index = 0; index < count; ++index) {
    PendingRun& pending = pending_runs[index];
    if (!pending.lost && index + 1 < pending_runs.size() &&
        (!pending.run.to || *pending.run.to > pending_runs[index + 1].run.from)) {
      pending.lost = true;
      schedule_.losses_.push_back({LostSwitch::Cause::overlapping_runs, pending_runs[index + 1].event, pending.event});
    }
    if (!pending.lost) {
      record.runs.push_back(pending.run);
      record.follows_run.push_back(record.was_last_kept);
    }
    record.was_last_kept = !pending.lost;
  }
  pending_runs.erase(pending_runs.begin(), pending_runs.begin() + static_cast<std::ptrdiff_t>(count));
  record.settled += count;
}

}  // namespace ringside
