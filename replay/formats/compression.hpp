#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "log/log.hpp"
#include "log/text/line_reader.hpp"

namespace ringside::formats {

inline bool looks_like_gzip(std::string_view head) noexcept { return head.starts_with("\x1F\x8B\x08"); }

/// Gives `read` the rest of the input, inflated from gzip or zlib as it goes. A cut stream adds a finding.
log::Log read_inflated(log::LineReader& compressed, const std::function<log::Log(log::LineReader&)>& read);

/// Guards against decompression bombs. Throws InputError past the size limit, or earlier at an implausible ratio.
void check_inflation(std::uint64_t compressed_bytes, std::uint64_t inflated_bytes);

/// Both throw InputError for bad data, or for output larger than log::kMaxBlockBytes.
std::string inflate_block(std::string_view zlib_bytes);
std::string decompress_zstd_block(std::string_view zstd_bytes);

}  // namespace ringside::formats
