#include "formats/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <istream>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace ringside::formats {
namespace {

constexpr std::size_t kStepBytes = 64 << 10;

class Inflater : public std::streambuf {
 public:
  /// `next_input` returns an empty view only at the end.
  explicit Inflater(std::function<std::string_view()> next_input) : next_input_(std::move(next_input)) {
    constexpr int kGzipOrZlib = MAX_WBITS + 32;
    if (inflateInit2(&stream_, kGzipOrZlib) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() override { inflateEnd(&stream_); }

  [[nodiscard]] bool was_cut() const noexcept { return was_cut_; }

  /// Returns an empty view only at the end.
  std::string_view next() {
    for (;;) {
      if (stream_.avail_in == 0) {
        const std::string_view input = next_input_();
        stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
        stream_.avail_in = static_cast<uInt>(input.size());
        consumed_ += input.size();
      }
      // gzip files may be joined end to end.
      if (has_ended_ && (stream_.avail_in == 0 || *stream_.next_in != 0x1F)) return {};
      if (has_ended_) inflateReset(&stream_);
      stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_out = kStepBytes;
      const int result = inflate(&stream_, Z_NO_FLUSH);
      has_ended_ = result == Z_STREAM_END;
      was_cut_ = result == Z_BUF_ERROR;
      if (result != Z_OK && !has_ended_ && !was_cut_) {
        throw log::InputError(
            0, fmt::format("the compressed data is damaged, by byte {} of it: {}", consumed_ - stream_.avail_in,
                           stream_.msg != nullptr ? stream_.msg : zError(result)));
      }
      const std::size_t count = kStepBytes - stream_.avail_out;
      check_inflation(consumed_, produced_ += count);
      if (count != 0 || was_cut_) return {buffer_.data(), count};
    }
  }

 private:
  int_type underflow() override {
    const std::size_t count = next().size();
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_[0]);
  }

  std::function<std::string_view()> next_input_;
  z_stream stream_{};
  std::vector<char> buffer_ = std::vector<char>(kStepBytes);
  std::uint64_t consumed_ = 0;
  std::uint64_t produced_ = 0;
  bool has_ended_ = false;
  bool was_cut_ = false;
};

void append_within_limit(std::string& block, std::string_view more) {
  if (block.size() + more.size() > log::kMaxBlockBytes)
    throw log::InputError(0, "a packet inflates to more than the limit of 256 MiB");
  block += more;
}

}  // namespace

void check_inflation(std::uint64_t compressed_bytes, std::uint64_t inflated_bytes) {
  constexpr std::uint64_t kMostRatio = 200;
  if (inflated_bytes > log::kMaxBinaryBytes) throw log::PastLimit(0, log::kMaxBinaryBytes >> 30, "GiB once inflated");
  if (inflated_bytes > log::kMaxBlockBytes && inflated_bytes / kMostRatio > compressed_bytes) {
    throw log::InputError(0, fmt::format("it inflates to more than the limit of {} times its size; if it is a real "
                                         "trace, decompress it first",
                                         kMostRatio));
  }
}

log::Log read_inflated(log::LineReader& compressed, const std::function<log::Log(log::LineReader&)>& read) {
  Inflater inflater([&] { return compressed.next_bytes(kStepBytes); });
  std::istream stream(&inflater);
  stream.exceptions(std::ios::badbit);
  const auto cut_message = [&] {
    return fmt::format("the compressed data is cut short: the file ends at byte {}", compressed.offset());
  };
  try {
    log::LineReader lines(stream);
    log::Log log = read(lines);
    if (inflater.was_cut()) log.add_read_finding(log::FindingKind::truncated, cut_message());
    return log;
  } catch (const log::InputError& error) {
    if (inflater.was_cut()) throw log::InputError(error.line(), fmt::format("{} ({})", cut_message(), error.what()));
    throw;
  }
}

std::string inflate_block(std::string_view zlib_bytes) {
  Inflater inflater([&] { return std::exchange(zlib_bytes, {}); });
  std::string block;
  for (std::string_view more; !(more = inflater.next()).empty();) append_within_limit(block, more);
  if (inflater.was_cut()) throw log::InputError(0, "a compressed packet is cut short");
  return block;
}

std::string decompress_zstd_block(std::string_view zstd_bytes) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::vector<char> buffer(kStepBytes);
  std::string block;
  ZSTD_inBuffer input{zstd_bytes.data(), zstd_bytes.size(), 0};
  for (std::size_t left = 1; left != 0 || input.pos != input.size;) {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    left = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(left) != 0)
      throw log::InputError(0, fmt::format("a compressed packet is damaged: {}", ZSTD_getErrorName(left)));
    if (left != 0 && output.pos == 0 && input.pos == input.size)
      throw log::InputError(0, "a compressed packet is cut short");
    append_within_limit(block, {buffer.data(), output.pos});
  }
  return block;
}

}  // namespace ringside::formats
