#include <ringside/source.hpp>

#include <ringside/detail/process_life.hpp>
#include <ringside/detail/system_ids.hpp>

#include "recorder_link.hpp"
#include "switchboard.hpp"

namespace ringside {
namespace detail {
namespace {

std::uint32_t enrol_this_thread() noexcept {
  struct Retirement {
    ~Retirement() { this_thread_writers.retire(capture_hub); }
  };
  thread_local const Retirement retirement;
  return this_thread_id();
}

// A forked child has only the forking thread, so it must not inherit state that another thread was changing.
[[maybe_unused]] const bool is_safe_to_fork = around_forks(
    [] {
      static_cast<void>(machine_clock());
      switchboard().lock();
    },
    [] { switchboard().unlock(); },
    [] {
      capture_hub.forget_visits();
      this_thread_writers.set_thread(this_thread_id());
      switchboard().unlock();
    });

// Constructing the switchboard turns on the recorder's switches. A program with no Capture would never construct it.
[[maybe_unused]] const bool records_for_recorder = has_recorder() && (switchboard(), true);

}  // namespace

constinit CaptureHub capture_hub;
constinit thread_local ThreadWriters this_thread_writers(enrol_this_thread);
constinit Switch default_scopes;
constinit Switch lock_events;
constinit Switch fiber_events;

}  // namespace detail

Category::Category(std::string_view name) { detail::switchboard().add_category(switch_, name); }
Category::~Category() { detail::switchboard().remove(switch_); }

Source::Source(std::string_view name) { detail::switchboard().add_source(switch_, name); }
Source::~Source() { detail::switchboard().remove(switch_); }

void set_thread_name(std::string_view name) noexcept {
  const detail::NameId label = detail::intern(name);
  if (detail::has_recorder()) detail::tell_recorder(detail::TracePoint::of(detail::EventKind::label, label));
  detail::this_thread_writers.set_label(detail::capture_hub, label);
}

}  // namespace ringside
