#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "check/replay.hpp"
#include "formats/load.hpp"
#include "log/text/writer.hpp"
#include "replay/workspace.hpp"

namespace ringside {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Record : public Workspace {
 protected:
  Outcome record(const std::string& command) const { return run("ringside record -o run.ringside -- " + command); }

  /// A command's prefix that preloads one of the tests' libraries behind the recorder's.
  static std::string with_library(const std::string& name) {
    return fmt::format(R"(sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"' {}/../lib/subjects/libringside_{}.so )",
                       support::shell_word(RINGSIDE_BIN_DIR), name);
  }

  /// How often each lock was obtained in the last recording, which must have no dropped events and no lock findings.
  [[nodiscard]] std::map<std::string, std::uint32_t> obtains() const {
    const log::LogFile file = formats::load(path("run.ringside"));
    const check::Replay replay = check::replay(file);
    EXPECT_EQ(replay.analysis.dropped + replay.analysis.gaps + replay.failures.size(), 0U);
    for (const log::Finding& finding : replay.analysis.findings) EXPECT_EQ(log::name_of(finding.kind), "lost_switch");
    std::map<std::string, std::uint32_t> counts;
    for (const analysis::LockResult* const lock : replay.analysis.selected_locks())
      counts[file.trace.locks[lock->id]] = lock->figures.obtains;
    return counts;
  }

  [[nodiscard]] std::string text() const { return log::to_text(formats::load(path("run.ringside"))); }
  [[nodiscard]] std::string summary() const { return run("ringside replay run.ringside").out; }
};

}  // namespace ringside
