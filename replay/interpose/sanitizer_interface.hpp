// The functions that code built with -fsanitize=thread may call. The hunt and the explorer both take the place of the
// sanitizer's library, and each makes its hooks from these lists.
#pragma once

#include <cstdint>

namespace ringside::interpose {

__extension__ using WidestAtomic = unsigned __int128;

/// The flags of __tsan_mutex_post_lock and the like.
struct AnnotatedLock {
  static constexpr unsigned kForReading = 1 << 3;
  static constexpr unsigned kHasFailed = 1 << 5;
};

}  // namespace ringside::interpose

// clang-format off
/// EACH(bytes, bits, Word)
#define RINGSIDE_EACH_WIDTH(EACH)                                                    \
  EACH(1, 8, std::uint8_t) EACH(2, 16, std::uint16_t) EACH(4, 32, std::uint32_t)     \
  EACH(8, 64, std::uint64_t) EACH(16, 128, ringside::interpose::WidestAtomic)

/// EACH(bits, Word, name, what it writes in terms of `seen` and `operand`)
#define RINGSIDE_EACH_UPDATE(EACH, bits, Word)                                       \
  EACH(bits, Word, exchange, operand) EACH(bits, Word, fetch_add, seen + operand)    \
  EACH(bits, Word, fetch_sub, seen - operand) EACH(bits, Word, fetch_and, seen & operand) \
  EACH(bits, Word, fetch_or, seen | operand) EACH(bits, Word, fetch_xor, seen ^ operand) \
  EACH(bits, Word, fetch_nand, ~(seen & operand))

/// EACH(name), for annotations that neither add ordering nor accept a race. Their hooks can just return 0.
#define RINGSIDE_EACH_NEEDLESS_ANNOTATION(EACH)                                                                        \
  EACH(AnnotateCondVarSignal) EACH(AnnotateCondVarSignalAll) EACH(AnnotateCondVarWait)                                 \
  EACH(AnnotateEnableRaceDetection) EACH(AnnotateExpectRace) EACH(AnnotateFlushExpectedRaces) EACH(AnnotateFlushState) \
  EACH(AnnotateMemoryIsInitialized) EACH(AnnotateMemoryIsUninitialized) EACH(AnnotateMutexIsNotPHB)                    \
  EACH(AnnotateMutexIsUsedAsCondVar) EACH(AnnotateNewMemory) EACH(AnnotateNoOp) EACH(AnnotatePCQCreate)                \
  EACH(AnnotatePCQDestroy) EACH(AnnotatePCQGet) EACH(AnnotatePCQPut) EACH(AnnotatePublishMemoryRange)                  \
  EACH(AnnotateRWLockCreate) EACH(AnnotateRWLockCreateStatic) EACH(AnnotateRWLockDestroy) EACH(AnnotateThreadName)     \
  EACH(AnnotateTraceMemory) EACH(AnnotateUnpublishMemoryRange) EACH(RunningOnValgrind)                                 \
  EACH(__tsan_check_no_mutexes_held) EACH(__tsan_destroy_fiber) EACH(__tsan_external_assign_tag)                       \
  EACH(__tsan_external_register_header) EACH(__tsan_external_register_tag) EACH(__tsan_flush_memory)                   \
  EACH(__tsan_mutex_create) EACH(__tsan_mutex_destroy) EACH(__tsan_on_thread_idle) EACH(__tsan_set_fiber_name)
// clang-format on
