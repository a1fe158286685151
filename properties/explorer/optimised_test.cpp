// Accesses that an optimising compiler would keep from the explorer. This file is built with -O3.
#include <stdexcept>

#include "explorer/verdicts.hpp"

#ifndef __has_feature
#define __has_feature(name) 0  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
#endif

namespace ringside::scenarios {
namespace {

TEST(Optimised, TheCodeCannotTellThatItIsInstrumented) {
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
  constexpr std::memory_order kPublish = kRelease;
#else
  constexpr std::memory_order kPublish = kRelaxed;
#endif
  EXPECT_TRUE(fails(Verdict::data_race, "optimised_test.cpp", [] {
    // The plain member comes second: by default clang would assume that it never escapes, and not instrument it.
    struct {
      std::atomic<bool> flag{false};
      int letter = 0;
    } box;
    const std::jthread sender([&] {
      box.letter = 42;
      box.flag.store(true, kPublish);
    });
    if (box.flag.load(kAcquire)) require(box.letter == 42, "the letter is there");
  }));
}

[[gnu::target("avx2"), gnu::noinline]] void fill_wide(std::array<int, 8>& numbers, int first) {
  for (int index = 0; index < 8; ++index) numbers[index] = first + index;
}

TEST(Optimised, EveryByteOfAVectorisedStoreIsSeen) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor has no AVX2";
  EXPECT_TRUE(fails(Verdict::data_race, "optimised_test.cpp", [] {
    std::array<int, 8> numbers{};
    in_parallel([&] { fill_wide(numbers, choose(2)); }, [&] { require(numbers[7] < 9, "it is small"); });
  }));
}

[[gnu::cold, gnu::noinline]] void note_rare_event() { std::atomic_signal_fence(kSeqCst); }

TEST(Optimised, TheColdPartOfAFunctionIsInstrumentedToo) {
  EXPECT_TRUE(fails(Verdict::use_after_free, "was freed", [] {
    if (choose(2) == 0) return;
    note_rare_event();
    const std::atomic<int*> block{new int(1)};
    delete block.load();
    require(*block.load() == 1, "it is unchanged");
  }));
}

[[gnu::noinline]] int read_freed_at_depth(int depth) {  // NOLINT(misc-no-recursion)
  const std::atomic<int> own{depth};
  if (depth != 0) return read_freed_at_depth(depth - 1) + own.load(kRelaxed);
  const std::atomic<int*> block{new int(1)};
  delete block.load();
  return *block.load();
}

TEST(Optimised, SoIsTheBottomOfADeepStack) {
  EXPECT_TRUE(
      fails(Verdict::use_after_free, "was freed", [] { require(read_freed_at_depth(1000) != 0, "it adds up"); }));
}

[[gnu::noinline]] __attribute__((no_sanitize("thread"))) void count_unwatched(int& count) { ++count; }

TEST(Optimised, AFunctionCannotOptOut) {
  EXPECT_TRUE(fails(Verdict::data_race, "optimised_test.cpp", [] {
    int count = 0;
    in_parallel([&] { count_unwatched(count); }, [&] { count_unwatched(count); });
  }));
}

}  // namespace
}  // namespace ringside::scenarios
