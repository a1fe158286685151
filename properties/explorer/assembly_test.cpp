// Inline assembly and streaming stores. What an instruction computes in a body is compared with the processor's own
// result.
#include <immintrin.h>

#include <cstdint>
#include <random>

#include "explorer/verdicts.hpp"

namespace ringside::scenarios {
namespace {

template <typename Word>
Word load(const Word& place) {
  Word value;
  asm volatile("mov %1, %0" : "=r"(value) : "m"(place) : "memory");
  return value;
}

template <typename Word>
void store(Word& place, Word value) {
  asm volatile("mov %1, %0" : "=m"(place) : "r"(value) : "memory");
}

int exchange(int& place, int value) {
  asm volatile("xchgl %0, %1" : "+r"(value), "+m"(place)::"memory");
  return value;
}

bool compare_exchange(int& place, int& expected, int desired) {
  bool has_swapped = false;
  asm volatile("lock; cmpxchgl %3, %0; setz %1"
               : "+m"(place), "=q"(has_swapped), "+a"(expected)
               : "r"(desired)
               : "memory");
  return has_swapped;
}

struct alignas(16) Words {
  std::uint64_t low;
  std::uint64_t high;
};

/// A hash of the memory, the registers and the carry flag after each instruction.
std::uint64_t run_each_instruction(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Words memory{};
  std::uint64_t hash = 0;
#define RINGSIDE_TRY(code)                                                                       \
  {                                                                                              \
    memory = {random() % 3 - 1, random() % 2};                                                   \
    std::uint64_t a = random() % 3 - 1, b = random(), c = random() % 100, d = random() % 2;      \
    bool carry = false;                                                                          \
    asm volatile("clc; " code "; setc %b0"                                                       \
                 : "=r"(carry), "+a"(a), "+b"(b), "+c"(c), "+d"(d)                               \
                 : "S"(&memory)                                                                  \
                 : "memory");                                                                    \
    for (const std::uint64_t part : {memory.low, memory.high, a, b, c, d, std::uint64_t{carry}}) \
      hash = hash * 1'000'003 + part;                                                            \
  }
  RINGSIDE_TRY("movb %%bh, 3(%%rsi)")
  RINGSIDE_TRY("movw $-7, 2(%%rsi)")
  RINGSIDE_TRY("movzbl (%%rsi, %%rdx, 8), %%edx")
  RINGSIDE_TRY("movq 8(%%rsi), %%rax")
  RINGSIDE_TRY("addq %%rbx, (%%rsi)")
  RINGSIDE_TRY("cmpl $1, (%%rsi)")
  RINGSIDE_TRY("xchgb %%bh, 1(%%rsi)")
  RINGSIDE_TRY("lock xaddq %%rbx, (%%rsi)")
  RINGSIDE_TRY("lock; addl $-5, (%%rsi)")
  RINGSIDE_TRY("1: lock\n subw %%bx, (%%rsi)")
  RINGSIDE_TRY("lock incb (%%rsi)")
  RINGSIDE_TRY("lock decq 8(%%rsi)")
  RINGSIDE_TRY("lock andq %%rbx, (%%rsi)")
  RINGSIDE_TRY("lock orl %%ebx, 4(%%rsi)")
  RINGSIDE_TRY("lock xorq $-2, (%%rsi)")
  RINGSIDE_TRY("lock notw (%%rsi)")
  RINGSIDE_TRY("lock btsq %%rcx, (%%rsi)")
  RINGSIDE_TRY("lock btrl %%ecx, (%%rsi)")
  RINGSIDE_TRY("lock btcl $37, (%%rsi)")
  RINGSIDE_TRY("lock cmpxchgq %%rbx, (%%rsi)")
  RINGSIDE_TRY("lock cmpxchg8b (%%rsi)")
  RINGSIDE_TRY("lock cmpxchg16b (%%rsi)")
#undef RINGSIDE_TRY
  return hash;
}

TEST(Assembly, EachInstructionComputesWhatTheProcessorDoes) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    const std::uint64_t real = run_each_instruction(seed);
    const ExploreResult result = explore([&] { require(run_each_instruction(seed) == real, "it is the same"); });
    ASSERT_TRUE(result.exhaustive()) << "seed " << seed << '\n' << result;
  }
}

template <typename Add>
void add_twice(Add add) {
  int total = 0;
  in_parallel([&] { add(total); }, [&] { add(total); });
  require(total == 2, "no update is lost");
}

TEST(Assembly, OnlyALockedInstructionIsOneStep) {
  EXPECT_TRUE(fails(Verdict::assertion, "store total = 1 .release. +assembly_test.cpp",
                    [] { add_twice([](int& total) { store(total, load(total) + 1); }); }));
  EXPECT_TRUE(fails(Verdict::assertion, "no update", [] {
    add_twice([](int& total) { asm volatile("incl %0" : "+m"(total)); });
  }));
  EXPECT_TRUE(passes([] { add_twice([](int& total) { asm volatile("lock incl %0" : "+m"(total)); }); }));
  EXPECT_TRUE(passes([] {
    add_twice([](int& total) {
      for (int seen = 0; !compare_exchange(total, seen, seen + 1);) continue;
    });
  }));
}

template <typename Publish>
void publish_then_look(Publish publish) {
  std::array<int, 2> flags{};
  std::array<int, 2> seen{};
  const auto work = [&](int self) { publish(flags[self]), seen[self] = load(flags[1 - self]); };
  in_parallel([&] { work(0); }, [&] { work(1); });
  require(seen[0] + seen[1] != 0, "one sees the other");
}

TEST(Assembly, ALoadPassesAStoreUnlessAFenceOrALockIsBetween) {
  EXPECT_TRUE(
      fails(Verdict::assertion, "one sees the other", [] { publish_then_look([](int& flag) { store(flag, 1); }); }));
  EXPECT_TRUE(passes([] { publish_then_look([](int& flag) { exchange(flag, 1); }); }));
  EXPECT_TRUE(passes([] { publish_then_look([](int& flag) { store(flag, 1), _mm_mfence(); }); }));
  EXPECT_TRUE(passes([] {
    publish_then_look([](int& flag) {
      store(flag, 1);
      asm volatile("lock; addl $0, (%%rsp)" ::: "memory");
    });
  }));
}

TEST(Assembly, ASpinIsOneWait) {
  const ExploreResult result = explore([] {
    int taken = 0;
    int entered = 0;
    const auto enter = [&] {
      // With the pause after the exchange, clang would give the first round code of its own.
      do asm volatile("rep; nop");
      while (exchange(taken, 1) != 0);
      ++entered;
      store(taken, 0);
    };
    in_parallel(enter, enter, enter);
  });
  EXPECT_TRUE(result.exhaustive()) << result;
  EXPECT_LT(result.executions(), 100U);
}

TEST(Assembly, APartOfAWiderAtomicCanBeAccessed) {
  const auto body = [](std::uint32_t wanted) {
    std::uint32_t both = 0;
    std::uint16_t& low = *reinterpret_cast<std::uint16_t*>(&both);
    in_parallel([&] { asm volatile("lock addl $0x10000, %0" : "+m"(both)); }, [&] { store<std::uint16_t>(low, 5); });
    require(load(both) == wanted, "both halves are kept");
  };
  EXPECT_TRUE(passes([&] { body(0x10005); }));
  EXPECT_TRUE(fails(Verdict::assertion, "both halves", [&] { body(5); }));
}

TEST(Assembly, VolatileIsAtomicOnlyBesideIt) {
  const auto publish = [](bool has_assembly) {
    int data = 0;
    volatile int ready = 0;
    int unrelated = 0;
    if (has_assembly) exchange(unrelated, 1);
    in_parallel(
        [&] {
          data = 1;
          ready = 1;
        },
        [&] { require(ready == 0 || data == 1, "it is there"); });
  };
  EXPECT_TRUE(passes([&] { publish(true); }));
  EXPECT_TRUE(fails(Verdict::data_race, "ready", [&] { publish(false); }));
  EXPECT_TRUE(fails(Verdict::assertion, "no update", [] {
    add_twice([](volatile int& total) {
      int unrelated = 0;
      exchange(unrelated, 1);
      total = total + 1;
    });
  }));
}

TEST(Assembly, AStreamingStoreIsPublishedOnlyAfterAFence) {
  const auto publish = [](bool has_fence) {
    int data = 0;
    std::atomic<bool> ready{false};
    in_parallel(
        [&] {
          _mm_stream_si32(&data, 1);
          if (has_fence) _mm_sfence();
          ready.store(true, kRelease);
        },
        [&] { require(!ready.load(kAcquire) || data == 1, "it is there"); });
  };
  EXPECT_TRUE(passes([&] { publish(true); }));
  EXPECT_TRUE(fails(Verdict::data_race, "data", [&] { publish(false); }));
}

TEST(Assembly, WhatCannotBeModelledIsRefusedWithItsLine) {
  EXPECT_TRUE(fails(Verdict::error, "the instruction neg cannot be modelled.*assembly_test.cpp", [] {
    int word = 1;
    asm volatile("lock negl %0" : "+m"(word));
  }));
  EXPECT_TRUE(fails(Verdict::error, "the instruction stosb", [] {
    std::array<char, 4> bytes{};
    char* start = bytes.data();
    std::size_t count = bytes.size();
    asm volatile("rep stosb" : "+D"(start), "+c"(count) : "a"(0) : "memory");
  }));
}

}  // namespace
}  // namespace ringside::scenarios
