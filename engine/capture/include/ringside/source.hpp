// Sources and categories: the switches by which a capture chooses what to record.
#pragma once

#include <atomic>
#include <string_view>

#include <ringside/detail/thread_writers.hpp>
#include <ringside/name.hpp>

namespace ringside {

namespace detail {

/// The set of captures that want a group of trace points. While it is empty, a trace point costs only this load.
class Switch {
 public:
  // Acquire: pairs with set(), so that a thread which finds the switch off also sees that the capture has stopped.
  [[nodiscard]] CaptureMask captures() const noexcept { return captures_.load(std::memory_order_acquire); }
  // Release: pairs with captures().
  void set(CaptureMask captures) noexcept { captures_.store(captures, std::memory_order_release); }

 private:
  std::atomic<CaptureMask> captures_{0};
};

extern constinit CaptureHub capture_hub;
extern constinit thread_local ThreadWriters this_thread_writers;
extern constinit Switch default_scopes;
extern constinit Switch lock_events;
extern constinit Switch fiber_events;

[[gnu::always_inline]] inline void trace(const Switch& wanted, TracePoint point) noexcept {
  if (const CaptureMask captures = wanted.captures()) this_thread_writers.write(capture_hub, captures, point);
}

}  // namespace detail

/// A group of scopes that a capture can choose by name. Those with no category are in "default".
class Category {
 public:
  explicit Category(std::string_view name);
  Category(const Category&) = delete;
  Category& operator=(const Category&) = delete;
  ~Category();

  [[nodiscard]] bool enabled() const noexcept { return switch_.captures() != 0; }

 private:
  friend class Scope;
  detail::Switch switch_;
};

/// Events of your own, such as a script's calls, that a capture can choose by name.
class Source {
 public:
  /// Throws std::length_error past the limit of 32 sources, which counts "scopes" and "locks".
  explicit Source(std::string_view name);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  [[nodiscard]] bool enabled() const noexcept { return switch_.captures() != 0; }

  /// For a scope that begins and ends in different blocks of code. It must nest with the thread's other scopes.
  void begin(Name scope) const noexcept { trace(detail::EventKind::begin, detail::id_of(scope)); }
  void end() const noexcept { trace(detail::EventKind::end, {}); }
  /// A sleep on something that has no owner, such as an event or a channel.
  void await(Name condition) const noexcept { trace(detail::EventKind::await, detail::id_of(condition)); }
  void resume(Name condition) const noexcept { trace(detail::EventKind::resume, detail::id_of(condition)); }
  void notify(Name condition) const noexcept { trace(detail::EventKind::notify, detail::id_of(condition)); }

 private:
  void trace(detail::EventKind kind, detail::NameId name) const noexcept {
    detail::trace(switch_, detail::TracePoint::of(kind, name));
  }

  detail::Switch switch_;
};

/// Names the calling thread, in running captures and later ones.
void set_thread_name(std::string_view name) noexcept;

/// The calling thread starts or stops hosting a fiber. Scopes belong to threads, so end them before the fiber moves.
inline void attach_fiber(Name fiber) noexcept {
  detail::trace(detail::fiber_events, detail::TracePoint::of(detail::EventKind::attach, detail::id_of(fiber)));
}
inline void detach_fiber(Name fiber) noexcept {
  detail::trace(detail::fiber_events, detail::TracePoint::of(detail::EventKind::detach, detail::id_of(fiber)));
}

}  // namespace ringside
