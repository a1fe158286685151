#include <cstddef>
#include <cstdint>

#include "fuzz/targets.hpp"
#include "support/environment.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const std::string reader = ringside::support::setting("RINGSIDE_READER", "text");
  ringside::fuzz::feed(reader, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
