#include <ringside/schedule.hpp>

#include <algorithm>
#include <utility>

namespace ringside {

ThreadSchedule::ThreadSchedule(ThreadId id, detail::RunList runs, std::vector<bool> follows_wait, Duration runnable,
                               std::optional<Wait> first_wait)
    : id_(id),
      runs_(std::move(runs)),
      follows_wait_(std::move(follows_wait)),
      first_wait_(first_wait),
      runnable_(runnable) {
  OffCpu lasting;
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    if (index % kStride == 0) subtotals_.push_back({run_total_.time, lasting});
    if (const Run run = runs_[index]; run.to) run_total_ += {elapsed(run.from, *run.to), 1};
    if (const std::optional<Wait> wait = wait_before(index)) {
      wait_totals_[wait->reason] += {elapsed(wait->from, wait->to), 1};
      if (wait->from != wait->to) lasting[wait->reason] += {elapsed(wait->from, wait->to), 1};
    }
  }
}

std::optional<Wait> ThreadSchedule::wait_before(std::size_t index) const {
  if (index == 0) return first_wait_;
  if (!follows_wait_[index]) return std::nullopt;
  const Run before = runs_[index - 1];
  return Wait{before.to.value_or(before.from), runs_[index].from, before.reason};
}

std::vector<Run> ThreadSchedule::runs() const {
  std::vector<Run> all(runs_.size());
  for (std::size_t index = 0; index < all.size(); ++index) all[index] = runs_[index];
  return all;
}

std::vector<Wait> ThreadSchedule::waits() const {
  std::vector<Wait> all;
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    if (const std::optional<Wait> wait = wait_before(index)) all.push_back(*wait);
  }
  return all;
}

template <typename One, typename Many>
void ThreadSchedule::cover(Time from, Time to, One one, Many many) const {
  if (to <= from) return;
  const std::size_t first = std::max<std::size_t>(runs_.first_after(from), 1) - 1;
  const std::size_t end = std::min(runs_.first_after(to) + 1, runs_.size());
  for (std::size_t index = first; index < end; ++index) {
    // The first two and last two runs may extend outside the interval, so they are visited singly.
    if (index % kStride == 0 && index >= first + 2 && index + kStride + 2 <= end) {
      many(subtotals_[index / kStride], subtotals_[(end - 2) / kStride]);
      index = (end - 2) / kStride * kStride;
    }
    one(index);
  }
}

void ThreadSchedule::add_off_cpu(Time from, Time to, OffCpu& totals) const {
  const auto one = [&](std::size_t index) {
    const Wait wait = wait_before(index).value_or(Wait{});
    const Duration inside = elapsed(std::max(from, wait.from), std::min(to, wait.to));
    if (inside != Duration{}) totals[wait.reason] += {inside, 1};
  };
  cover(from, to, one, [&](const Subtotal& before, const Subtotal& after) {
    for (const auto& [reason, part] : after.waits) {
      const TimeAndCount earlier = before.waits.contains(reason) ? before.waits.at(reason) : TimeAndCount{};
      if (part.count != earlier.count) totals[reason] += {part.time - earlier.time, part.count - earlier.count};
    }
  });
}

Duration ThreadSchedule::time_on_cpu(Time from, Time to) const {
  Duration total{};
  const auto one = [&](std::size_t index) {
    const Run run = runs_[index];
    total += elapsed(std::max(from, run.from), std::min(to, run.to.value_or(to)));
  };
  cover(from, to, one, [&](const Subtotal& before, const Subtotal& after) { total += after.ran - before.ran; });
  return total;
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
