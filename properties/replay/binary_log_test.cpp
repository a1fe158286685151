#include "log/binary/binary_log.hpp"

#include <gmock/gmock.h>
#include <ringside/detail/binary_writer.hpp>

#include "check/replay.hpp"
#include "log/text/reader.hpp"
#include "replay/workspace.hpp"

namespace ringside {
namespace {

using detail::BinaryWriter;
using log::EventKind;
using log::FindingKind;
using testing::HasSubstr;
using BinaryLog = Workspace;

constexpr std::uint32_t kTurns = 40;

/// Three threads take turns at a lock inside a scope, in chunks of a few events.
std::string capture_in_small_chunks() {
  std::ostringstream file;
  BinaryWriter writer(file, BinaryWriter::Order::stamped);
  writer.name(detail::NameKind::lock, 7, "jobs");
  std::int64_t time = 0;
  for (std::uint32_t turn = 0; turn < kTurns; ++turn) {
    for (const EventKind kind : {EventKind::begin, EventKind::take, EventKind::release, EventKind::end}) {
      writer.add(turn % 3, {Ticks{++time}, kind, turn % 3 + 1, 7});
      if (time % 13 == 0) writer.flush();
    }
  }
  writer.finish();
  return file.str();
}

std::vector<FindingKind> findings_in(const log::LogFile& file) {
  std::vector<FindingKind> kinds;
  for (const log::Finding& finding : check::replay(file).analysis.findings) kinds.push_back(finding.kind);
  return kinds;
}

TEST_F(BinaryLog, TheChecksumIsCrc32) {
  EXPECT_EQ(detail::checksum("123456789"), 0xCBF4'3926);
  EXPECT_EQ(detail::checksum("The quick brown fox jumps over the lazy dog"), 0x414F'A339U);
}

TEST_F(BinaryLog, CutAnywhereItGivesItsWholeChunksAndOneFinding) {
  const std::string file = capture_in_small_chunks();
  EXPECT_THAT(findings_in(log::read_binary_log(file)), testing::IsEmpty());
  std::uint32_t most_events = 0;
  for (std::size_t length = 16; length < file.size(); ++length) {
    const log::LogFile read = log::read_binary_log(file.substr(0, length));
    ASSERT_THAT(findings_in(read), testing::ElementsAre(FindingKind::truncated)) << length;
    ASSERT_GE(read.trace.events.size(), std::exchange(most_events, read.trace.events.size()));
  }
  EXPECT_GE(most_events, 5 * kTurns);
}

TEST_F(BinaryLog, AStreamThatACheckpointCallsWholeHasNoGapUntilMoreEventsFollow) {
  std::ostringstream file;
  BinaryWriter writer(file, BinaryWriter::Order::stamped);
  for (const std::uint32_t stream : {0U, 1U}) writer.add(stream, {Ticks{1}, EventKind::take, stream + 1, stream});
  writer.checkpoint(Ticks{50}, std::array{0U, 2U});
  const auto gaps_and_end = [&] {
    const log::LogFile read = log::read_binary_log(file.str());
    const analysis::Analysis analysis = analysis::analyse(read.trace);
    return std::pair(analysis.gaps, analysis.last_time);
  };
  EXPECT_EQ(gaps_and_end(), std::pair(std::uint64_t{1}, Time{50}));
  writer.add(1, {Ticks{60}, EventKind::release, 2, 1});
  writer.flush();
  EXPECT_EQ(gaps_and_end(), std::pair(std::uint64_t{2}, Time{60}));
}

TEST_F(BinaryLog, DamagedAnywhereItLosesOneChunkAndGivesOneFinding) {
  const std::string file = capture_in_small_chunks();
  for (std::size_t place = 16; place < file.size(); ++place) {
    std::string damaged = file;
    damaged[place] ^= 0x10;
    const log::LogFile read = log::read_binary_log(damaged);
    ASSERT_THAT(findings_in(read), testing::ElementsAre(testing::AnyOf(FindingKind::damaged, FindingKind::truncated)))
        << place;
    ASSERT_GE(read.trace.events.size(), 5 * kTurns - 10) << place;
  }
}

TEST_F(BinaryLog, ConvertsEveryFixtureBothWays) {
  const Outcome outcome =
      run("for log in $(grep -rLi 'expect refusal' " + support::shell_word(RINGSIDE_SOURCE_DIR "/fixtures") +
          " --include '*.replay'); do "
          "ringside convert $log -o a.replay && ringside convert $log -o b.ringside && ringside convert b.ringside -o "
          "c.replay "
          "&& cmp a.replay c.replay && ringside replay b.ringside >/dev/null || exit 1; done");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(BinaryLog, NamesWhatItCannotRead) {
  const std::string file = capture_in_small_chunks();
  const auto complaint = [&](const std::string& bytes) {
    write("a.ringside", bytes);
    const Outcome outcome = run("ringside convert a.ringside -o out.replay");
    return std::to_string(outcome.status) + ' ' + outcome.err;
  };
  EXPECT_THAT(complaint(file.substr(0, 13)), HasSubstr("2 a.ringside: the file ends at byte 13"));
  EXPECT_THAT(complaint(std::string(file).replace(12, 1, "\2")), HasSubstr("of version 2"));
  EXPECT_THAT(complaint(std::string(file).erase(9, 1)), HasSubstr("text mode"));
  EXPECT_THAT(complaint(file + file), HasSubstr("another log follows"));
  EXPECT_THAT(complaint(file.substr(0, 99)),
              HasSubstr("0 a.ringside: truncated: the log was not finished: it ends at byte 99"));
  EXPECT_THAT(run("ringside convert a.ringside -o out.txt").err, HasSubstr("use one of .replay, .ringside"));
}

}  // namespace
}  // namespace ringside
