#include <ringside/fiber_tracker.hpp>

namespace ringside {
namespace {

bool is_attached(const Fiber& fiber) noexcept { return fiber.last && !fiber.last->to; }

void close_interval(Fiber& fiber, Time time, const Schedule& schedule) {
  FiberInterval& interval = *fiber.last;
  interval.to = time;
  const Duration length = elapsed(interval.from, time);
  const ThreadSchedule* const host = schedule.find(interval.host);
  fiber.attached += length;
  fiber.running += host == nullptr ? length : host->time_on_cpu(interval.from, time);
}

}  // namespace

bool FiberTracker::attach(Time time, ThreadId host, FiberId fiber, const Schedule& schedule) {
  Fiber& attached = fiber_of(fiber);
  const bool was_attached = is_attached(attached);
  if (was_attached) close_interval(attached, time, schedule);
  attached.last = {time, std::nullopt, host};
  ++attached.attaches;
  return !was_attached;
}

bool FiberTracker::detach(Time time, ThreadId host, FiberId fiber, const Schedule& schedule) {
  Fiber& detached = fiber_of(fiber);
  if (!is_attached(detached) || detached.last->host != host) return false;
  close_interval(detached, time, schedule);
  return true;
}

Fiber& FiberTracker::fiber_of(FiberId id) {
  const auto [place, is_new] = places_.try_emplace(id, fibers_.size());
  if (is_new) fibers_.emplace_back().id = id;
  return fibers_[place->second];
}

}  // namespace ringside
