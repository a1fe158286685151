#include <ringside/schedule.hpp>

#include <algorithm>
#include <utility>

namespace ringside {

void ThreadSchedule::Intervals::append(Time from, Time to) {
  ++count_with_empty_;
  if (from == to) return;
  entries_.push_back({from, to, total_});
  total_ += elapsed(from, to);
}

TimeAndCount ThreadSchedule::Intervals::total() const noexcept { return {total_, count_with_empty_}; }

TimeAndCount ThreadSchedule::Intervals::inside(Time from, Time to) const noexcept {
  if (to <= from) return {};
  const std::span<const Entry> met(std::ranges::upper_bound(entries_, from, {}, &Entry::to),
                                   std::ranges::lower_bound(entries_, to, {}, &Entry::from));
  if (met.empty()) return {};
  const Duration whole = met.back().total_before - met.front().total_before + elapsed(met.back().from, met.back().to);
  return {whole - elapsed(met.front().from, from) - elapsed(to, met.back().to), met.size()};
}

ThreadSchedule::ThreadSchedule(ThreadId id, std::vector<Run> runs, std::vector<Wait> waits)
    : id_(id), runs_(std::move(runs)), waits_(std::move(waits)) {
  for (const Run& run : runs_) {
    if (run.to) running_.append(run.from, *run.to);
  }
  for (const Wait& wait : waits_) waiting_[wait.reason].append(wait.from, wait.to);
}

OffCpu ThreadSchedule::wait_totals() const {
  OffCpu totals;
  for (const auto& [reason, intervals] : waiting_) totals[reason] = intervals.total();
  return totals;
}

void ThreadSchedule::add_off_cpu(Time from, Time to, OffCpu& totals) const {
  for (const auto& [reason, intervals] : waiting_) {
    const TimeAndCount part = intervals.inside(from, to);
    if (part.count != 0) totals[reason] += part;
  }
}

Duration ThreadSchedule::time_on_cpu(Time from, Time to) const noexcept {
  const Duration closed = running_.inside(from, to).time;
  if (runs_.empty() || runs_.back().to) return closed;
  return closed + elapsed(std::max(from, runs_.back().from), to);
}

const ThreadSchedule* Schedule::find(ThreadId thread) const noexcept {
  const auto place = places_.find(thread);
  return place == places_.end() ? nullptr : &threads_[place->second];
}

TimeAndCount Schedule::run_total() const noexcept {
  TimeAndCount total;
  for (const ThreadSchedule& thread : threads_) total += thread.run_total();
  return total;
}

}  // namespace ringside
