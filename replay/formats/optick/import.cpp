#include "formats/optick/import.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <ringside/ticks.hpp>

#include "formats/compression.hpp"
#include "log/binary/byte_cursor.hpp"

namespace ringside::formats {
namespace {

using log::ByteCursor;
using log::Event;
using log::EventKind;

struct BlockHeader {
  std::uint32_t version;
  std::uint32_t size;
  std::uint16_t type;
  std::uint16_t application;
};

constexpr std::uint16_t kBoard = 0;
constexpr std::uint16_t kEventFrame = 1;
constexpr std::uint16_t kEndMarker = 3;
constexpr std::uint16_t kSwitches = 7;
constexpr std::uint16_t kFiberIntervals = 256;
constexpr std::uint16_t kSummary = 258;

std::string_view text_in(ByteCursor& bytes) { return bytes.take(bytes.fixed<std::uint32_t>()); }

/// Every item takes at least four bytes, so a count that the block cannot hold is refused before the first.
template <typename Visitor>
void for_each_item(ByteCursor& bytes, Visitor visit) {
  std::uint32_t count = bytes.fixed<std::uint32_t>();
  if (count > bytes.rest().size() / 4) throw log::OutOfBytes();
  for (; count != 0; --count) visit();
}

template <typename Item>
const Item& item_at(const std::vector<Item>& items, std::uint32_t index, std::string_view noun) {
  if (index < items.size()) return items[index];
  throw log::InputError(0, fmt::format("a block names {} {}, and its board has only {}", noun, index, items.size()));
}

struct Board {
  /// Empty for the end time of something that had not ended.
  std::optional<Time> time_in(ByteCursor& bytes) const {
    const std::int64_t stored = origin > 0 ? bytes.fixed<std::uint32_t>() : bytes.fixed<std::int64_t>();
    if (stored == (origin > 0 ? std::int64_t{UINT32_MAX} : -1)) return std::nullopt;
    const Ticks ticks =
        static_cast<Ticks>(origin > 0 ? (static_cast<std::uint64_t>(stored) << precision) + origin : stored);
    return Time{static_cast<std::int64_t>(to_nanoseconds({}, ticks, frequency)) -
                static_cast<std::int64_t>(to_nanoseconds(ticks, {}, frequency))};
  }

  Frequency frequency{};
  std::int64_t origin = 0;
  std::uint32_t precision = 0;
  std::vector<ThreadId> threads;
  std::vector<std::string> fibers;
  std::vector<ScopeId> scopes;
};

class OptickReader {
 public:
  void read(const BlockHeader& header, ByteCursor bytes) {
    if (header.type != kBoard && header.type != kEventFrame && header.type != kSwitches &&
        header.type != kFiberIntervals && header.type != kSummary)
      return;
    const std::uint32_t number = bytes.fixed<std::uint32_t>();
    if (header.type == kSummary) return read_summary(bytes);
    if (header.type == kBoard) return read_board(boards_[number] = {}, bytes);
    if (!boards_.contains(number))
      throw log::InputError(0, fmt::format("a block comes before its description board, {}", number));
    if (header.type == kEventFrame) read_frame(boards_[number], header.version, bytes);
    if (header.type == kSwitches) read_switches(boards_[number], bytes);
    if (header.type == kFiberIntervals) read_fiber(boards_[number], bytes);
  }

  [[nodiscard]] bool has_board() const noexcept { return !boards_.empty(); }

  log::Log finish() && {
    for (auto& [thread, scopes] : scopes_) nest(thread, scopes);
    std::ranges::stable_sort(events_, {}, &Event::time);
    for (const Event& event : events_) log_.add_numbered(event);
    return std::move(log_);
  }

 private:
  struct Scope {
    Time from;
    Time to;
    ScopeId id;
  };

  ThreadId thread_in(ByteCursor& bytes) { return log_.threads.intern(std::to_string(bytes.fixed<std::uint64_t>())); }

  // An id of all ones is not a real thread, but a track such as "GPU".
  ThreadId described_thread_in(ByteCursor& bytes, bool is_profiled) {
    const std::uint64_t id = bytes.fixed<std::uint64_t>();
    const std::uint32_t process = bytes.fixed<std::uint32_t>();
    const std::string_view name = text_in(bytes);
    bytes.take(12);
    if (id == UINT64_MAX) return log_.threads.add_distinct(name);
    const ThreadId thread = log_.threads.intern(std::to_string(id));
    if (thread == kIdleThread) return thread;
    if (!name.empty() && (is_profiled || !log_.thread_labels.contains(thread))) log_.thread_labels[thread] = name;
    // On Linux, Optick's kernel tracer gives each thread's own id as its process id, so a profiled thread's entry wins.
    if (process != UINT32_MAX && (is_profiled || !log_.thread_processes.contains(thread)))
      log_.thread_processes[thread] = process;
    return thread;
  }

  void read_summary(ByteCursor& bytes) {
    for_each_item(bytes, [&] { bytes.take(4); });
    for_each_item(bytes, [&] {
      const std::string_view key = text_in(bytes);
      is_windows_ |= text_in(bytes).starts_with("Windows") && key == "Platform";
    });
  }

  void read_board(Board& board, ByteCursor& bytes) {
    board = {bytes.fixed<Frequency>(), bytes.fixed<std::int64_t>(), bytes.fixed<std::uint32_t>()};
    if (board.frequency <= Frequency{} || (board.origin > 0 && board.precision > 31))
      throw log::InputError(0, "the description board has no usable clock");
    board.time_in(bytes), board.time_in(bytes);
    for_each_item(bytes, [&] { board.threads.push_back(described_thread_in(bytes, true)); });
    for_each_item(bytes, [&] { board.fibers.push_back(fmt::format("{:#x}", bytes.fixed<std::uint64_t>())); });
    bytes.take(4);
    for_each_item(bytes, [&] {
      board.scopes.push_back(log_.scopes.intern(text_in(bytes)));
      text_in(bytes);
      bytes.take(17);
    });
    // Older captures end before the processes and threads that the kernel's tracer saw.
    if (bytes.rest().size() <= 20) return;
    bytes.take(20);
    for_each_item(bytes, [&] { bytes.take(4), text_in(bytes), bytes.take(8); });
    for_each_item(bytes, [&] { described_thread_in(bytes, false); });
  }

  void read_frame(const Board& board, std::uint32_t version, ByteCursor& bytes) {
    const std::uint32_t thread_index = bytes.fixed<std::uint32_t>();
    const std::uint32_t fiber_index = bytes.fixed<std::uint32_t>();
    std::vector<Scope>& scopes =
        scopes_[thread_index != UINT32_MAX
                    ? item_at(board.threads, thread_index, "thread")
                    : log_.threads.intern("fiber-" + item_at(board.fibers, fiber_index, "fiber"))];
    board.time_in(bytes), board.time_in(bytes);
    if (version >= 26) bytes.take(4);
    // The first list has the categories. The second list, of events, repeats them, so only that one is kept.
    for (const bool keeps : {false, true}) {
      for_each_item(bytes, [&] {
        const std::optional<Time> from = board.time_in(bytes);
        const std::optional<Time> to = board.time_in(bytes);
        const std::uint32_t index = bytes.fixed<std::uint32_t>();
        if (keeps && from && to >= from && index != UINT32_MAX)
          scopes.push_back({*from, *to, item_at(board.scopes, index, "description")});
      });
    }
  }

  // Optick numbers Linux's reasons from 38, but newer Windows versions use those numbers for their own reasons.
  [[nodiscard]] SwitchReason reason_of(std::uint32_t code) const noexcept {
    using enum SwitchReason;
    constexpr std::uint32_t kFirstLinux = 38;
    constexpr std::uint32_t kFirstFreeBsd = 46;
    constexpr std::array kLinux{unknown, io, preempted, sleep, stopped, exited, exited, unknown};
    if (code < kFirstLinux || is_windows_) return windows_reason(code);
    return code < kFirstFreeBsd ? kLinux[code - kFirstLinux] : freebsd_reason(code - kFirstFreeBsd);
  }

  void read_switches(const Board& board, ByteCursor& bytes) {
    for_each_item(bytes, [&] {
      const Time time = board.time_in(bytes).value_or(Time{-1});
      const ThreadId old_thread = thread_in(bytes);
      const ThreadId new_thread = thread_in(bytes);
      events_.push_back(Event::of_switch(
          {time, CpuId{bytes.fixed<std::uint8_t>()}, old_thread, new_thread, reason_of(bytes.fixed<std::uint8_t>())}));
    });
  }

  void read_fiber(const Board& board, ByteCursor& bytes) {
    const FiberId fiber = log_.fibers.intern(item_at(board.fibers, bytes.fixed<std::uint32_t>(), "fiber"));
    for_each_item(bytes, [&] {
      const Time from = board.time_in(bytes).value_or(Time{-1});
      const std::optional<Time> to = board.time_in(bytes);
      const ThreadId host = thread_in(bytes);
      events_.push_back(Event::on_fiber(from, host, EventKind::attach, fiber));
      if (to >= from) events_.push_back(Event::on_fiber(*to, host, EventKind::detach, fiber));
    });
  }

  // Nesting follows from containment. A scope that outlasts the one it began in is cut to fit.
  void nest(ThreadId thread, std::vector<Scope>& scopes) {
    std::ranges::stable_sort(scopes, [](const Scope& one, const Scope& other) {
      return std::tie(one.from, other.to) < std::tie(other.from, one.to);
    });
    std::vector<Time> ends;
    const auto end_until = [&](Time time) {
      for (; !ends.empty() && ends.back() <= time; ends.pop_back())
        events_.push_back(Event::of_end(ends.back(), thread));
    };
    for (const Scope& scope : scopes) {
      end_until(scope.from);
      events_.push_back(Event::of_begin(scope.from, thread, scope.id));
      ends.push_back(ends.empty() ? scope.to : std::min(scope.to, ends.back()));
    }
    end_until(Time{INT64_MAX});
  }

  log::Log log_;
  std::vector<Event> events_;
  std::map<std::uint32_t, Board> boards_;
  std::map<ThreadId, std::vector<Scope>> scopes_;
  bool is_windows_ = false;
};

// Optick's viewer may omit the end marker. But it compresses its files, and truncation shows in the compressed stream.
log::Log read_blocks(log::LineReader& input, bool needs_end_marker) {
  OptickReader reader;
  std::string bytes;
  std::uint64_t start = input.offset();
  for (; input.read_into(bytes, sizeof(BlockHeader)), bytes.size() == sizeof(BlockHeader); start = input.offset()) {
    const BlockHeader header = ByteCursor(bytes).fixed<BlockHeader>();
    const auto refuse = [&](const std::string& cause) {
      throw log::InputError(0, fmt::format("the Optick block at byte {} {}", start, cause));
    };
    if (header.application != 0xB50F) refuse("is damaged");
    if (header.version < 18 || header.version > 26)
      refuse(fmt::format("is of protocol {}, and 18 to 26 are read", header.version));
    if (header.size > log::kMaxBlockBytes)
      refuse(fmt::format("claims {} bytes, past the limit of 256 MiB", header.size));
    input.read_into(bytes, header.size);
    if (bytes.size() != header.size) break;
    if (header.type == kEndMarker) needs_end_marker = false;
    try {
      reader.read(header, ByteCursor(bytes));
    } catch (const log::OutOfBytes&) {
      refuse(fmt::format("has a count or length that its {} bytes cannot hold", header.size));
    }
  }
  const std::string end = fmt::format("the capture ends at byte {}", input.offset());
  if (!reader.has_board()) throw log::InputError(0, end + ", before its description board");
  log::Log log = std::move(reader).finish();
  if (input.offset() != start) {
    log.add_read_finding(log::FindingKind::truncated,
                         fmt::format("{}, inside the block that starts at byte {}", end, start));
  } else if (needs_end_marker) {
    log.add_read_finding(log::FindingKind::truncated, end + ", before its end marker");
  }
  return log;
}

}  // namespace

log::Log read_optick(log::LineReader& input) {
  constexpr std::size_t kFlagsAt = 6;
  constexpr int kGzipOrZlib = 3;
  std::string header;
  input.read_into(header, 8);
  if (header.size() != 8 || (header[kFlagsAt] & kGzipOrZlib) == 0) return read_blocks(input, true);
  return read_inflated(input, [](log::LineReader& inflated) { return read_blocks(inflated, false); });
}

}  // namespace ringside::formats
