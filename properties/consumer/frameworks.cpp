// Checks of doctest, or else of Catch2, inside a body. Each that fails must fail its execution, and be reported once.
#include <atomic>
#include <iostream>
#include <stdexcept>
#include <thread>

#ifdef WITH_DOCTEST
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#elif __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#endif

#include <ringside/explore.hpp>

namespace {

int throw_unless(bool condition) { return condition ? 0 : throw std::logic_error("lost"); }

/// Prints a letter for the body with each kind of check: `p` if it passed, and `f` if it failed and left a schedule.
void explore_each_check(bool loses_an_update) {
  std::string letters;
  for (void (*const check)(int) : std::initializer_list<void (*)(int)>{
           [](int total) { CHECK(total == 2); }, [](int total) { REQUIRE_FALSE(total == 1); },
           [](int total) { CHECK_NOTHROW(throw_unless(total == 2)); },
           [](int total) { CHECK_THROWS_AS(throw_unless(total == 1), std::logic_error); },
           [](int total) {
             if (total != 2) FAIL("lost");
           }}) {
    const ringside::ExploreResult result = ringside::explore([=] {
      std::atomic<int> total{0};
      const auto add = [&] {
        CHECK((total.load() < 2));
        loses_an_update ? total = total + 1 : ++total;
      };
      std::thread other(add);
      add();
      other.join();
      check(total);
    });
    const bool has_failed =
        result.verdict() == ringside::ExploreResult::Verdict::assertion && !result.schedule().empty();
    letters += result.exhaustive() && result.warnings().empty() ? 'p' : (has_failed ? 'f' : '?');
  }
  std::cout << "verdicts: " << letters << '\n';
}

}  // namespace

TEST_CASE("right") { explore_each_check(false); }
TEST_CASE("wrong") { explore_each_check(true); }
