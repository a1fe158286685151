// Every kind of hang, however the recording is cut.
#include "replay/record_workspace.hpp"

namespace ringside {
namespace {

/// For each mode of the subject, what its deadlock says. Empty when it has none.
const std::map<std::string, std::string> hangs{{"join", "holds outer .*waits for thread"},
                                               {"busy", "holds outer .*waits for thread"},
                                               {"future", "waits for outer"},
                                               {"static", "value_made_under_outer"},
                                               {"once", "waits for thread"},
                                               {"barrier", "meet_under_a_lock"},
                                               {"retake", "inner"},
                                               {"monitor", "changed"},
                                               {"reread", "table"},
                                               {"exited", "outer"},
                                               {"cancelled", "outer"},
                                               {"fork", "outer"},
                                               {"standstill", "sleeps on changed"},
                                               {"timer", ""},
                                               {"signal", ""},
                                               {"shared", ""},
                                               {"jumped", ""},
                                               {"key", ""},
                                               {"rethrown", ""},
                                               {"retried", ""},
                                               {"reader", ""},
                                               {"idle", ""},
                                               {"followers", ""},
                                               {"forked", ""},
                                               {"slow", ""}};

class RecordedHang : public Record {
 protected:
  void record_all(std::string_view options) const {
    std::string all;
    for (const auto& [mode, words] : hangs)
      all += fmt::format("timeout -s KILL 60 ringside record {1} -o {0}.ringside -- ringside-hang-subject {0} & ", mode,
                         options);
    prepare(all + "wait");
  }

  void expect_each_deadlock(std::string_view options = "") const {
    for (const auto& [mode, words] : hangs) {
      const Outcome gate = run(
          fmt::format("ringside replay {} --fail-on deadlock,overlap,unmatched_release {}.ringside", options, mode));
      EXPECT_EQ(gate.status, words.empty() ? 0 : 1) << mode << options;
      EXPECT_THAT(gate.err, ContainsRegex(words.empty() ? "^$" : "deadlock.*" + words)) << mode << options;
    }
  }
};

TEST_F(RecordedHang, IsFoundInTheWholeAndInALaterRangeAndNotInAServerThatIsIdleOrSlow) {
  record_all("");
  expect_each_deadlock();
  expect_each_deadlock("--from 500ms");
  const Outcome shrunk = run("ringside shrink join.ringside --fail-on deadlock -o small.replay");
  EXPECT_EQ(run(printed_command(shrunk.out)).status, 1);
}

TEST_F(RecordedHang, IsFoundThoughItBeganBeforeTheRecording) {
  record_all("--from 700ms");
  expect_each_deadlock();
}

TEST_F(RecordedHang, IsFoundThoughItBeganBeforeTheEndThatIsKept) {
  record_all("--last 600ms");
  expect_each_deadlock();
}

TEST_F(RecordedHang, IsNotSeenInALockThatAForkedChildWillRelease) {
  for (const std::string mode : {"forked", "reader"}) {
    prepare("ringside record --to 700ms -o run.ringside -- ringside-hang-subject " + mode);
    EXPECT_EQ(run("ringside replay --fail-on any run.ringside").status, 0) << mode;
  }
}

TEST_F(RecordedHang, IsFoundWhileTheFileIsStillWritten) {
  prepare(
      "timeout -k 5 70 ringside record -o run.ringside -- timeout 60 ringside-hang-subject unending & "
      "timeout 50 sh -c 'until ringside replay run.ringside | grep -q deadlock.*changed; do sleep 0.1; done'; "
      "found=$?; kill $!; wait; exit $found");
}

}  // namespace
}  // namespace ringside
