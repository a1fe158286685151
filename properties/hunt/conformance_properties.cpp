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
    const auto one_of_the_first = [](std::size_t names) {
      return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, static_cast<int>(names) * 512));
    };
    std::vector<int> codes = *rc::gen::container<std::vector<int>>(one_of_the_first(kGeneratedCalls.size()));
    // Start with three calls that open descriptors, or most calls would only get EBADF.
    for (int count = 0; count < 3; ++count) codes.insert(codes.begin(), *one_of_the_first(kCallsThatOpen));
    std::string calls;
    for (const int code : codes)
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
