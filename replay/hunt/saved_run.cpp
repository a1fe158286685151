#include "hunt/saved_run.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "log/schedule_file.hpp"
#include "log/text/fields.hpp"
#include "log/text/line_reader.hpp"

namespace ringside::hunt {
namespace {

constexpr int kVersion = raw(FormatVersion::latest);
constexpr std::uint32_t kMostStoryItems = 1 << 16;
constexpr std::size_t kMostTurnsTold = 2000;
constexpr std::array<std::string_view, 5> kEndingNames{"preempted", "yields", "blocks", "ends", "last"};
constexpr std::array<std::string_view, Fault::kKinds> kFaultNames{
    "spurious_wake_up", "spurious_failure", "no_thread", "no_memory", "interruption", "short_transfer", "clock_step"};
constexpr std::array<std::string_view, 2> kRacesNames{"fail", "allowed"};
constexpr std::array<std::string_view, 7> kRequired{"verdict",     "chance",       "cpus", "max-steps",
                                                    "hurry-after", "max-delay-ns", "end"};

constexpr std::array<std::string_view, kOperations.size()> kOperationNames = [] {
  std::array<std::string_view, kOperations.size()> names;
  std::ranges::transform(kOperations, names.begin(), &OperationTraits::name);
  return names;
}();

class Reader {
 public:
  SavedRun read(std::istream& input) && {
    log::LineReader lines(input);
    log::FieldSplitter splitter;
    while (const std::optional<std::span<char>> text = lines.next()) {
      line_ = lines.line();
      fields_ = splitter.split(*text, line_);
      std::string_view comment = std::string_view(text->data(), text->size()).substr(splitter.comment_offset());
      const bool has_comment = !comment.empty();
      comment.remove_prefix(std::min<std::size_t>(comment.size(), comment.starts_with("# ") ? 2 : 1));
      if (!fields_.empty()) {
        keywords_.empty() ? read_header() : read_statement(comment);
        keywords_.insert(log::lower_case(fields_[0].text));
      } else if (keywords_.size() == 1 && has_comment) {
        explanation_.emplace_back(comment);
      }
    }
    for (const std::string_view keyword : kRequired) {
      if (!keywords_.contains(std::string(keyword)))
        refuse(fmt::format("there is no `{}` line, so this is not a whole schedule", keyword));
    }
    if (saved_.schedule.conditions.version != FormatVersion::first && !keywords_.contains("start-ns"))
      refuse("there is no `start-ns` line, so this is not a whole schedule");
    std::ranges::sort(saved_.schedule.choices);
    std::ranges::sort(saved_.schedule.racing);
    std::ranges::sort(saved_.schedule.faults);
    std::ranges::sort(saved_.schedule.breakpoints);
    if (saved_.story.headline.empty()) tell_by_turns();
    return std::move(saved_);
  }

 private:
  /// A file of version 1 has its story only as prose, below the header, and in the comments on its turns.
  void tell_by_turns() {
    using enum StoryEvent::Kind;
    Story& story = saved_.story;
    story.headline = fmt::format("failed ({})", kVerdictNames[raw(saved_.verdict)]);
    const std::vector<Turn>& turns = saved_.schedule.turns;
    const std::size_t first = turns.size() - std::min(turns.size(), kMostTurnsTold);
    if (first != 0) story.events.push_back({gap, {}, fmt::format("({})", support::counted(first, "earlier turn"))});
    for (std::size_t place = first; place < turns.size(); ++place) {
      const Ending ending = turns[place].ending;
      const std::string& comment = saved_.turn_comments[place];
      story.events.push_back({ending == Ending::preempted ? preemption : turn, turns[place].thread,
                              ending == Ending::last ? "runs until the failure"
                              : comment.empty()      ? std::string(kEndingNames[raw(ending)])
                                                     : comment});
    }
    if (!explanation_.empty()) story.events.push_back({remark, {}, fmt::format("{}", fmt::join(explanation_, "\n"))});
  }

  [[noreturn]] void refuse(const std::string& cause) const { throw log::InputError(std::max(line_, 1U), cause); }

  [[nodiscard]] bool is(std::string_view keyword, std::size_t values) const {
    return log::is_keyword(fields_[0].text, keyword) && fields_.size() == values + 1;
  }

  template <typename Number>
  [[nodiscard]] Number number(std::size_t field, Number least = 0,
                              Number most = std::numeric_limits<Number>::max()) const {
    const std::optional<Number> value = log::to_number<Number>(fields_[field].text);
    if (value && *value >= least && *value <= most) return *value;
    refuse(fmt::format("expected a whole number from {} to {}, not {}", least, most,
                       support::excerpt(fields_[field].text)));
  }

  template <typename Enum>
  [[nodiscard]] Enum word(std::size_t field, std::span<const std::string_view> words) const {
    if (const std::optional<Enum> value = log::find_keyword<Enum>(fields_[field].text, words)) return *value;
    refuse(fmt::format("unexpected {}; expected one of: {}", support::excerpt(fields_[field].text),
                       fmt::join(words, ", ")));
  }

  template <typename Item>
  void add(std::vector<Item>& items, const Item& item, std::uint32_t limit) const {
    if (items.size() == limit) refuse(fmt::format("more than the limit of {} such lines", fmt::group_digits(limit)));
    items.push_back(item);
  }

  void read_header() {
    if (log::looks_like_schedule(fields_[0].text))
      refuse("this is a schedule of the explorer: run its own check with RINGSIDE_REPLAY=FILE");
    if (!is(log::kHuntHeader, 1))
      refuse(
          fmt::format("the schedule of a hunt starts with `{} {}`; start a title with #", log::kHuntHeader, kVersion));
    const int version = log::to_number<int>(fields_[1].text).value_or(0);
    if (version < 1 || version > kVersion)
      refuse(fmt::format("the schedule is of version {}, and this Ringside reads versions up to {}",
                         support::excerpt(fields_[1].text), kVersion));
    saved_.schedule.conditions.version = static_cast<FormatVersion>(version);
  }

  void read_turn(std::string_view comment) {
    constexpr std::array<std::string_view, 1> kFlags{"delays"};
    add(saved_.schedule.turns,
        {ThreadNumber{number<std::uint32_t>(1)}, number<std::uint32_t>(2), word<Operation>(3, kOperationNames),
         word<Ending>(4, kEndingNames), fields_.size() == 6 && word<std::size_t>(5, kFlags) == 0},
        kMaxTurns);
    saved_.turn_comments.emplace_back(comment);
  }

  bool read_condition() {
    Conditions& conditions = saved_.schedule.conditions;
    if (is("chance", 1)) {
      conditions.random_seed = number<std::uint64_t>(1);
    } else if (is("start-ns", 1)) {
      conditions.start = CalendarTime{number<std::int64_t>(1, 0, kLatestStart.count())};
    } else if (is("cpus", 1)) {
      conditions.cpus = number<std::uint32_t>(1, 1, kMaxCpus);
    } else if (is("max-steps", 1)) {
      conditions.max_steps = number<std::uint64_t>(1);
    } else if (is("hurry-after", 1)) {
      conditions.fast_forward_after = number<std::uint64_t>(1);
    } else if (is("max-delay-ns", 1)) {
      conditions.max_delay = SimulatedTime{number<std::int64_t>(1, 0, 1'000'000'000'000'000)};
    } else if (is("max-silence-ms", 1)) {
      saved_.schedule.max_silence_ms = number<std::uint32_t>(1, 100, 1'000'000'000);
    } else if (is("breakpoint-steps", 1)) {
      conditions.steps_at_a_breakpoint = number<std::uint32_t>(1, 1);
    } else if (is("races", 1)) {
      conditions.allows_races = word<bool>(1, kRacesNames);
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] std::string text(std::size_t field) const {
    return field < fields_.size() ? std::string(fields_[field].text) : "";
  }

  StoryEvent& latest_event() {
    if (saved_.story.events.empty()) refuse("this line belongs below an `event` line");
    return saved_.story.events.back();
  }

  bool read_story() {
    Story& story = saved_.story;
    if (is("story", 1)) {
      story.headline = text(1);
    } else if (is("thread", 2)) {
      story.labels[ThreadNumber{number<std::uint32_t>(1)}] = text(2);
    } else if (is("event", 3) || is("event", 4)) {
      add(story.events,
          {.kind = word<StoryEvent::Kind>(1, kStoryEventNames),
           .thread = text(2) == "-" ? std::nullopt : std::optional(ThreadNumber{number<std::uint32_t>(2)}),
           .action = text(3),
           .remark = text(4)},
          kMostStoryItems);
    } else if (is("ran", 2)) {
      add(latest_event().path, {text(1), text(2)}, kMostStoryItems);
    } else if (is("at", 3)) {
      latest_event().place = {text(1), text(2), text(3)};
    } else if (is("in", 1)) {
      add(latest_event().stack, text(1), kMostStoryItems);
    } else {
      return false;
    }
    return true;
  }

  void read_statement(std::string_view comment) {
    if (keywords_.contains("end")) refuse("there is more after the `end` line");
    if (is("turn", 4) || is("turn", 5)) {
      read_turn(comment);
    } else if (is("choice", 3)) {
      add(saved_.schedule.choices,
          {ThreadNumber{number<std::uint32_t>(1)}, number<std::uint32_t>(2), number<std::uint32_t>(3)}, kMaxChoices);
    } else if (is("fault", 4)) {
      const Fault::Kind kind = word<Fault::Kind>(2, kFaultNames);
      add(saved_.schedule.faults,
          {ThreadNumber{number<std::uint32_t>(1)}, kind, number<std::uint32_t>(3), number<std::uint32_t>(4)},
          kMaxFaults);
      saved_.schedule.conditions.faults |= fault_bits(kind);
    } else if (is("breakpoint", 2) || is("breakpoint", 3)) {
      constexpr std::array<std::string_view, 1> kFlags{"polls"};
      add(saved_.schedule.breakpoints,
          {BuildId{number<std::uint64_t>(1)}, number<std::uint32_t>(2),
           fields_.size() == 4 && word<std::size_t>(3, kFlags) == 0},
          kMaxBreakpoints);
    } else if (is("racing", 1)) {
      add(saved_.schedule.racing, RacingCode{number<std::uint32_t>(1)}, kMaxRacing);
    } else if (is("verdict", 1)) {
      saved_.verdict = word<Verdict>(1, kVerdictNames);
    } else if (is("message", 1)) {
      saved_.message = fields_[1].text;
    } else if (is("function", 1)) {
      saved_.functions.emplace(fields_[1].text);
    } else if (is("ctest", 1)) {
      saved_.ctest_name = text(1);
    } else if (is("usual-turns", 1)) {
      saved_.schedule.usual_turns = number<std::uint32_t>(1, 0, kMaxTurns);
    } else if (is("program", 1)) {
      saved_.failed_program = ProgramNumber{number<std::uint32_t>(1)};
    } else if (is("race-address", 1)) {
      saved_.race_address = number<std::uintptr_t>(1);
    } else if (!is("end", 0) && !read_condition() && !read_story()) {
      refuse(fmt::format("unexpected {} with {}; a turn is `turn THREAD STEP OPERATION ENDING`",
                         support::excerpt(fields_[0].text), support::counted(fields_.size() - 1, "value")));
    }
  }

  SavedRun saved_{.schedule = {.max_silence_ms = 5000}};
  std::set<std::string> keywords_;  ///< The keywords of the lines read so far.
  std::vector<std::string> explanation_;
  log::Fields fields_;
  log::LineNumber line_ = 0;
};

void write_story(const Story& story, std::ostream& output) {
  using log::as_field;
  output << "story " << as_field(story.headline) << '\n';
  for (const auto& [thread, label] : story.labels) {
    if (label != Story().label_of(thread)) output << fmt::format("thread {} {}\n", raw(thread), as_field(label));
  }
  for (const StoryEvent& event : story.events) {
    output << fmt::format("event {} {} {}{}\n", kStoryEventNames[raw(event.kind)],
                          event.thread ? std::to_string(raw(*event.thread)) : "-", as_field(event.action),
                          event.remark.empty() ? "" : ' ' + as_field(event.remark));
    for (const SourcePlace& place : event.path)
      output << fmt::format("  ran {} {}\n", as_field(place.name), as_field(place.code));
    if (const SourcePlace& place = event.place; !place.name.empty())
      output << fmt::format("  at {} {} {}\n", as_field(place.name), as_field(place.code), as_field(place.function));
    for (const std::string& frame : event.stack) output << "  in " << as_field(frame) << '\n';
  }
}

}  // namespace

bool is_saved_run(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::ifstream input = log::open_input(path);
  return log::looks_like_hunt_schedule(log::LineReader(input).head());
}

SavedRun read_saved_run(const std::filesystem::path& path) {
  std::ifstream input = log::open_input(path);
  return read_saved_run(input);
}

SavedRun read_saved_run(std::istream& input) { return Reader().read(input); }

void write_saved_run(const SavedRun& saved, std::ostream& output) {
  const Schedule& schedule = saved.schedule;
  const Conditions& conditions = schedule.conditions;
  output << log::kHuntHeader << ' ' << int{raw(conditions.version)} << '\n';
  write_story(saved.story, output);
  output << fmt::format("verdict {}\nprogram {}\nchance {}\ncpus {}\n", kVerdictNames[raw(saved.verdict)],
                        raw(saved.failed_program), conditions.random_seed, conditions.cpus)
         << fmt::format("max-steps {}\nhurry-after {}\nmax-delay-ns {}\nmax-silence-ms {}\nraces {}\n",
                        conditions.max_steps, conditions.fast_forward_after, conditions.max_delay.count(),
                        schedule.max_silence_ms, kRacesNames[conditions.allows_races ? 1 : 0]);
  if (conditions.version != FormatVersion::first) output << fmt::format("start-ns {}\n", conditions.start.count());
  if (!saved.message.empty()) output << "message " << log::as_field(saved.message) << '\n';
  for (const std::string& function : saved.functions) output << "function " << log::as_field(function) << '\n';
  if (!saved.ctest_name.empty()) output << "ctest " << log::as_field(saved.ctest_name) << '\n';
  if (saved.race_address != 0) output << fmt::format("race-address {}\n", saved.race_address);
  for (const RacingCode code : schedule.racing) output << fmt::format("racing {}\n", raw(code));
  if (!schedule.breakpoints.empty()) output << fmt::format("breakpoint-steps {}\n", conditions.steps_at_a_breakpoint);
  for (const Breakpoint& breakpoint : schedule.breakpoints)
    output << fmt::format("breakpoint {} {}{}\n", raw(breakpoint.build), breakpoint.offset,
                          breakpoint.polls ? " polls" : "");
  for (const Fault& fault : schedule.faults)
    output << fmt::format("fault {} {} {} {}\n", raw(fault.thread), kFaultNames[raw(fault.kind)], fault.occasion,
                          fault.way);
  for (const Choice& choice : schedule.choices)
    output << fmt::format("choice {} {} {}\n", raw(choice.thread), choice.step, choice.skipped);
  if (schedule.usual_turns != 0) output << fmt::format("usual-turns {}\n", schedule.usual_turns);
  for (std::size_t place = 0; place < schedule.turns.size(); ++place) {
    const Turn& turn = schedule.turns[place];
    const std::string text =
        fmt::format("turn {} {} {} {}{}", raw(turn.thread), turn.until, traits_of(turn.operation).name,
                    kEndingNames[raw(turn.ending)], turn.delays_others ? " delays" : "");
    const bool has_comment = place < saved.turn_comments.size() && !saved.turn_comments[place].empty();
    output << (has_comment ? fmt::format("{:<30} # {}\n", text, saved.turn_comments[place]) : text + '\n');
  }
  output << "end\n";
}

}  // namespace ringside::hunt
