// A user's program of Catch2 or doctest. Each test but the flaky one leaves its name in a file when it runs.
#ifdef RINGSIDE_WITH_CATCH2
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#else
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#endif

#include <cstdio>
#include <fstream>

#include "hunt/suites/lost_update.hpp"

namespace {

[[maybe_unused]] const int chatter = std::puts("starting up");

}  // namespace

#define RINGSIDE_NAMED_TEST(name) \
  TEST_CASE(name) { std::ofstream("ran", std::ios::app) << (name) << '\n'; }

RINGSIDE_NAMED_TEST("a")
RINGSIDE_NAMED_TEST("b")
RINGSIDE_NAMED_TEST("a,b")
RINGSIDE_NAMED_TEST("a [b] <int, 2>")
RINGSIDE_NAMED_TEST("a \"b\" \\ ~c")
RINGSIDE_NAMED_TEST("a*b")
RINGSIDE_NAMED_TEST("-a")
RINGSIDE_NAMED_TEST("#a")

TEST_CASE("counts, [mostly] to two") { CHECK((count_to_two() == 2)); }
