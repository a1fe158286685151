#pragma once

#include <concepts>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include <ringside/types.hpp>

namespace ringside::support {

/// Replaces each byte that is not valid UTF-8 with U+FFFD.
std::string as_valid_utf8(std::string_view text);

/// Streams JSON, since a document tree of a detailed replay would be many times the size of the replay.
class JsonWriter {
 public:
  explicit JsonWriter(std::ostream& output) : output_(output) {}

  template <typename Body>
  void object(Body body) {
    nest('{', '}', body);
  }

  template <typename Body>
  void list(Body body) {
    nest('[', ']', body);
  }

  /// Writes an array, calling `write(item)` for each item. An empty name writes no key.
  template <typename Range, typename Write>
  void array(std::string_view name, const Range& items, Write write) {
    if (!name.empty()) key(name);
    list([&] {
      for (const auto& item : items) write(item);
    });
  }

  /// An array with one object for each item, whose members `write(item)` adds.
  template <typename Range, typename Write>
  void objects(std::string_view name, const Range& items, Write write) {
    array(name, items, [&](const auto& item) { object([&] { write(item); }); });
  }

  template <typename Value>
  void member(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  JsonWriter& key(std::string_view name);
  void value(std::string_view text);

  template <typename Number>
    requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
  void value(Number number) {
    if constexpr (std::is_enum_v<Number>) {
      value(raw(number));
    } else if constexpr (std::same_as<Number, bool>) {
      token(number ? "true" : "false");
    } else {
      token(std::to_string(number));
    }
  }

  template <typename Value>
  void value(const std::optional<Value>& content) {
    if (!content) return token("null");
    value(*content);
  }

  /// A value that is JSON already.
  void token(std::string_view text);

 private:
  template <typename Body>
  void nest(char opening, char closing, Body body) {
    token({&opening, 1});
    needs_comma_ = false;
    body();
    output_.put(closing);
    needs_comma_ = true;
  }

  std::ostream& output_;
  bool needs_comma_ = false;
};

}  // namespace ringside::support
