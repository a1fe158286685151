#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include <ringside/detail/binary_format.hpp>

namespace ringside::detail {

/// Writes the binary log, a chunk at a time. Failures are left in the stream's state.
class BinaryWriter {
 public:
  enum class Order : std::uint8_t {
    stamped,  ///< Raw ticks in several streams, which the reader merges and converts.
    ordered,  ///< Nanoseconds in one stream, to be read as written.
  };

  BinaryWriter(std::ostream& output, Order order);

  /// A later name for the same number replaces the earlier one.
  void name(NameKind kind, std::uint32_t number, std::string_view text, std::uint8_t traits = 0);
  void set_clock(Ticks origin, Frequency frequency);
  /// `number` is the stream's, counted densely from 0.
  void add(std::uint32_t number, const StoredEvent& event);
  void add_loss(std::uint32_t stream, std::uint64_t count);
  /// Whole lines of the text log.
  void add_text(std::string_view lines);

  [[nodiscard]] bool has_unwritten_events() const noexcept;
  void flush();
  void finish();

 private:
  struct Stream {
    std::vector<char> bytes;
    std::size_t size = 0;
    std::uint64_t chunks = 0;
    StoredEvent previous;
  };

  void start_chunk(std::uint32_t number);
  void write_events(Stream& stream);
  void write_names();
  void write_chunk(std::string_view payload);

  std::ostream& output_;
  Order order_;
  std::string names_;
  std::vector<Stream> streams_;
};

}  // namespace ringside::detail
