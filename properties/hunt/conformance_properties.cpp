// Generated sequences of calls on descriptors, timers, signals and processes, run plainly and hunted.
#include "generators/property.hpp"
#include "hunt/conformance/generated_call.hpp"
#include "replay/workspace.hpp"

namespace ringside::generators {
namespace {

using GeneratedCalls = Workspace;

TEST_F(GeneratedCalls, GetTheSameAnswersPlainlyAndHunted) {
  EXPECT_TRUE(holds({.cases = 120, .required_tags = {"EINTR", "EAGAIN", "EBADF"}}, [&](Case& example) {
    // One number for each call, since RapidCheck's other generators are slow to compile.
    const rc::Gen<int> any_call =
        rc::gen::resize(rc::kNominalSize, rc::gen::inRange<int>(0, kGeneratedCalls.size() * 512));
    std::string calls;
    for (const int code : *rc::gen::container<std::vector<int>>(any_call))
      calls += fmt::format("{} {} {} {}\n", kGeneratedCalls[code / 512], code / 64 % 8, code / 8 % 8, code % 8);
    write("calls", calls);
    const Outcome outcome =
        run("ringside-conformance generated >expected && ringside hunt --runs 2 --max-delay 0 -- ringside-conformance "
            "generated expected");
    for (const char* const error : {"EINTR", "EAGAIN", "EBADF"}) {
      if (read("expected").find(error) != std::string::npos) example.tag(error);
    }
    if (outcome.status != 0) RC_FAIL(calls + outcome.out + outcome.err);
  }));
}

}  // namespace
}  // namespace ringside::generators
