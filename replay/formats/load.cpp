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

log::LogFile read_plain(log::LineReader& lines, const std::filesystem::path& path, const support::Progress& progress) {
  const std::string_view head = lines.head();
  if (log::looks_like_binary_log(head)) {
    std::string bytes;
    lines.read_into(bytes, log::kMaxBinaryBytes);
    if (!lines.next_bytes(1).empty()) throw log::PastLimit(0, log::kMaxBinaryBytes >> 30, "GiB");
    return log::read_binary_log(bytes, progress);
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

log::LogFile read_any(log::LineReader& lines, const std::filesystem::path& path, const support::Progress& progress) {
  if (!looks_like_gzip(lines.head())) return read_plain(lines, path, progress);
  log::FixtureScript script;
  log::Log trace = read_inflated(lines, [&](log::LineReader& inflated) {
    log::LogFile file = read_plain(inflated, path.stem(), progress);
    script = std::move(file.script);
    return std::move(file.trace);
  });
  return {std::move(trace), std::move(script)};
}

}  // namespace

log::LogFile load(std::istream& input, const support::Progress& progress) {
  log::LineReader lines(input, 0, progress);
  return read_any(lines, {}, progress);
}

log::LogFile load(const std::filesystem::path& path, const support::Progress& progress) {
  std::ifstream input = log::open_input(path);
  log::LineReader lines(input, std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0, progress);
  return read_any(lines, path, progress);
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
