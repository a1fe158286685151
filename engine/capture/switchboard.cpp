#include "switchboard.hpp"

#include <algorithm>
#include <stdexcept>

#include <ringside/detail/immortal.hpp>

#include "recorder_link.hpp"

namespace ringside::detail {
namespace {

constexpr std::ptrdiff_t kMaxSources = 32;

bool is_chosen(const std::vector<std::string>& choices, const std::string& name) noexcept {
  return choices.empty() || std::ranges::find(choices, name) != choices.end();
}

}  // namespace

Switchboard::Switchboard()
    : entries_{{&default_scopes, {"scopes", "default"}}, {&fiber_events, {"scopes"}}, {&lock_events, {"locks"}}} {
  for (const auto& [wanted, entry] : entries_) update(*wanted, entry);
}

void Switchboard::add_source(Switch& wanted, std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count_if(entries_, [](const auto& entry) { return !entry.second.category; }) == kMaxSources) {
    throw std::length_error("ringside: a process has at most 32 sources; use categories to divide scopes");
  }
  update(wanted, entries_[&wanted] = {std::string(name)});
}

void Switchboard::add_category(Switch& wanted, std::string_view name) {
  const std::lock_guard lock(mutex_);
  update(wanted, entries_[&wanted] = {"scopes", std::string(name)});
}

void Switchboard::remove(Switch& wanted) noexcept {
  const std::lock_guard lock(mutex_);
  entries_.erase(&wanted);
  wanted.set(0);
}

std::size_t Switchboard::start(CaptureBuffers& buffers, const CaptureOptions& options) {
  const std::lock_guard lock(mutex_);
  const std::size_t slot = static_cast<std::size_t>(std::ranges::find(running_, nullptr) - running_.begin());
  if (slot == kMaxCaptures) throw std::length_error("ringside: at most 8 captures run at once; stop one first");
  running_[slot] = &options;
  // Set the switches before opening the gate. A thread that read this slot's bit for its previous capture can join as
  // soon as the gate opens. It could otherwise record an obtain, then find the switch off and skip the release.
  for (const auto& [wanted, entry] : entries_) update(*wanted, entry);
  capture_hub.open(slot, buffers);
  return slot;
}

void Switchboard::stop(std::size_t slot) noexcept {
  const std::lock_guard lock(mutex_);
  running_[slot] = nullptr;
  // Clear the switches after closing the gate. A thread could otherwise skip a release and still record its exit, and
  // so seem to have exited holding the lock.
  capture_hub.close(slot);
  for (const auto& [wanted, entry] : entries_) update(*wanted, entry);
}

void Switchboard::update(Switch& wanted, const Entry& entry) const noexcept {
  // The recorder intercepts locks itself, so it is not sent lock events.
  CaptureMask captures = has_recorder() && &wanted != &lock_events ? kRecorder : 0;
  for (std::size_t slot = 0; slot < kMaxCaptures; ++slot) {
    const CaptureOptions* const options = running_[slot];
    if (options != nullptr && is_chosen(options->sources, entry.source) &&
        (!entry.category || is_chosen(options->categories, *entry.category))) {
      captures |= CaptureMask{1} << slot;
    }
  }
  wanted.set(captures);
}

Switchboard& switchboard() { return immortal<Switchboard>(); }

}  // namespace ringside::detail
