#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace ringside {

class Name;

namespace detail {
enum class NameId : std::uint16_t { overflow, last = UINT16_MAX };

/// Copies the text into a fixed table that all sources and captures share. It never blocks or allocates.
NameId intern(std::string_view text, std::string_view source = {}) noexcept;
std::string_view text_of(NameId name) noexcept;
/// The file and line of a name that came from a macro. Empty for any other name.
std::string_view source_of(NameId name) noexcept;

/// A trace point's constant name, interned when it is first recorded.
class LazyName {
 public:
  explicit consteval LazyName(const char* text, const char* source = "") noexcept : text_(text), source_(source) {}

  [[nodiscard]] NameId id() noexcept {
    // Acquire: pairs with the store below, so that whoever uses the number sees the text that is in the table.
    NameId name = id_.load(std::memory_order_acquire);
    if (name == NameId::overflow) [[unlikely]] {
      // Release: pairs with the load above.
      id_.store(name = intern(text_, source_), std::memory_order_release);
    }
    return name;
  }

 private:
  const char* text_;
  const char* source_;
  std::atomic<NameId> id_{};
};

inline NameId id_of(LazyName& name) noexcept { return name.id(); }
inline NameId id_of(Name name) noexcept;
}  // namespace detail

/// A name that is only known at run time. Making one costs a hash of the text, which is copied; using it costs nothing.
/// A process has room for 65,535 different names and 4 MiB of text. Any further name reads "(too many names)".
class Name {
 public:
  explicit Name(std::string_view text) noexcept : id_(detail::intern(text)) {}

 private:
  friend detail::NameId detail::id_of(Name name) noexcept;
  detail::NameId id_;
};

inline detail::NameId detail::id_of(Name name) noexcept { return name.id_; }

}  // namespace ringside
