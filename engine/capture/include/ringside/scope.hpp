#pragma once

#include <ringside/source.hpp>

namespace ringside {

/// Records the time from here to the end of the block. The macros make one for a constant name.
class [[nodiscard]] Scope {
 public:
  explicit Scope(Name name) noexcept { open(detail::default_scopes, name); }
  Scope(const Category& category, Name name) noexcept { open(category.switch_, name); }
  /// These two are for the macros only.
  [[gnu::always_inline]] explicit Scope(detail::LazyName& name) noexcept { open(detail::default_scopes, name); }
  [[gnu::always_inline]] Scope(const Category& category, detail::LazyName& name) noexcept {
    open(category.switch_, name);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  [[gnu::always_inline]] ~Scope() { detail::this_thread_writers.write_end(detail::capture_hub, opened_); }

 private:
  template <typename Named>
  [[gnu::always_inline]] void open(const detail::Switch& wanted, Named& name) noexcept {
    if (const detail::CaptureMask captures = wanted.captures()) {
      opened_ = detail::this_thread_writers.write(
          detail::capture_hub, captures, detail::TracePoint::of(detail::EventKind::begin, detail::id_of(name)));
    }
  }

  detail::ThreadWriters::Opened opened_;
};

}  // namespace ringside
