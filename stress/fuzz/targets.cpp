#include "fuzz/targets.hpp"

#include <cstring>
#include <sstream>
#include <stdexcept>

#include <ringside/detail/binary_format.hpp>

#include "check/replay.hpp"
#include "formats/chrome/export.hpp"
#include "formats/optick/import.hpp"
#include "formats/perfetto/export.hpp"
#include "formats/perfetto/import.hpp"
#include "formats/sched_text/import.hpp"
#include "hunt/suites/suite_report.hpp"
#include "log/binary/binary_log.hpp"
#include "log/text/reader.hpp"
#include "log/text/writer.hpp"
#include "report/json/json_report.hpp"
#include "report/page/page.hpp"
#include "report/text/summary.hpp"

namespace ringside::fuzz {
namespace {

/// Recomputes the checksums, or every mutated chunk would be rejected. A zero is kept, to cover the rejection too.
std::string resealed(std::string_view bytes) {
  std::string file(bytes);
  for (std::size_t at = 0; (at = file.find(detail::kChunkMarker, at)) != std::string::npos; ++at) {
    if (file.size() - at < detail::kChunkHeaderBytes) break;
    std::array<std::uint32_t, 3> header{};
    std::memcpy(header.data(), &file[at], sizeof header);
    if (header[2] != 0) header[2] = detail::checksum(std::string_view(file).substr(at + sizeof header, header[1]));
    std::memcpy(&file[at], header.data(), sizeof header);
  }
  return file;
}

std::optional<log::LogFile> read_log(std::string_view reader, std::istream& input, std::string_view bytes) try {
  if (reader == "binary") return log::read_binary_log(resealed(bytes));
  log::LineReader lines(input);
  if (reader == "text") return log::read_text_log(lines);
  if (reader == "sched") return log::LogFile{formats::read_sched_text(lines)};
  if (reader == "optick") return log::LogFile{formats::read_optick(lines)};
  if (reader == "perfetto") return log::LogFile{formats::read_perfetto(lines)};
  throw std::invalid_argument("no reader is named " + std::string(reader));
} catch (const log::InputError&) {
  return std::nullopt;
}

void require_round_trips(const log::LogFile& file) {
  const std::string text = log::to_text(file);
  std::ostringstream binary;
  log::write_binary_log(file, binary);
  if (log::to_text(log::read_binary_log(binary.view())) != text)
    throw std::logic_error("the binary log lost something");
  if (log::parse_text_log(text).trace.events.size() != file.trace.events.size())
    throw std::logic_error("the text log lost an event");
}

void replay_and_write(const log::LogFile& file) {
  const check::Replay replay = check::replay(file);
  for (const check::Failure& failure : replay.failures) {
    if (failure.kind == check::Failure::Kind::invariant) throw std::logic_error(failure.message);
  }
  std::ostringstream output;
  report::write_summary(replay, "input", 10, output);
  report::write_json(replay, {.detail = true}, output);
  report::write_page(replay, "input", output);
  formats::write_perfetto(replay.analysis, output);
  formats::write_chrome_trace(replay.analysis, output);
}

void feed_schedule(std::istream& input) {
  log::ScheduleFile schedule;
  try {
    schedule = log::read_schedule(input);
  } catch (const log::InputError&) {
    return;
  }
  std::stringstream output;
  log::write_schedule(schedule, schedule.explanation, output);
  if (log::read_schedule(output).steps.size() != schedule.steps.size()) throw std::logic_error("a step was lost");
  output.clear();
  report::write_page(schedule, "input", output);
}

void feed_hunt_schedule(std::istream& input) {
  hunt::SavedRun saved;
  try {
    saved = hunt::read_saved_run(input);
  } catch (const log::InputError&) {
    return;
  }
  std::stringstream output;
  hunt::write_saved_run(saved, output);
  if (hunt::read_saved_run(output).schedule.turns != saved.schedule.turns) throw std::logic_error("a turn was lost");
  output.clear();
  hunt::write_failure_page(saved, "input", output);
}

}  // namespace

void feed(std::string_view reader, std::string_view bytes) {
  std::istringstream input{std::string(bytes)};
  if (reader == "schedule") return feed_schedule(input);
  if (reader == "hunt") return feed_hunt_schedule(input);
  const std::optional<log::LogFile> file = read_log(reader, input, bytes);
  if (!file || file->script.refusal) return;
  try {
    replay_and_write(*file);
  } catch (const log::InputError&) {
    return;  // An expectation can be refused only now.
  }
  require_round_trips(*file);
}

}  // namespace ringside::fuzz
