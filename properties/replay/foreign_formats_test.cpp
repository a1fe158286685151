// Perfetto and Optick files that the tests make themselves, byte by byte.
#include <zlib.h>
#include <zstd.h>

#include <gmock/gmock.h>

#include "formats/load.hpp"
#include "log/text/writer.hpp"
#include "replay/workspace.hpp"

namespace ringside {
namespace {

using Bytes = std::string;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using ForeignFormats = Workspace;

/// As a text log with its findings, or the refusal.
std::string imported(const Bytes& file) {
  std::istringstream input(file);
  try {
    const log::Log log = formats::load(input).trace;
    return log::to_text(log) + (log.notes.empty() ? "" : log.notes.front());
  } catch (const log::InputError& error) {
    return std::string("refused: ") + error.what();
  }
}

Bytes deflated(const Bytes& plain) {
  Bytes packed(compressBound(plain.size()), '\0');
  uLongf size = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size());
  return packed.substr(0, size);
}

Bytes varint(std::uint64_t value) {
  return value < 0x80 ? Bytes(1, static_cast<char>(value)) : static_cast<char>(value | 0x80) + varint(value >> 7);
}
Bytes field(int number, std::uint64_t value) { return varint(number << 3) + varint(value); }
Bytes field(int number, const Bytes& content) { return varint(number << 3 | 2) + varint(content.size()) + content; }
Bytes packet(int number, const Bytes& content) { return field(1, field(number, content)); }

Bytes sched_switch(int time, int from, int to, int state) {
  return field(2, field(1, time) +
                      field(4, field(1, "t" + std::to_string(from)) + field(2, from) + field(4, state) + field(6, to)));
}

Bytes compact_trace() {
  const auto compact = [](int time, int first, int second) {
    return field(4, field(5, "a") + field(5, "b") + field(1, varint(time) + varint(50)) +
                        field(2, varint(0) + varint(0x40)) + field(3, varint(first) + varint(second)) +
                        field(6, varint(1) + varint(0)));
  };
  return packet(1, field(1, 1) + compact(100, 101, 7)) + packet(1, field(1, 1) + compact(200, 8, 9)) +
         packet(1, field(1, 1) + field(3, 1) + compact(300, 101, 0));
}

TEST_F(ForeignFormats, PerfettoBundlesAreMergedByTimeAndThreadsAreNamed) {
  const Bytes trace = packet(1, field(1, 0) + sched_switch(10, 0, 5, 0) + sched_switch(30, 5, 0, 2)) +
                      packet(1, field(1, 1) + sched_switch(20, 6, 0, 0x80)) +
                      packet(2, field(2, field(1, 6) + field(2, "audio") + field(3, 5)));
  EXPECT_EQ(imported(trace),
            "ringside 1\nthread 5 t5\nthread 6 audio\nprocess 5 6\n10 0 switch 5 cpu=0 reason=preempted\n"
            "20 6 switch 0 cpu=1 reason=sleep\n30 5 switch 0 cpu=0 reason=io\n");
}

TEST_F(ForeignFormats, APerfettoThreadKeepsItsLatestName) {
  const auto named = [](int cpu, int time, const Bytes& name) {
    return packet(1, field(1, cpu) + field(2, field(1, time) + field(4, field(1, name) + field(2, 7))));
  };
  EXPECT_THAT(imported(named(0, 900, "new") + named(1, 100, "old")), HasSubstr("thread 7 new\n"));
}

TEST_F(ForeignFormats, CompactSwitchesInferWhoLeftExceptAfterALoss) {
  EXPECT_THAT(
      imported(compact_trace()),
      AllOf(HasSubstr("thread 101 b\n"),
            HasSubstr("100 0 switch 101 cpu=1 reason=preempted\n150 101 switch 7 cpu=1 reason=exited\n200 7 switch 8"),
            HasSubstr("300 0 lost cpu=1\n300 0 switch 101")));
  EXPECT_THAT(imported(compact_trace() + packet(45, field(1, field(3, "5.10.1")))),
              HasSubstr("switch 7 cpu=1 reason=sleep"));
}

TEST_F(ForeignFormats, CompressedPacketsAndGzipChangeNothing) {
  const Bytes trace = compact_trace();
  Bytes zstd(1000, '\0');
  zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), trace.data(), trace.size(), 1));
  EXPECT_EQ(imported(packet(50, deflated(trace))), imported(trace));
  EXPECT_EQ(imported(packet(133, zstd)), imported(trace));
  EXPECT_THAT(imported(packet(133, zstd.substr(0, zstd.size() - 2))), HasSubstr("cut short"));
  write("trace", trace);
  write("log", "0 A wait m\n");
  ASSERT_EQ(run("(head -c 20 trace | gzip; tail -c +21 trace | gzip) >trace.gz && gzip -k log").status, 0);
  EXPECT_EQ(imported(read("trace.gz")), imported(trace));
  EXPECT_EQ(imported(read("log.gz")), imported(read("log")));
  EXPECT_THAT(imported(read("log.gz").substr(0, 30)), HasSubstr("the file ends at byte 30"));
}

TEST_F(ForeignFormats, ACutPerfettoTraceSaysWhereItEndsAndAWildLengthIsRefused) {
  const Bytes trace = compact_trace();
  EXPECT_THAT(imported(trace.substr(0, 50)), AllOf(HasSubstr("150 101 switch"), HasSubstr("ends at byte 50")));
  EXPECT_THAT(imported(trace + '\n' + varint(1ULL << 40)), HasSubstr("refused: the packet before byte"));
  EXPECT_THAT(imported(trace + field(1, varint(1 << 3 | 2) + varint(1000))),
              HasSubstr("refused: the Perfetto packet at byte"));
  EXPECT_THAT(imported(packet(1, field(4, field(1, varint(1))))), HasSubstr("differ in length"));
}

TEST_F(ForeignFormats, OurPerfettoExportReadsBackWithTheSameSchedule) {
  const Outcome outcome =
      run("totals() { ringside replay --json $1 | grep -o '\"switches\":[^[]*'; }; for log in " +
          support::shell_word(RINGSIDE_SOURCE_DIR "/fixtures") + "/*/*.re* " +
          support::shell_word(RINGSIDE_SOURCE_DIR "/fixtures") +
          "/recorded/*; do ringside convert $log -o out.pftrace 2>/dev/null || continue; echo -n x; "
          "[ \"$(totals $log)\" = \"$(totals out.pftrace)\" ] || { echo $log; exit 1; }; done");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_GT(outcome.out.size(), 40U);
}

TEST_F(ForeignFormats, OurPerfettoExportHasAFlowFromTheReleaseToTheWaiter) {
  write("a.replay", "0 A obtain m\n10 B wait m\n20 A release m\n25 B obtain m\n30 B release m\n");
  ASSERT_EQ(run("ringside convert a.replay -o a.pftrace").status, 0);
  const Bytes flow("\1\0\0\0\0\0\0\0", 8);
  const auto event = [](int time, int type, int track, const Bytes& more) {
    return field(8, time) + field(11, field(9, type) + field(11, track) + more);
  };
  EXPECT_THAT(read("a.pftrace"),
              AllOf(HasSubstr(field(60, field(1, 3) + field(5, 2) + field(2, "m"))),
                    HasSubstr(event(20, 2, 3, varint(47 << 3 | 1) + flow)),
                    HasSubstr(event(25, 1, 5, field(23, "holding") + varint(48 << 3 | 1) + flow)),
                    HasSubstr(event(10, 4, 6, field(30, 1))), HasSubstr(event(25, 4, 6, field(30, 0)))));
}

template <typename... Numbers>
Bytes fixed(Numbers... numbers) {
  return (Bytes(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}
Bytes text(const Bytes& content) { return fixed(static_cast<int>(content.size())) + content; }
Bytes block(short type, const Bytes& content) {
  return fixed(26, static_cast<int>(content.size()) + 4, type, std::uint16_t{0xB50F}, 0) + content;
}
Bytes optick(const Bytes& blocks, short flags = 0) {
  return fixed(0xB50FB50F, short{0}, flags) + blocks +
         (flags == 0 ? fixed(26, 0, short{3}, std::uint16_t{0xB50F}) : "");
}

/// Ten nanoseconds a tick; one thread, one fiber and two scopes.
Bytes board(std::int64_t origin = 0) {
  const auto scope = [](const Bytes& name) { return text(name) + text("a.cpp") + Bytes(17, '\0'); };
  return block(0, fixed(100'000'000L, origin, 1) + Bytes(origin == 0 ? 16 : 8, '\0') + fixed(1, 7L, 70) + text("main") +
                      fixed(0, 0, 0) + fixed(1, 0xF1BEL, 0, 2) + scope("frame") + scope("draw") + Bytes(36, '\0'));
}

Bytes switches(std::uint8_t first_reason, std::uint8_t second_reason) {
  const auto change = [](long time, long from, long to, std::uint8_t reason) {
    return fixed(time, from, to, '\1', reason);
  };
  return block(7, fixed(5) + change(0, 0, 7, 0) + change(2, 7, 0, first_reason) + change(3, 0, 7, 0) +
                      change(6, 7, 0, second_reason) + change(9, 0, 7, 0));
}

const Bytes frame = block(1, fixed(0, -1, 0L, 10L, 0, 1, 0L, 10L, 0, 2, 5L, 10L, 1, 0L, 10L, 0));

TEST_F(ForeignFormats, OptickGivesScopesSwitchesAndFibers) {
  const Bytes blocks =
      block(99, "skipped") + board() + frame + block(256, fixed(0, 2, 1L, 4L, 7L, 8L, -1L, 7L)) + switches(30, 39);
  EXPECT_THAT(imported(optick(blocks)),
              AllOf(HasSubstr("thread 7 main\nprocess 70 7\n"), HasSubstr("0 7 begin frame\n10 7 attach 0xf1be\n"),
                    HasSubstr("50 7 begin draw"), HasSubstr("100 7 end\n100 7 end\n")));
  EXPECT_EQ(imported(optick(deflated(blocks), 2)), imported(optick(blocks)));
  write("a.opt", optick(blocks));
  EXPECT_THAT(run("ringside replay a.opt").out, HasSubstr("io 30 ns (30%, 1x), WrQuantumEnd 10 ns (10%, 1x)"));
  EXPECT_THAT(imported(optick(board(1000) + block(1, fixed(0, -1, 0, 0, 0, 0, 1, 5, 6, 1)))),
              HasSubstr("10100 7 begin draw\n10120 7 end"));
}

TEST_F(ForeignFormats, OptickReasonsAreThoseOfItsPlatform) {
  EXPECT_THAT(imported(optick(board() + switches(41, 47))), AllOf(HasSubstr("reason=sleep"), HasSubstr("reason=SWT_")));
  const Bytes on_windows = block(258, fixed(0, 1) + text("Platform") + text("Windows") + fixed(0));
  EXPECT_THAT(imported(optick(on_windows + board() + switches(41, 6))),
              AllOf(Not(HasSubstr("reason=sleep")), HasSubstr("UserRequest")));
}

TEST_F(ForeignFormats, ACutOptickCaptureSaysWhereItEndsAndAWildCountIsRefused) {
  const Bytes file = optick(board() + frame + switches(40, 41));
  EXPECT_THAT(imported(file.substr(0, 360)), AllOf(HasSubstr("begin draw"), HasSubstr("ends at byte 360")));
  EXPECT_THAT(imported(file.substr(0, file.size() - 12)), HasSubstr("before its end marker"));
  EXPECT_THAT(imported(file.substr(0, 30)), HasSubstr("refused: the capture ends at byte 30"));
  EXPECT_THAT(imported(optick(board() + block(7, fixed(-1)))), HasSubstr("cannot hold"));
  EXPECT_THAT(imported(optick(fixed(26, -1, short{0}, std::uint16_t{0xB50F}))), HasSubstr("past the limit"));
  EXPECT_THAT(imported(optick(board() + block(256, fixed(3, 0)))), HasSubstr("names fiber 3"));
  EXPECT_THAT(imported(optick(frame)), HasSubstr("before its description board"));
}

TEST_F(ForeignFormats, ANameCannotEndThePagesScript) {
  write("a.replay", "0 \"</script><!--\" obtain m\n");
  ASSERT_EQ(run("ringside report a.replay -o a.html").status, 0);
  EXPECT_THAT(read("a.html"), AllOf(HasSubstr("\\u003c/script>\\u003c!--"), Not(HasSubstr("<!--"))));
  EXPECT_THAT(run("ringside report a.replay -o a.replay").err, HasSubstr("would replace"));
}

}  // namespace
}  // namespace ringside
