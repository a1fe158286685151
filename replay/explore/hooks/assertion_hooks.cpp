// require, assume, choose, assert and GoogleTest's expectations.
#include <cassert>
#include <cstdlib>
#include <iostream>

#include <fmt/format.h>

#include "explore/hooks/hook.hpp"

using namespace ringside::explorer;

void ringside::detail::requirement_failed(std::string_view what) {
  if (Thread* const thread = body_thread())
    Runtime::current().fail_here(*thread, Verdict::assertion, what, "requires it");
  std::cerr << "ringside::require failed outside a body: " << what << '\n';
  std::abort();
}

void ringside::detail::assumption_failed() {
  if (Thread* const thread = body_thread()) Runtime::current().stop(*thread, Thread::Status::pruned);
  std::cerr << "ringside::assume failed outside a body\n";
  std::abort();
}

void ringside::detail::start_twins(bool is_starting) {
  Thread* const thread = body_thread();
  const InsideExplorer inside;
  if (thread != nullptr) thread->started_symmetric = is_starting ? std::optional(0U) : std::nullopt;
}

int ringside::choose(int count) {
  Thread* const thread = body_thread();
  if (thread == nullptr) {
    std::cerr << "ringside::choose was called outside a body\n";
    std::abort();
  }
  if (count < 1)
    Runtime::current().fail_here(*thread, Verdict::error, "choose() needs a count of 1 or more", "calls it");
  // One event has few variants, so a large number is chosen a digit at a time.
  std::int64_t unit = 1;
  while (unit * kMostVariants < count) unit *= kMostVariants;
  std::int64_t chosen = 0;
  for (; unit != 0; unit /= kMostVariants) {
    const std::int64_t digits = (count - chosen + unit - 1) / unit;
    chosen += unit * choose_variant(*thread, digits < kMostVariants ? static_cast<int>(digits) : kMostVariants,
                                    RINGSIDE_CALLER());
  }
  return static_cast<int>(chosen);
}

namespace {

/// What testing::internal::AssertHelper points to. Mirrored, so that a check need not link GoogleTest.
struct GoogleTestReport {
  int type;
  const char* file;
  int line;
  std::string message;

  [[nodiscard]] bool is_failure() const { return type == 1 || type == 2; }
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) noexcept {
  Thread* const thread = body_thread();
  current_thread = nullptr;
  if (thread != nullptr)
    Runtime::current().fail_here(*thread, Verdict::assertion, fmt::format("assert({})", condition), "asserts it");
  RINGSIDE_REAL(__assert_fail)(condition, file, line, function);
  std::abort();
}

// AssertHelper::operator=, through which every failed expectation goes.
[[gnu::weak]] void __real__ZNK7testing8internal12AssertHelperaSERKNS_7MessageE(GoogleTestReport* const* helper,
                                                                               const void* message);

void __wrap__ZNK7testing8internal12AssertHelperaSERKNS_7MessageE(GoogleTestReport* const* helper, const void* message) {
  Thread* const thread = body_thread();
  const InsideExplorer inside;
  // A failing execution is run many times. Only the run that the user is shown passes the failure on to GoogleTest.
  if (thread == nullptr || Runtime::current().is_reporting())
    __real__ZNK7testing8internal12AssertHelperaSERKNS_7MessageE(helper, message);
  if (thread != nullptr && (*helper)->is_failure())
    Runtime::current().fail_here(*thread, Verdict::assertion, (*helper)->message, "expects it");
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
