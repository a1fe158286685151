// Laws that relate one replay to another, and need no model.
#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

#include <gmock/gmock.h>

#include "analysis/analysis.hpp"
#include "check/expectations.hpp"
#include "check/replay.hpp"
#include "check/statements.hpp"
#include "formats/load.hpp"
#include "generators/generators.hpp"
#include "generators/property.hpp"
#include "log/binary/binary_log.hpp"
#include "log/binary/index.hpp"
#include "log/text/fields.hpp"
#include "log/text/reader.hpp"
#include "log/text/writer.hpp"
#include "models/prediction.hpp"
#include "replay/workspace.hpp"
#include "report/text/summary.hpp"

namespace ringside::generators {
namespace {

using log::Statement;
using models::Script;
using models::Step;
using models::Verb;

std::vector<Statement> results_of(const std::string& text) {
  const log::LogFile file = log::parse_text_log(text);
  return check::statements_of(check::replay(file));
}

std::string expecting(const std::vector<Statement>& statements) {
  std::string lines;
  for (const Statement& statement : statements) lines += log::to_text(statement) + '\n';
  return lines;
}

void drop_figures(std::vector<Statement>& statements, const std::set<std::string>& keys) {
  for (Statement& statement : statements)
    std::erase_if(statement.figures, [&](const log::Figure& figure) { return keys.contains(figure.key); });
  std::erase_if(statements, [](const Statement& statement) { return statement.figures.empty(); });
}

rc::Gen<Script> any_lock_histories() { return rc::gen::oneOf(lock_histories(), damaged(lock_histories())); }

TEST(Law, TheBinaryLogHoldsAllThatTheTextLogCan) {
  EXPECT_TRUE(holds({.cases = 300}, [](Case& example) {
    const std::string events = models::text_of(*any_scripts());
    const std::string text = events + expecting(results_of(events));
    example.set_fixture(text);
    std::ostringstream binary;
    log::write_binary_log(log::parse_text_log(text), binary);
    RC_ASSERT(log::to_text(log::read_binary_log(binary.view())) == log::to_text(log::parse_text_log(text)));
  }));
}

/// Mostly nested scopes and holds, with every other kind of event, a loss and a late stamp now and then.
void write_busy_streams(std::uint32_t seed, detail::BinaryWriter& writer) {
  using enum log::EventKind;
  constexpr std::array kRare{await, resume, mark,   notify,  exit, start, loss,
                             block, wait,   obtain, release, end,  gap,   cancel};
  constexpr std::array<std::pair<log::EventKind, log::EventKind>, 4> kPairs{
      {{begin, end}, {take, release}, {take_shared, release_shared}, {wait, release}}};
  std::mt19937 random(seed);
  const auto below = [&](std::size_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  for (std::uint32_t lock = 0; lock < 40; ++lock) writer.name(detail::NameKind::lock, lock, "queue");
  std::array<std::vector<std::pair<log::EventKind, std::uint32_t>>, 2> closers;
  std::array<std::uint32_t, 2> threads{1, 2};
  for (std::int64_t time = 0; time < 4'000'000; time += 1000 * std::int64_t{below(2)}) {
    const std::uint32_t stream = below(2);
    const auto add = [&](log::EventKind kind, std::uint32_t subject, std::uint32_t site) {
      // The two streams never share a timestamp, since the order of a late event within a tie is unspecified.
      writer.add(stream,
                 {Ticks{stream + (below(900) == 0 ? time - 50'000 : time)}, kind, threads[stream], subject, site});
    };
    const std::uint32_t subject = below(200) == 0 ? below(40) : 0;
    if (below(150) == 0) {
      add(kRare[below(kRare.size())], subject, 1);
    } else if (closers[stream].size() > below(3)) {
      add(closers[stream].back().first, closers[stream].back().second, 0);
      closers[stream].pop_back();
    } else {
      const auto [opening, closing] = kPairs[below(kPairs.size())];
      add(opening, subject, 0);
      if (opening == wait) add(obtain, subject, 0);
      closers[stream].emplace_back(closing, subject);
    }
    if (below(2000) == 0) threads[stream] += 2;
    if (below(200) == 0) writer.flush();
  }
  writer.flush();
}

using IndexLaw = Workspace;

TEST_F(IndexLaw, ARangeIsWhatCuttingTheWholeLogGives) {
  EXPECT_TRUE(holds({.cases = 200, .required_tags = {"indexed"}}, [&](Case& example) {
    std::ofstream output(path("run"), std::ios::binary);
    detail::BinaryWriter writer(output, detail::BinaryWriter::Order::stamped);
    write_busy_streams(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()), writer);
    const std::streampos size = output.tellp();
    if (*rc::gen::arbitrary<bool>()) log::add_index(path("run"), writer);
    if (output.tellp() != size) example.tag("indexed");
    writer.finish();

    const log::Range range{.from = Duration{*rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(1, 3'900'000))}};
    const log::Log part = log::read_binary_log(log::Spool(path("run")), {}, range).trace;
    log::Log whole = log::read_binary_log(log::Spool(path("run"))).trace;
    log::RangeCutter cutter(range);
    for (const log::Event& event : whole.events) cutter.add(event);
    std::move(cutter).finish(whole);
    RC_ASSERT(log::to_text(part) == log::to_text(whole));
    RC_ASSERT(part.events[part.events.size() - 1].line == whole.events[whole.events.size() - 1].line);
  }));
}

TEST(Law, NoFalseFindingCrossesAGap) {
  EXPECT_TRUE(holds({.cases = 600, .required_tags = {"something dropped"}}, [](Case& example) {
    const log::Log whole = log::parse_text_log(models::text_of(*lock_histories())).trace;
    if (whole.events.empty() || !analysis::analyse(whole).findings.empty()) return;
    const std::uint32_t from = *rc::gen::inRange(0U, whole.events.size());
    const std::uint32_t to = from + *rc::gen::inRange(1U, 20U);
    const log::Event first_lost = whole.events[from];
    log::Log holed = whole;
    holed.events = {};
    for (std::uint32_t index = 0; index < whole.events.size(); ++index) {
      if (index == from)
        holed.events.push_back(log::Event::of_thread(first_lost.time, first_lost.thread, log::EventKind::gap));
      if (index < from || index >= to || whole.events[index].thread != first_lost.thread)
        holed.events.push_back(whole.events[index]);
    }
    example.tag("something dropped");
    // lock_order_incomplete is allowed: it reports no bug, only that the gap hides whether a lock order is safe.
    const std::ptrdiff_t doubts = std::ranges::count(analysis::analyse(holed).findings,
                                                     log::FindingKind::lock_order_incomplete, &log::Finding::kind);
    example.require_clean_replay(log::to_text(holed) + "expect findings count=" + std::to_string(doubts) + "\n");
  }));
}

TEST(Law, WriteThenReadIsTheIdentity) {
  EXPECT_TRUE(holds({.cases = 500}, [](Case& example) {
    const std::string text = models::text_of(*any_scripts());
    const std::string written = log::to_text(log::parse_text_log(text));
    example.require_clean_replay(written + expecting(results_of(text)));
    RC_ASSERT(log::to_text(log::parse_text_log(written)) == written);
    const auto sorted_lines = [](const std::string& log_text) {
      std::multiset<std::string> lines;
      std::istringstream input(log_text);
      for (std::string line; std::getline(input, line);) lines.insert(line.substr(0, line.find(" start=0")));
      return lines;
    };
    RC_ASSERT(sorted_lines(written) == sorted_lines(text));
  }));
}

TEST(Law, AnyNameSurvivesWritingAndReading) {
  EXPECT_TRUE(holds({.cases = 2000, .required_tags = {"quoted", "bare"}}, [](Case& example) {
    const std::string name = *awkward_names();
    example.tag(log::as_field(name) == name ? "bare" : "quoted");
    log::LogFile file;
    log::Log& log = file.trace;
    log.events.push_back(log::Event::on_lock(Time{1}, log.threads.intern(name), log::EventKind::obtain,
                                             log.locks.intern(name), log.sites.intern(name)));
    const std::string text = log::to_text(log);
    example.require_clean_replay(check::with_updated_expectations(text, check::replay(file)));
    const log::Log read = log::parse_text_log(text).trace;
    RC_ASSERT(read.threads[read.events[0].thread] == name && read.locks[LockId{0}] == name &&
              read.sites[SiteId{0}] == name);
  }));
}

TEST(Law, RenamingThreadsChangesNothingElse) {
  EXPECT_TRUE(holds({.cases = 500}, [](Case& example) {
    Script script = *any_scripts();
    std::vector<Statement> results = results_of(models::text_of(script));
    // The renaming reverses the order of the thread ids, and leaves the idle thread alone.
    const auto renamed = [](int thread) { return thread == 0 ? 0 : 1'000'000 - 4096 * thread; };
    const auto rename = [&](std::string& name) { name = std::to_string(renamed(std::stoi(name))); };
    for (Step& step : script.steps) {
      step.thread = renamed(step.thread);
      if (step.verb == Verb::switch_to) step.subject = renamed(step.subject);
    }
    drop_figures(results, {"cycle"});
    for (Statement& result : results) {
      if (result.subject[0] == "thread" || result.subject.size() == 3) rename(result.subject.back());
      if (result.figures.back().key == "thread") rename(result.figures.back().value);
    }
    example.require_clean_replay(models::text_of(script) + expecting(results));
  }));
}

TEST(Law, ShiftingTimeChangesNothingElse) {
  EXPECT_TRUE(holds({.cases = 500}, [](Case& example) {
    Script script = *any_scripts();
    std::vector<Statement> results = results_of(models::text_of(script));
    drop_figures(results, {"time"});
    std::erase_if(results, [](const Statement& result) { return result.subject[0] == "thread"; });
    const std::int64_t shift =
        *rc::gen::element<std::int64_t>(-50, 1, -9'223'372'036'854'770'000, 9'223'000'000'000'000'000);
    for (Step& step : script.steps) step.time += shift;
    example.require_clean_replay(models::text_of(script) + expecting(results));
  }));
}

TEST(Law, ClosedSegmentsOfAPrefixNeverChange) {
  EXPECT_TRUE(holds({.cases = 500, .required_tags = {"closed segment"}}, [](Case& example) {
    Script script = *any_lock_histories();
    std::ranges::stable_sort(script.steps, {}, &Step::time);
    example.set_fixture(models::text_of(script) + models::predict(script).expectations);
    const log::Log whole_log = log::parse_text_log(models::text_of(script)).trace;
    script.steps.resize(*rc::gen::inRange<std::size_t>(0, script.steps.size() + 1));
    const log::Log prefix_log = log::parse_text_log(models::text_of(script)).trace;
    const analysis::Analysis whole = analysis::analyse(whole_log);
    const analysis::Analysis prefix = analysis::analyse(prefix_log);
    for (std::size_t lock = 0; lock < prefix.locks.size(); ++lock) {
      for (const LockThread& thread : prefix.timelines[lock].threads()) {
        const std::span<const Segment> closed =
            thread.segments().first(thread.segments().size() - (thread.state() == LockState::none ? 0 : 1));
        const std::span<const Segment> later = whole.timelines[lock].find(thread.id())->segments();
        RC_ASSERT(later.size() >= closed.size() && std::ranges::equal(closed, later.first(closed.size())));
        if (!closed.empty()) example.tag("closed segment");
      }
    }
  }));
}

TEST(Law, LocksAreIndependent) {
  EXPECT_TRUE(holds({.cases = 500, .required_tags = {"other locks"}}, [](Case& example) {
    const Script script = *any_lock_histories();
    Script alone = script;
    if (std::erase_if(alone.steps, [](const Step& step) { return step.subject != 0; }) != 0) example.tag("other locks");
    std::vector<Statement> results = results_of(models::text_of(alone));
    std::erase_if(results,
                  [](const Statement& result) { return result.subject[0] != "lock" || result.subject[1] != "l0"; });
    drop_figures(results, {"lost_ns"});  // It runs up to the whole log's last time.
    example.require_clean_replay(models::text_of(script) + expecting(results));
  }));
}

TEST(Law, KeepingLessChangesNoFigure) {
  EXPECT_TRUE(holds({.cases = 1500}, [](Case& example) {
    const std::string text = models::text_of(*rc::gen::oneOf(any_scripts(), any_lock_histories()));
    example.set_fixture(text);
    const log::LogFile file = log::parse_text_log(text);
    const std::size_t top = *rc::gen::inRange<std::size_t>(1, 4);
    const auto summary_with = [&](const analysis::Options& options) {
      std::ostringstream summary;
      report::write_summary(check::replay(file, {}, options), "log", top, summary);
      return summary.str();
    };
    RC_ASSERT(summary_with({.detail = analysis::Detail::families, .rows = top}) == summary_with({}));
  }));
}

TEST(Law, SpooledEventsComeBackAsTheyWere) {
  EXPECT_TRUE(holds({.cases = 30}, [](Case& example) {
    const std::string text =
        models::text_of(*any_scripts()) + "-9000000000000000000 A start\n9000000000000000000 A exit\n";
    example.set_fixture(text);
    const log::LogFile file = log::parse_text_log(text);
    const log::EventStore& once = file.trace.events;
    log::EventStore repeated;
    while (repeated.size() < 3 * log::EventStore::kBlockEvents) repeated.push_back(once[repeated.size() % once.size()]);
    const auto fields = [](const log::Event& event) {
      return std::tuple(raw(event.time), raw(event.thread), event.line, raw(event.kind()), event.subject(),
                        event.detail());
    };
    for (std::uint32_t index = 0; index < repeated.size(); ++index)
      RC_ASSERT(fields(repeated[index]) == fields(once[index % once.size()]));
  }));
}

TEST(Law, RealHistoriesHaveNoFindingsButCycles) {
  EXPECT_TRUE(holds({.cases = 500}, [](Case& example) {
    const Script script = *rc::gen::oneOf(lock_histories(), ring_histories(), switch_streams());
    example.require_clean_replay(models::text_of(script) + "expect findings count=" +
                                 std::to_string(models::predict(script).cycles.size()) + '\n');
  }));
}

TEST(Law, NoInputTripsAnInvariant) {
  using Edits = std::vector<std::pair<std::uint16_t, std::string>>;
  EXPECT_TRUE(holds({.cases = 3000, .required_tags = {"refused", "replayed", "extreme times"}}, [](Case& example) {
    Script script = *any_scripts();
    if (*rc::gen::arbitrary<bool>() && !script.steps.empty()) {
      script.steps.front().time = std::numeric_limits<std::int64_t>::min();
      script.steps.back().time = std::numeric_limits<std::int64_t>::max();
      example.tag("extreme times");
    }
    std::string text = models::text_of(script);
    const rc::Gen<std::string> replacements =
        rc::gen::oneOf(awkward_names(), rc::gen::element<std::string>("0", "1", "2", "-", ""));
    for (const auto& [place, replacement] :
         *rc::gen::resize(2, rc::gen::container<Edits>(rc::gen::pair(
                                 rc::gen::resize(100, rc::gen::arbitrary<std::uint16_t>()), replacements)))) {
      text.replace(place % text.size(), 1, replacement);
    }
    try {
      example.require_clean_replay(text);
      example.tag("replayed");
    } catch (const log::InputError& error) {
      RC_ASSERT(error.line() >= 1U);
      example.tag("refused");
    }
  }));
}

TEST(Property, AFailureIsSavedAsAShrunkFixtureThatFailsAgain) {
  const testing::AssertionResult result = holds({}, [](Case& example) {
    example.require_clean_replay(models::text_of(*damaged(lock_histories())) + "expect findings count=0\n");
  });
  ASSERT_FALSE(result);
  EXPECT_THAT(result.message(), testing::HasSubstr("ringside replay "));
  const log::LogFile saved = formats::load(fixture_path());
  EXPECT_LE(saved.trace.events.size(), 4U);
  EXPECT_EQ(check::replay(saved).failures.size(), 1U);
  std::filesystem::remove(fixture_path());
}

TEST(Property, FailsWhenARequiredClassIsNeverGenerated) {
  const testing::AssertionResult result = holds({.cases = 20, .required_tags = {"overlap"}}, [](Case& example) {
    example.require_match_with_models(*lock_histories());
  });
  ASSERT_FALSE(result);
  EXPECT_THAT(result.message(), testing::HasSubstr("no case was of the class \"overlap\""));
}

}  // namespace
}  // namespace ringside::generators
