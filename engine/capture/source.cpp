#include <ringside/source.hpp>

#include <ringside/detail/lock_tracer.hpp>

#include "switchboard.hpp"
#include "system.hpp"

namespace ringside {
namespace detail {
namespace {

std::uint32_t enrol_this_thread() noexcept {
  struct Retirement {
    ~Retirement() { this_thread_writers.retire(capture_hub); }
  };
  thread_local const Retirement retirement;
  [[maybe_unused]] static const bool once =
      in_forked_children([] { this_thread_writers.set_thread(this_thread_id()); });
  return this_thread_id();
}

}  // namespace

constinit CaptureHub capture_hub;
constinit thread_local ThreadWriters this_thread_writers(enrol_this_thread);
constinit Switch default_scopes;
constinit Switch lock_events;
constinit Switch fiber_events;

std::uint64_t LockTracer::identify(std::string_view name) noexcept {
  static constinit std::atomic<std::uint32_t> count{0};
  const TracePoint point =
      TracePoint::of_lock(count.fetch_add(1, std::memory_order_relaxed) + 1, intern(name), traits_);
  std::uint64_t identity = 0;
  // Release and acquire: pair with point(), on another thread that needs the text of the name.
  identity_.compare_exchange_strong(identity, std::uint64_t{point.lock} << 32 | point.what, std::memory_order_acq_rel);
  return identity != 0 ? identity : identity_.load(std::memory_order_relaxed);
}

}  // namespace detail

Category::Category(std::string_view name) { detail::switchboard().add_category(switch_, name); }
Category::~Category() { detail::switchboard().remove(switch_); }

Source::Source(std::string_view name) { detail::switchboard().add_source(switch_, name); }
Source::~Source() { detail::switchboard().remove(switch_); }

void set_thread_name(std::string_view name) noexcept {
  detail::this_thread_writers.set_label(detail::capture_hub, detail::intern(name));
}

}  // namespace ringside
