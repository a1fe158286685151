#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "log/input_error.hpp"

namespace ringside::check {

/// A broken invariant, which is a fault in the engine, or an expectation that was not met.
struct Failure {
  enum class Kind : std::uint8_t { invariant, expectation };
  Kind kind{};
  log::LineNumber line = 0;
  std::string message;
};

constexpr std::string_view name_of(Failure::Kind kind) noexcept {
  return kind == Failure::Kind::invariant ? "invariant" : "expectation";
}

}  // namespace ringside::check
