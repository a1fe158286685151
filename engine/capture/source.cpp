#include <ringside/source.hpp>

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

}  // namespace detail

Category::Category(std::string_view name) { detail::switchboard().add_category(switch_, name); }
Category::~Category() { detail::switchboard().remove(switch_); }

Source::Source(std::string_view name) { detail::switchboard().add_source(switch_, name); }
Source::~Source() { detail::switchboard().remove(switch_); }

void set_thread_name(std::string_view name) noexcept {
  detail::this_thread_writers.set_label(detail::capture_hub, detail::intern(name));
}

}  // namespace ringside
