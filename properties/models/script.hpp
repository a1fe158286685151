// A test case as plain data, and its spelling as a text log.
//
// The models in this folder turn a script into `expect` lines. They are slow and obvious, and include nothing of the
// engine or the replay. A failing case is therefore already a fixture: the script, and what the models make of it.
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <vector>

namespace ringside::models {

// clang-format off
enum class Verb : std::uint8_t {
  wait, wait_shared, obtain, obtain_shared, release, release_shared, cancel, mark,
  switch_to, lost, begin, end, attach, detach,
  reserve, claim, publish, abandon, visit, reset,
};
// clang-format on

constexpr bool is_wait(Verb verb) { return verb == Verb::wait || verb == Verb::wait_shared; }
constexpr bool is_wait_or_obtain(Verb verb) {
  return is_wait(verb) || verb == Verb::obtain || verb == Verb::obtain_shared;
}
constexpr bool is_lock_verb(Verb verb) {
  return is_wait_or_obtain(verb) || verb == Verb::release || verb == Verb::release_shared || verb == Verb::cancel ||
         verb == Verb::mark;
}
constexpr bool is_ring_verb(Verb verb) {
  return verb == Verb::reserve || verb == Verb::claim || verb == Verb::publish || verb == Verb::abandon ||
         verb == Verb::visit || verb == Verb::reset;
}
/// For a wait, an obtain or a release.
constexpr Verb shared_form_of(Verb verb) {
  if (verb == Verb::wait) return Verb::wait_shared;
  return verb == Verb::obtain ? Verb::obtain_shared : Verb::release_shared;
}

/// Threads go by their numbers, 0 being the idle one. Locks are l0, l1..., scopes and samples s0..., fibers f0...
struct Step {
  std::int64_t time = 0;
  int thread = 0;
  Verb verb{};
  int subject = 0;  ///< The lock, new thread, scope, fiber or sample.
  std::optional<int> site;
  int cpu = 0;
  std::string reason;
  friend bool operator==(const Step&, const Step&) = default;
};

struct RingShape {
  std::uint64_t capacity = 0;
  std::uint64_t start = 0;
};

struct TickCase {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t frequency = 0;
};

struct Script {
  std::set<int> late_release_locks;
  std::optional<RingShape> ring;
  std::vector<Step> steps;
  std::vector<TickCase> ticks;
  std::vector<double> pauses;
};

/// A step with its place in the script.
struct PlacedStep : Step {
  std::size_t place = 0;
};

struct Finding {
  std::size_t place = 0;
  std::string kind;
};

std::ostream& operator<<(std::ostream& output, const Step& step);
std::ostream& operator<<(std::ostream& output, const Script& script);
std::string text_of(const Script& script);

/// Items separated by commas, or `none`.
std::string listed(const std::vector<std::string>& items);

}  // namespace ringside::models
