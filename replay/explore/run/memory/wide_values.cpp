#include "explore/run/memory/wide_values.hpp"

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>

namespace ringside::explorer {
namespace {

std::map<Value, std::string>& wide_values() {
  static std::map<Value, std::string>& values = *new std::map<Value, std::string>;
  return values;
}

Value intern(std::string_view bytes) {
  Value hash = std::hash<std::string_view>()(bytes);
  while (wide_values().try_emplace(hash, bytes).first->second != bytes) hash += Value{1} << 64;
  return hash;
}

template <typename Word>
Word word_from(const void* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

}  // namespace

Value value_from(const void* bytes, std::size_t size) {
  if (size == 0) return 0;
  if (size == sizeof(std::uint32_t)) return word_from<std::uint32_t>(bytes);
  if (size == sizeof(std::uint64_t)) return word_from<std::uint64_t>(bytes);
  if (size > sizeof(Value)) return intern({static_cast<const char*>(bytes), size});
  Value value = 0;
  std::memcpy(&value, bytes, size);
  return value;
}

void copy_value(Value value, std::size_t size, void* bytes) {
  if (size == sizeof(std::uint32_t)) {
    std::memcpy(bytes, &value, sizeof(std::uint32_t));
  } else if (size == sizeof(std::uint64_t)) {
    std::memcpy(bytes, &value, sizeof(std::uint64_t));
  } else {
    std::memcpy(bytes, size > sizeof(Value) ? static_cast<const void*>(wide_values().at(value).data()) : &value, size);
  }
}

void forget_wide_values() { wide_values().clear(); }

}  // namespace ringside::explorer
