#include <algorithm>
#include <utility>

#include <ringside/ticks.hpp>

#include "log/binary/binary_log.hpp"
#include "log/binary/byte_cursor.hpp"
#include "log/binary/index.hpp"
#include "log/binary/merger.hpp"
#include "log/binary/stream_decoder.hpp"
#include "log/text/reader.hpp"

namespace ringside::log {
namespace {

/// Events are ordered by their ticks, and converted to nanoseconds last: different ticks may round to one nanosecond.
///
/// The few events that leave the merge out of order are *stragglers*. If there are any, the log is merged again with
/// the stragglers inserted in their places, since a full sort would need the whole log in memory.
class BinaryReader {
 public:
  BinaryReader(const Spool& file, Log& log, const support::Progress& progress, const std::optional<Range>& range)
      : file_(file),
        log_(log),
        progress_(progress),
        chunks_(split_into_chunks(file, log)),
        names_(chunks_, log),
        converter_(chunks_.frequency),
        range_(range) {}

  /// Returns the text-log lines that the file carries.
  std::string read() && {
    std::vector<Event> stragglers = merge({});
    // An ordered log is kept as written. If it turns out not to be sorted by time, the caller must cut it to the range.
    if (!stragglers.empty() && chunks_.is_ordered) range_.reset();
    std::ranges::stable_sort(stragglers, {}, &Event::time);
    if (!stragglers.empty()) merge(chunks_.is_ordered ? std::span<const Event>() : stragglers);
    if (cutter_) std::move(*cutter_).finish(log_);
    log_.has_lines = false;
    return chunks_.text;
  }

 private:
  std::vector<Event> merge(std::span<const Event> to_place) {
    log_.events = {};
    count_ = 0;
    cutter_ = range_ ? std::optional(RangeCutter(*range_)) : std::nullopt;
    until_ = end_of_prelude(to_place);
    left_out_ = keep_digests_before(until_, file_, chunks_);
    const bool sorts = !chunks_.is_ordered || range_;
    const bool seeks_stragglers = to_place.empty();
    std::vector<Event> stragglers;
    Time latest{INT64_MIN};
    merge_streams(file_, chunks_, names_, [&](std::span<const Event> events) {
      for (const Event& event : events) {
        if (sorts && event.time < latest) {
          if (seeks_stragglers) stragglers.push_back(event);
          continue;
        }
        latest = event.time;
        for (; !to_place.empty() && to_place.front().time < latest; to_place = to_place.subspan(1))
          put(to_place.front());
        put(event);
      }
      if (count_ > kMaxLines) throw PastLimit(0, kMaxLines, "events");
      if (progress_) progress_("decoding", count_, 0);
      return !cutter_ || !cutter_->has_enough();
    });
    return stragglers;
  }

  /// The ticks up to which digests may replace chunks: just before the range, which counts from the earliest event.
  [[nodiscard]] Ticks end_of_prelude(std::span<const Event> stragglers) const {
    constexpr double kRoundingTicks = 4096;
    if (!range_ || range_->from == Duration{} || chunks_.is_ordered) return Ticks{INT64_MIN};
    Ticks first = stragglers.empty() ? Ticks{INT64_MAX} : Ticks{raw(stragglers.front().time)};
    for (const auto& [number, stream] : chunks_.streams) {
      const BinaryChunks::Stream undigested{stream.chunks, stream.count, {}};
      StreamDecoder decoder(file_, undigested);
      while (decoder.advance() && decoder.event.kind == EventKind::loss) continue;
      if (decoder.event.kind != EventKind::loss) first = std::min(first, decoder.event.ticks);
    }
    const double ticks = static_cast<double>(range_->from) * 0.999'999e-9 * static_cast<double>(chunks_.frequency);
    return Ticks{
        static_cast<std::int64_t>(std::clamp(static_cast<double>(first) + ticks - kRoundingTicks, -9e18, 9e18))};
  }

  void put(Event event) {
    if (left_out_ != 0 && raw(event.time) >= raw(until_)) count_ += std::exchange(left_out_, 0);
    if (!chunks_.is_ordered)
      event.time = static_cast<Time>(converter_.to_nanoseconds(chunks_.origin, Ticks{raw(event.time)}));
    event.line = static_cast<LineNumber>(++count_);
    if (event.is_shared()) declare_shared(event.lock());
    cutter_ ? cutter_->add(event) : log_.events.push_back(event);
  }

  // A lock with shared events is shared, whatever its declaration says. The text log refuses a mutex with shared
  // events, so the file could not be converted otherwise.
  void declare_shared(LockId lock) {
    std::optional<LockDeclaration> declaration = log_.declaration_of(lock);
    if (declaration && !std::exchange(declaration->shared, true)) log_.declare(lock, declaration);
  }

  const Spool& file_;
  Log& log_;
  const support::Progress& progress_;
  BinaryChunks chunks_;
  BinaryNames names_;
  const TickConverter converter_;
  std::optional<Range> range_;
  std::optional<RangeCutter> cutter_;
  std::uint64_t count_ = 0;
  Ticks until_{};
  std::uint64_t left_out_ = 0;  ///< Events before `until_` that digests omit, and that `count_` does not include yet.
};

}  // namespace

bool looks_like_binary_log(std::string_view head) noexcept {
  return head.starts_with(detail::kBinaryMagic.substr(0, 9));
}

LogFile read_binary_log(const Spool& bytes, const support::Progress& progress, const std::optional<Range>& range) {
  LogFile file;
  try {
    add_statements(BinaryReader(bytes, file.trace, progress, range).read(), file);
  } catch (const OutOfBytes&) {
    throw InputError(0, "a chunk has the right checksum but ends in the middle of a value; no Ringside wrote this");
  }
  return file;
}

LogFile read_binary_log(std::string_view bytes) {
  Spool spool;
  spool.append(bytes);
  return read_binary_log(spool);
}

}  // namespace ringside::log
