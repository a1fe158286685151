#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "check/expectations.hpp"
#include "formats/load.hpp"
#include "log/text/reader.hpp"
#include "log/text/writer.hpp"

namespace ringside::log {
namespace {

using testing::HasSubstr;

LogFile loaded(const std::string& text) {
  std::istringstream input(text);
  return formats::load(input);
}

std::string refusal_of(const std::string& text) {
  try {
    return "accepted: " + to_text(loaded(text));
  } catch (const InputError& error) {
    return fmt::format("{}: {}", error.line(), error.what());
  }
}

std::string failures_of(const std::string& text) {
  const LogFile file = parse_text_log(text);
  std::string failures;
  for (const check::Failure& failure : check::replay(file).failures)
    failures += fmt::format("{}: {}\n", failure.line, failure.message);
  return failures;
}

std::string updated(const std::string& text) {
  const LogFile file = parse_text_log(text);
  return check::with_updated_expectations(text, check::replay(file));
}

TEST(TextLog, ReadsTheSameHoweverItWasSavedOrTyped) {
  const std::string clean = "ringside 1\nlock m shared\n5 A wait m at=a.cpp:1\n7 1 switch 0 cpu=2 reason=sleep\n";
  for (const char* const variant : {
           "lock m shared\n5 A wait m at=a.cpp:1\n7 1 switch 0 cpu=2 reason=sleep",
           "\xEF\xBB\xBFringside 1\r\n\r\nlock m shared\r\n5 A wait m at=a.cpp:1\r\n7 1 switch 0 cpu=2 reason=sleep\r",
           "RINGSIDE 1\nLock m SHARED # why\n\t+5\t\"A\"  Wait m AT=\"a.cpp:1\"\n7 1 SWITCH 0 Reason=SLEEP CPU=2  \n",
           "Bob's \"capture\n====\n\nringside 1\nlock m shared\n5 A wait m at=a.cpp:1\n7 1 switch 0 cpu=2 "
           "reason=sleep\n",
       }) {
    EXPECT_EQ(to_text(loaded(variant)), clean) << variant;
  }
}

TEST(TextLog, KeepsNamesAsTheyAre) {
  const Log log = parse_text_log(R"(1 worker#1 obtain "a \"b\" \\" at="C:\x64\new.cpp:3")").trace;
  EXPECT_EQ(log.threads[log.events[0].thread], "worker#1");
  EXPECT_EQ(log.locks[LockId{0}], R"(a "b" \)");
  EXPECT_EQ(log.sites[SiteId{0}], R"(C:\x64\new.cpp:3)");
}

TEST(TextLog, TellsApartNamesOfEveryLengthThatDifferInOneByte) {
  NameTable<ThreadId> names;
  std::uint32_t count = 0;
  for (std::size_t length = 1; length <= 40; ++length) {
    for (std::size_t place = 0; place < length; ++place) {
      const std::string name = std::string(length, 'a').replace(place, 1, "b");
      ASSERT_EQ(names.intern(name), ThreadId{count}) << name;
      ASSERT_EQ(names.find(name), ThreadId{count++}) << name;
    }
  }
}

TEST(TextLog, ReadsLinesAcrossItsBuffer) {
  const std::string long_name(300'000, 'n');
  std::string text = "0 A wait " + long_name + "\n";
  for (int line = 0; line < 30'000; ++line) text += fmt::format("{} A cancel m\r\n", line);
  const Log log = parse_text_log(text).trace;
  EXPECT_EQ(log.locks[LockId{0}], long_name);
  EXPECT_EQ(log.locks.size(), 2U);
  EXPECT_EQ(log.events.back().line, 30'001U);
}

TEST(TextLog, RefusesBadInputWithLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0 A obtain", "2: a field is missing"},
      {"0 io thread obtain m", "2: unknown verb \"thread\""},
      {"0 A obtain my lock", "2: unexpected \"lock\""},
      {"0 'io thread' obtain m", "2: quote a name with straight double quotes"},
      {"0 \"A obtain m", "2: a quote is not closed"},
      {"0 \"A\"B obtain m", "2: text follows a closing quote"},
      {"1.5 A obtain m", "2: the time must be a whole number"},
      {"9223372036854775808 A obtain m", "2: the time must be a whole number"},
      {"0 A mark m", "2: a field is missing"},
      {"0 1 switch 2 cpu=-1", "2: the CPU must be a whole number from 0 to 65535"},
      {"0 1 switch 2 cpu=0 reason=nap", "2: unknown reason \"nap\""},
      {"0 A claim", "2: a ring step needs"},
      {"ring 2\nring 4", "3: a log has only one ring"},
      {"pause nan", "2: the cost of a pause must be a number"},
      {"lock m mutex\n0 A wait_shared m", "3: lock \"m\" is declared a mutex"},
      {"lock m mutex\nlock m shared", "3: lock \"m\" was declared differently"},
      {"expect lock m", "2: nothing is expected"},
      {"0 A wait m\r1 A obtain m", "2: a carriage return inside the line"},
      {"0\u00A0A obtain m", "2: the line has a no-break space"},
      {"0 A \x1B[31mobtain\x1B[0m m", "2: the line has a terminal's colour codes"},
      {"Results", "2: a line starts with a time"},
      {"#" + std::string(17 << 20, 'x'), "2: the line is longer than the limit"},
  };
  for (const auto& [body, refusal] : cases)
    EXPECT_THAT(refusal_of("ringside 1\n" + body), testing::StartsWith(refusal));
}

TEST(TextLog, AMistypedEventAboveTheHeaderIsNoTitle) {
  EXPECT_THAT(refusal_of("0 A obtian m\nringside 1\n"), testing::StartsWith("1: unknown verb"));
}

TEST(Load, RefusesWhatIsOfNoKnownFormat) {
  EXPECT_THAT(refusal_of(""), HasSubstr("not a Ringside log"));
  EXPECT_THAT(refusal_of("# Notes\nlock the door\n"), HasSubstr("not a Ringside log"));
  EXPECT_THAT(refusal_of(std::string("\177ELF\0\0", 6)), HasSubstr("binary data"));
  EXPECT_THAT(refusal_of(std::string("\xFF\xFEr\0i\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of("# old Mac\r0 A wait m\r"), HasSubstr("bare carriage return"));
  EXPECT_THAT(refusal_of("ringside-schedule 1\n"), HasSubstr("RINGSIDE_REPLAY"));
  EXPECT_THROW(loaded(std::string(17 << 20, '{')), UnknownFormat);
  EXPECT_THAT(refusal_of("# tracer: nop\n"), HasSubstr("no sched_switch event"));
}

TEST(Expectations, AMismatchShowsLineExpectedAndActual) {
  const std::string events = "0 A obtain m\n5 A release m\n";
  EXPECT_EQ(failures_of(events + "EXPECT Lock m HOLD_NS=5 contended=NO"), "");
  EXPECT_EQ(failures_of(events + "expect lock m hold_ns=6"), "3: lock m: expected hold_ns=6, actual hold_ns=5\n");
  EXPECT_EQ(failures_of(events + "expect owner m 2 thread=a"), "3: owner m 2: expected thread=a, actual thread=A\n");
  EXPECT_EQ(failures_of(events + "expect lock n hold_ns=5"), "3: lock n: expected, but not in the replay\n");
  EXPECT_THAT(failures_of(events + "expect lock m hold=5"), HasSubstr("it has no figure hold"));
}

TEST(Expectations, ARefusalMustComeAndHaveTheCause) {
  EXPECT_EQ(failures_of("expect refusal cause=verb\n0 A relase m"), "");
  EXPECT_THAT(failures_of("expect refusal cause=quote\n0 A relase m"), HasSubstr("actual: unknown verb"));
  EXPECT_THAT(failures_of("expect refusal cause=verb\n0 A release m"), HasSubstr("the log was accepted"));
}

TEST(Expectations, UpdateRewritesThemAndKeepsCommentsAndLineEndings) {
  const std::string text = updated(
      "# why\r\nexpect ticks 1 us=9  # kept\r\nticks 0 5 1000 # five\r\nexpect ticks 2 us=1 # stale\r\nexpect ring "
      "claims=1");
  EXPECT_EQ(text,
            "# why\r\nexpect ticks 1 us=5000 ns=5000000  # kept\r\nticks 0 5 1000 # five\r\n# stale\r\nexpect findings "
            "count=0\r\n");
  EXPECT_EQ(updated(text), text);
}

TEST(Expectations, ALongListIsStoredAsAChecksumThatStillCatchesAChange) {
  std::string events;
  for (int hold = 0; hold < 300; ++hold) events += "1 A obtain m\n1 A release m\n";
  const std::string text = updated(events);
  EXPECT_THAT(text, HasSubstr("segments=checksum:"));
  EXPECT_EQ(failures_of(text), "");
  EXPECT_THAT(failures_of("1 A obtain m\n" + text), HasSubstr("expected segments=checksum:"));
}

}  // namespace
}  // namespace ringside::log
