#include "formats/load.hpp"

#include <fstream>
#include <utility>

#include "formats/compression.hpp"
#include "formats/optick/import.hpp"
#include "formats/perfetto/import.hpp"
#include "formats/sched_text/import.hpp"
#include "log/binary/binary_log.hpp"
#include "log/schedule_file.hpp"
#include "log/text/fields.hpp"
#include "log/text/line_reader.hpp"
#include "log/text/reader.hpp"

namespace ringside::formats {
namespace {

// A .replay file too damaged to be recognised is still a log, so that a folder of fixtures never skips a broken one.
bool reads_as_text_log(std::string_view head, const std::filesystem::path& path) {
  if (log::looks_like_binary_log(head) || looks_like_gzip(head) || looks_like_optick(head)) return false;
  return log::looks_like_text_log(head) || (log::is_keyword(path.extension().string(), ".replay") &&
                                            head.find("sched_switch:") == std::string_view::npos);
}

/// How to read, apart from the input itself.
struct Reading {
  const support::Progress& progress;
  const std::optional<log::Range>& range;
};

log::LogFile read_plain(log::LineReader& lines, const std::filesystem::path& path, const Reading& reading) {
  const std::string_view head = lines.head();
  if (log::looks_like_binary_log(head)) {
    log::Spool bytes;
    for (std::string_view more; !(more = lines.next_bytes(SIZE_MAX)).empty();) {
      if (bytes.append(more) > log::kMaxBinaryBytes) throw log::PastLimit(0, log::kMaxBinaryBytes >> 30, "GiB");
    }
    return log::read_binary_log(bytes, reading.progress, reading.range);
  }
  if (looks_like_optick(head)) return {read_optick(lines)};
  if (looks_like_perfetto(head) && !log::looks_like_text_log(head)) return {read_perfetto(lines)};
  const bool is_log = reads_as_text_log(head, path);
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    const std::string cause = "the file is UTF-16; save it as UTF-8";
    if (is_log) throw log::InputError(1, cause);
    throw log::UnknownFormat(1, cause);
  }
  if (is_log) return log::read_text_log(lines);
  if (log::looks_like_hunt_schedule(head))
    throw log::UnknownFormat(1, "this is the schedule of a hunt: give it to `ringside rerun` or `ringside report`");
  if (log::looks_like_schedule(head)) {
    throw log::UnknownFormat(
        1,
        "this is a schedule: run its own check with RINGSIDE_REPLAY=FILE, or give the plain file to `ringside report`");
  }
  if (head.substr(0, 512).find('\0') != std::string_view::npos) {
    throw log::UnknownFormat(
        1, "binary data of no known format; print a trace.dat with `trace-cmd report`, a perf.data with `perf script`");
  }
  return {read_sched_text(lines)};
}

log::LogFile read_any(log::LineReader& lines, const std::filesystem::path& path, const Reading& reading) {
  if (!looks_like_gzip(lines.head())) return read_plain(lines, path, reading);
  log::FixtureScript script;
  log::Log trace = read_inflated(lines, [&](log::LineReader& inflated) {
    log::LogFile file = read_plain(inflated, path.stem(), reading);
    script = std::move(file.script);
    return std::move(file.trace);
  });
  return {std::move(trace), std::move(script)};
}

}  // namespace

log::LogFile load(std::istream& input, const support::Progress& progress, const std::optional<log::Range>& range) {
  log::LineReader lines(input, 0, progress);
  return read_any(lines, {}, {progress, range});
}

log::LogFile load(const std::filesystem::path& path, const support::Progress& progress,
                  const std::optional<log::Range>& range) {
  std::ifstream input = log::open_input(path);
  const bool is_regular = std::filesystem::is_regular_file(path);
  log::LineReader lines(input, is_regular ? std::filesystem::file_size(path) : 0, progress);
  if (is_regular && lines.offset() == 0 && log::looks_like_binary_log(lines.head()))
    return log::read_binary_log(log::Spool(path), progress, range);
  return read_any(lines, path, {progress, range});
}

bool is_schedule(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::ifstream input = log::open_input(path);
  return log::looks_like_schedule(log::LineReader(input).head());
}

bool is_text_log(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::ifstream input = log::open_input(path);
  return reads_as_text_log(log::LineReader(input).head(), path);
}

}  // namespace ringside::formats
