#include "log/schedule_file.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include "log/text/fields.hpp"
#include "log/text/line_reader.hpp"
#include "log/text/writer.hpp"

namespace ringside::log {
namespace {

using NumberMember = std::optional<std::uint32_t> ScheduleStep::*;

constexpr std::string_view kHeader = "ringside-schedule";
constexpr std::array<std::pair<std::string_view, NumberMember>, 4> kNumberKeys{{{"reads", &ScheduleStep::reads},
                                                                                {"after", &ScheduleStep::after},
                                                                                {"starts", &ScheduleStep::starts},
                                                                                {"variant", &ScheduleStep::variant}}};

constexpr std::array<std::pair<std::string_view, bool ScheduleFile::*>, 5> kFlags{
    {{"fresh_globals", &ScheduleFile::fresh_globals},
     {"reuse_addresses", &ScheduleFile::reuse_addresses},
     {"timeouts_only_when_stuck", &ScheduleFile::timeouts_only_when_stuck},
     {"volatile_is_atomic", &ScheduleFile::volatile_is_atomic},
     {"built_once", &ScheduleFile::is_built_once}}};

std::uint8_t read_access_size(const Field& field, LineNumber line) {
  const std::uint8_t size = require_integer<std::uint8_t>(field.text, "the size", line);
  if (size == 0 || size > 16) throw InputError(line, "the size of an access is from 1 to 16");
  return size;
}

void read_option(const Field& field, ScheduleStep& step) {
  const Option option = field.option().value_or(Option{});
  for (const auto& [key, member] : kNumberKeys) {
    if (!is_keyword(option.key, key)) continue;
    step.*member = require_integer<std::uint32_t>(option.value, key, step.line);
    return;
  }
  if (!is_keyword(option.key, "loop") || !find_keyword<int>(option.value, kLoopNames)) {
    throw InputError(
        step.line,
        fmt::format("unexpected {}; a step takes reads=, after=, starts=, variant= and loop=bounded|spins|idle|long",
                    support::excerpt(field.text)));
  }
  step.loop = lower_case(option.value);
}

void read_statement(Fields fields, LineNumber line, ScheduleFile& schedule) {
  const auto is = [&](std::string_view keyword, std::size_t count) {
    return is_keyword(fields[0].text, keyword) && fields.size() == count;
  };
  const auto flag = std::ranges::find_if(kFlags, [&](const auto& entry) { return is(entry.first, 1); });
  if (flag != kFlags.end()) {
    schedule.*flag->second = true;
  } else if (is("check", 2)) {
    schedule.check = fields[1].text;
  } else if (is("verdict", 2)) {
    schedule.verdict = lower_case(fields[1].text);
  } else if (is("spurious", 2)) {
    schedule.spurious_failures = require_integer<std::uint32_t>(fields[1].text, "the bound", line);
  } else if (is("reuses", 2)) {
    schedule.reused_sizes.insert(require_integer<std::uint32_t>(fields[1].text, "the size", line));
  } else if (is("wide", 3)) {
    schedule.wide_atomics.push_back(
        {require_integer<std::uint64_t>(fields[1].text, "the address", line), read_access_size(fields[2], line)});
  } else if (is("order", 3)) {
    schedule.call_orders.push_back({require_integer<std::uint32_t>(fields[1].text, "the call", line),
                                    require_integer<std::uint32_t>(fields[2].text, "the call", line), line});
  } else if (is("readers", 2)) {
    schedule.readers = require_integer<std::uint32_t>(fields[1].text, "the set of readers", line);
  } else if (is("racy", 4)) {
    schedule.racy_sites.push_back({std::string(fields[1].text),
                                   require_integer<std::uint32_t>(fields[2].text, "the offset", line),
                                   read_access_size(fields[3], line)});
  } else if (is("weaken", 5)) {
    schedule.weakening = {std::string(fields[1].text), lower_case(fields[2].text), lower_case(fields[3].text),
                          lower_case(fields[4].text)};
  } else if (is_keyword(fields[0].text, "call") && fields.size() >= 3 && fields.size() % 2 == 1) {
    ScheduledCall& call = schedule.calls.emplace_back(
        ScheduledCall{.part = lower_case(fields[1].text), .operation = std::string(fields[2].text), .line = line});
    for (std::size_t place = 3; place < fields.size(); place += 2)
      call.arguments.push_back({std::string(fields[place].text), std::string(fields[place + 1].text)});
  } else if (fields.size() >= 3 && to_number<std::size_t>(fields[0].text) == schedule.steps.size() + 1) {
    ScheduleStep& step = schedule.steps.emplace_back(
        ScheduleStep{.thread = require_integer<std::uint8_t>(fields[1].text, "the thread", line),
                     .operation = lower_case(fields[2].text),
                     .line = line});
    for (const Field& field : fields.subspan(3)) read_option(field, step);
  } else {
    throw InputError(line, fmt::format("expected `{} THREAD OPERATION ...`, or a setting such as `check NAME`",
                                       schedule.steps.size() + 1));
  }
}

bool has_line_starting(std::string_view head, std::string_view word) {
  const std::string opening = '\n' + lower_case(head.substr(0, 4096));
  return opening.find('\n' + std::string(word)) != std::string::npos;
}

}  // namespace

bool looks_like_schedule(std::string_view head) { return has_line_starting(head, kHeader); }
bool looks_like_hunt_schedule(std::string_view head) { return has_line_starting(head, kHuntHeader); }

ScheduleFile read_schedule(const std::filesystem::path& path) {
  std::ifstream input = open_input(path);
  return read_schedule(input);
}

ScheduleFile read_schedule(std::istream& input) {
  LineReader lines(input);
  FieldSplitter splitter;
  ScheduleFile schedule;
  bool has_header = false;
  while (const std::optional<std::span<char>> line = lines.next()) {
    const Fields fields = splitter.split(*line, lines.line());
    std::string_view comment = std::string_view(line->data(), line->size()).substr(splitter.comment_offset());
    comment.remove_prefix(std::min<std::size_t>(comment.size(), comment.starts_with("# ") ? 2 : 1));
    if (fields.empty() && has_header && schedule.check.empty()) schedule.explanation += std::string(comment) + '\n';
    if (fields.empty()) continue;
    if (has_header) {
      read_statement(fields, lines.line(), schedule);
      if (!schedule.steps.empty() && schedule.steps.back().line == lines.line())
        schedule.steps.back().comment = comment;
    } else if (fields.size() != 2 || !is_keyword(fields[0].text, kHeader)) {
      throw InputError(lines.line(),
                       fmt::format("a schedule starts with `{} {}`; start a title with #", kHeader, kScheduleVersion));
    } else if (schedule.version = to_number<int>(fields[1].text).value_or(0);
               schedule.version < 1 || schedule.version > kScheduleVersion) {
      throw InputError(lines.line(),
                       fmt::format("the schedule is of version {}, and this Ringside reads versions 1 to {}",
                                   support::excerpt(fields[1].text), kScheduleVersion));
    }
    has_header = true;
  }
  if (schedule.check.empty()) throw InputError(1, "the file names no check, so it is not a whole schedule");
  return schedule;
}

void write_schedule(const ScheduleFile& schedule, std::string_view comment, std::ostream& output) {
  output << kHeader << ' ' << schedule.version << '\n';
  write_comment(comment, output);
  output << fmt::format("check {}\nverdict {}\nspurious {}\n", as_field(schedule.check), as_field(schedule.verdict),
                        schedule.spurious_failures);
  for (const auto& [keyword, member] : kFlags) {
    if (schedule.*member) output << keyword << '\n';
  }
  for (const std::size_t size : schedule.reused_sizes) output << fmt::format("reuses {}\n", size);
  for (const auto& [address, size] : schedule.wide_atomics) output << fmt::format("wide {} {}\n", address, size);
  if (schedule.readers != 0) output << fmt::format("readers {}\n", schedule.readers);
  for (const RacySite& site : schedule.racy_sites)
    output << fmt::format("racy {} {} {}\n", as_field(site.function), site.offset, site.piece_size);
  if (const std::optional<Weakening>& weakening = schedule.weakening) {
    output << fmt::format("weaken {} {} {} {}\n", as_field(weakening->location), as_field(weakening->operation),
                          as_field(weakening->from), as_field(weakening->to));
  }
  for (const ScheduledCall& call : schedule.calls) {
    output << "call " << call.part << ' ' << as_field(call.operation);
    for (const auto& [text, origin] : call.arguments) output << ' ' << as_field(text) << ' ' << origin;
    output << '\n';
  }
  for (const CallOrder& order : schedule.call_orders)
    output << fmt::format("order {} {}\n", order.earlier, order.later);
  std::size_t number = 0;
  for (const ScheduleStep& step : schedule.steps) {
    std::string text = fmt::format("{} {} {}", ++number, step.thread, as_field(step.operation));
    for (const auto& [key, member] : kNumberKeys) {
      if (const std::optional<std::uint32_t>& value = step.*member) text += fmt::format(" {}={}", key, *value);
    }
    if (!step.loop.empty()) text += " loop=" + step.loop;
    output << (step.comment.empty() ? text + '\n' : fmt::format("{:<34} # {}\n", text, step.comment));
  }
}

}  // namespace ringside::log
