// Lock orders at a size where a slow search would not finish, and the parts of replay that pick and compare.
#include <numeric>
#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/analysis.hpp"
#include "replay/workspace.hpp"

namespace ringside {
namespace {

using log::EventKind;
using log::FindingKind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class LockOrders : public testing::Test {
 protected:
  /// The thread acquires all the locks, and then releases them in the same order.
  void nest(int thread, const std::vector<int>& locks) {
    for (const int lock : locks) add(thread, EventKind::wait, lock), add(thread, EventKind::obtain, lock);
    for (const int lock : locks) add(thread, EventKind::release, lock);
  }

  std::vector<FindingKind> findings() {
    std::vector<FindingKind> kinds;
    for (const log::Finding& finding : analysis::analyse(log_).findings) kinds.push_back(finding.kind);
    return kinds;
  }

  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

 private:
  void add(int thread, EventKind kind, int lock) {
    log_.add_numbered(log::Event::on_lock(Time{log_.events.size()}, log_.threads.intern(std::to_string(thread + 1)),
                                          kind, log_.locks.intern(std::to_string(lock))));
  }

  log::Log log_;
  std::mt19937 random_{1};
};

TEST_F(LockOrders, OneInversionIsFoundAmongThousandsOfDenselyOrderedLocks) {
  for (int turn = 0; turn < 100'000; ++turn) {
    const int outer = below(1999);
    nest(below(4), {outer, outer + 1 + below(1999 - outer)});
  }
  EXPECT_THAT(findings(), ElementsAre());
  nest(4, {1900, 100});
  EXPECT_THAT(findings(), ElementsAre(FindingKind::lock_order));
}

TEST_F(LockOrders, AThreadMayHoldVeryManyLocks) {
  std::vector<int> all(50'000);
  std::iota(all.begin(), all.end(), 0);
  nest(0, all);
  EXPECT_THAT(findings(), ElementsAre());
  nest(1, {40'000, 7});
  EXPECT_THAT(findings(), ElementsAre(FindingKind::lock_order));
}

TEST_F(LockOrders, ACycleMayHaveAnyLength) {
  for (int philosopher = 0; philosopher < 20'000; ++philosopher)
    nest(philosopher, {philosopher, (philosopher + 1) % 20'000});
  EXPECT_THAT(findings(), ElementsAre(FindingKind::lock_order));
}

TEST_F(LockOrders, AnyOrderIsSafeBehindAGate) {
  for (int turn = 0; turn < 20'000; ++turn) nest(below(4), {1000, below(150), below(150)});
  EXPECT_THAT(findings(), ElementsAre());
}

// There are very many cycles, but none can deadlock: each needs an edge of layer 3 and one of 9, both from thread 0.
TEST_F(LockOrders, AHopelessSearchSaysThatItGaveUp) {
  constexpr int kLayers = 12;
  constexpr int kWidth = 6;
  for (int layer = 0; layer < kLayers; ++layer) {
    for (int pair = 0; pair < kWidth * kWidth; ++pair) {
      const int thread = layer == 3 || layer == 9 ? 0 : 1 + layer * 100 + pair;
      nest(thread, {layer * kWidth + pair / kWidth, (layer + 1) % kLayers * kWidth + pair % kWidth});
    }
  }
  EXPECT_THAT(findings(), ElementsAre(FindingKind::lock_order_incomplete));
}

class Picking : public Workspace {
 protected:
  void SetUp() override {
    Workspace::SetUp();
    write("a.replay",
          "thread 2 reader\n0 1 obtain f@a.cpp:1\n10 2 wait f@a.cpp:1\n20 3 wait f@a.cpp:1\n100 1 release f@a.cpp:1\n"
          "100 2 obtain f@a.cpp:1\n100 2 release f@a.cpp:1\n100 3 obtain f@a.cpp:1\n200 3 release other\n");
  }
};

TEST_F(Picking, FiltersByLockThreadAndTime) {
  const auto json = [&](const std::string& options) { return run("ringside replay --json a.replay " + options).out; };
  EXPECT_THAT(json(""), testing::AllOf(HasSubstr("\"lost_ns\":170"), HasSubstr("unmatched_release")));
  EXPECT_THAT(json("--lock 'f@*'"), Not(HasSubstr("other")));
  EXPECT_THAT(json("--thread reader"), testing::AllOf(HasSubstr("true,\"lost_ns\":90"), Not(HasSubstr("\"3\""))));
  EXPECT_THAT(json("--from 50ns --to 0.1us"),
              testing::AllOf(HasSubstr("true,\"lost_ns\":100"), HasSubstr("\"findings\":[]")));
  EXPECT_THAT(run("ringside replay a.replay --lock none").err, HasSubstr("no lock is named \"none\""));
  EXPECT_THAT(run("ringside replay a.replay --from 5").err, HasSubstr("a number and a unit"));
  EXPECT_THAT(run("ringside replay a.replay --from 5s").err, HasSubstr("the log lasts 200 ns"));
}

TEST_F(Picking, ARangeWithNoEventKeepsWhatIsOpenThroughIt) {
  write("b.replay",
        "0 0 switch 1 cpu=0\n0 1 obtain m\n1 1 mark m at=flush\n10 2 wait m\n90 1 switch 0 cpu=0\n100 1 release m\n");
  EXPECT_THAT(run("ringside replay --json b.replay --from 20ns --to 30ns").out,
              testing::AllOf(HasSubstr("true,\"lost_ns\":10,"), HasSubstr("\"holder_site\":\"flush\"")));
  EXPECT_THAT(run("ringside replay --json b.replay --from 20ns").out, HasSubstr("\"run_ns\":70"));
}

TEST_F(Picking, ANotifierThatSleptAtTheSamePlaceDoesNotMakeAnIdlePoolADeadlock) {
  const auto status = [&](std::string_view site, std::string_view more) {
    write("b.replay",
          fmt::format("0 main start\n1 B await c at={}\n2 B resume c\n3 B notify c\n{}"
                      "10 A obtain m\n11 A await c at=take\n11 A block 0\n12 B wait m\n900000000 main obtain x\n",
                      site, more));
    return run("ringside replay --fail-on deadlock b.replay").status;
  };
  EXPECT_EQ(status("take", ""), 0);
  EXPECT_EQ(status("start_up", ""), 1);
  EXPECT_EQ(status("start_up", "4 C await c at=take\n5 C resume c\n6 C notify c\n"), 0);
}

TEST_F(Picking, ARangeKeepsWhatIsLeftOfManyHoldsWithTheirMarks) {
  std::string text;
  for (int stripe = 0; stripe < 100; ++stripe) text += fmt::format("0 A obtain s{}\n", stripe);
  text += "1 A mark s7 at=flush\n";
  for (int stripe = 0; stripe < 100; ++stripe) text += stripe == 7 ? "" : fmt::format("2 A release s{}\n", stripe);
  write("b.replay", text + "10 B wait s6\n10 B wait s7\n20 B cancel s6\n20 B cancel s7\n");
  EXPECT_THAT(run("ringside replay b.replay --from 5ns").out,
              testing::AllOf(testing::ContainsRegex("10 ns +s7 +flush"), Not(testing::ContainsRegex("holds +s[^7]"))));
}

TEST_F(Picking, ComparesLocksAcrossAnEdit) {
  write("b.replay",
        "0 1 obtain f@a.cpp:9#2\n0 2 wait f@a.cpp:9#2\n17 1 release f@a.cpp:9#2\n17 2 obtain f@a.cpp:9#2\n");
  EXPECT_THAT(run("ringside compare a.replay b.replay").out, HasSubstr("f@a.cpp  170 ns -> 17 ns    -90%"));
  EXPECT_THAT(run("ringside compare --json a.replay b.replay").out,
              HasSubstr(R"("after":{"length_ns":17,"locks":[{"name":"f@a.cpp","lost_ns":17,)"));
}

TEST_F(Picking, TheOutputIsTheSameOnAnyNumberOfThreads) {
  std::mt19937 random(1);
  std::string text;
  for (int line = 0; line < 150'000; ++line) {
    text += fmt::format("{} t{} {} l{} at=s{}\n", line, random() % 5, log::kEventVerbs[random() % 8], random() % 9,
                        random() % 3);
  }
  write("big.replay", text);
  EXPECT_EQ(run("for n in 1 2 5; do ringside replay --json -j $n big.replay >$n.json; done; cmp 1.json 2.json && cmp "
                "1.json 5.json && test -s 1.json")
                .status,
            0);
}

}  // namespace
}  // namespace ringside
