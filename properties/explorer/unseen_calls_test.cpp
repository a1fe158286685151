// Calls of code that is not instrumented, beside another thread: each is modelled or vouched for, or else an error.
#include <poll.h>
#include <sched.h>

#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <sstream>

#include "explorer/uninstrumented.hpp"
#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

void count_beside_a_thread() {
  std::atomic<int> count{0};
  std::atomic<bool> ready{false};
  in_parallel([&] { uninstrumented_increment(count), ready.store(true, kRelease); }, [&] { ready.load(kAcquire); });
}

TEST(UnseenCalls, OneIsAnErrorUnlessTheUserVouchesForItsWholeName) {
  EXPECT_TRUE(fails(Verdict::error,
                    "trusted_calls = ..ringside::scenarios::uninstrumented_increment..*unseen_calls_test.cpp",
                    count_beside_a_thread));
  EXPECT_TRUE(fails(Verdict::error, "not instrumented", count_beside_a_thread, {.trusted_calls = {"increment"}}));
  EXPECT_TRUE(passes(count_beside_a_thread, {.trusted_calls = {"ringside::scenarios::uninstrumented_increment"}}));
}

TEST(UnseenCalls, AThreadIsAliveUntilItsEndIsKnown) {
  const auto body = [](bool joins) {
    std::atomic<int> count{0};
    std::jthread other([] {});
    if (joins) other.join();
    uninstrumented_increment(count);
  };
  EXPECT_TRUE(passes([&] { body(true); }));
  EXPECT_TRUE(fails(Verdict::error, "another thread is alive", [&] { body(false); }));
}

TEST(UnseenCalls, TheAuditCallsNoOrderNeedlessBesideOne) {
  const OrderAudit audit = audit_orders(count_beside_a_thread, {.trusted_calls = {"*increment"}});
  ASSERT_EQ(audit.sites.size(), 2U) << audit;
  EXPECT_FALSE(audit.sites[0].is_conclusive || audit.sites[1].is_conclusive) << audit;
}

TEST(UnseenCalls, AUsersNameIsNotTakenForTheCLibrarys) {
  EXPECT_TRUE(fails(Verdict::error, "round_robin is not instrumented", [] { in_parallel([] { round_robin(); }); }));
  EXPECT_TRUE(passes([] { in_parallel([] { execute_task(); }); }, {.trusted_calls = {"execute_task"}}));
}

[[gnu::format(printf, 2, 3)]] void print_list(std::FILE* file, const char* format, ...) {
  va_list values;
  va_start(values, format);
  std::vfprintf(file, format, values);
  va_end(values);
}

TEST(UnseenCalls, OutputReadsJustTheTextThatItPrints) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> sink(std::fopen("/dev/null", "w"), std::fclose);
  std::FILE* const file = sink.get();
  const auto verdict_of = [](const std::function<void(const char*)>& print) {
    return explore([&] {
             std::array<char, 8> text{"word"};
             in_parallel([&] { print(text.data()); }, [&] { text[3] = 'k'; });
           })
        .verdict();
  };
  for (const int length : {3, 4}) {
    const Verdict wanted = length == 3 ? Verdict::passed : Verdict::data_race;
    EXPECT_EQ(verdict_of([&](const char* text) { std::fwrite(text, 1, length, file); }), wanted);
    EXPECT_EQ(verdict_of([&](const char* text) { std::ostringstream().write(text, length); }), wanted);
    // The string is passed on the stack, after floating-point arguments, which use other registers than integers do.
    EXPECT_EQ(verdict_of([&](const char* text) {
                std::fprintf(file, "%d%%%f%*d%Lf%p%.*s", 1, 2.0, 3, 4, 5.0L, static_cast<const void*>(text), length,
                             text);
              }),
              wanted);
    EXPECT_EQ(verdict_of([&](const char* text) {
                print_list(file, "%d%f%*d%Lf%p%.*s", 1, 2.0, 3, 4, 5.0L, static_cast<const void*>(text), length, text);
              }),
              wanted);
  }
  EXPECT_EQ(verdict_of([&](const char* text) { std::fputs(text, file); }), Verdict::data_race);
  EXPECT_EQ(verdict_of([&](const char* text) { std::ostringstream() << text; }), Verdict::data_race);
}

TEST(UnseenCalls, AStringStreamRaces) {
  EXPECT_TRUE(fails(Verdict::data_race, "unseen_calls_test.cpp", [] {
    std::stringstream stream;
    in_parallel([&] { stream << 1; }, [&] { static_cast<void>(stream.str()); });
  }));
  EXPECT_TRUE(passes([] {
    std::stringstream stream;
    stream << 12;
    const auto look = [&] { require(stream.str() == "12", "it is there"); };
    in_parallel(look, look, [] {
      int number = 0;
      std::stringstream("3") >> number;
    });
  }));
}

TEST(UnseenCalls, ThreadsMayShareACpuOrNot) {
  const auto count = [](bool has_shared_lock, bool has_shared_count) {
    std::array<std::mutex, 2> locks;
    std::array<int, 2> counts{};
    const auto add = [&](int self) {
      const int cpu = sched_getcpu();
      with_lock(locks.at(has_shared_lock ? cpu : self), [&] { ++counts.at(has_shared_count ? 0 : cpu); });
    };
    in_parallel([&] { add(0); }, [&] { add(1); });
  };
  EXPECT_TRUE(passes([&] { count(true, false); }));
  EXPECT_TRUE(fails(Verdict::data_race, "chooses 1", [&] { count(true, true); }));
  EXPECT_TRUE(fails(Verdict::data_race, "counts", [&] { count(false, false); }));
}

TEST(UnseenCalls, APollOfNothingIsASleep) {
  EXPECT_TRUE(passes([] {
    const std::time_t start = std::time(nullptr);
    poll(nullptr, 0, 5000);
    const std::atomic<std::time_t> passed{std::time(nullptr) - start};
    require(passed.load() == 5, "five seconds have passed");
  }));
}

}  // namespace
}  // namespace ringside::scenarios
