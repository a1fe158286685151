// The starts, ends, joins and names of threads.
#include <sys/prctl.h>
#include <unistd.h>

#include <bit>
#include <climits>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <new>

#include "interpose/unobserved.hpp"
#include "record/preload/events.hpp"
#include "record/preload/on_leaving.hpp"
#include "record/preload/real.hpp"

namespace {

using namespace ringside::preload;

/// The thread's id, or zero if it has ended. glibc has no call for another thread's id, but that thread's CPU clock id
/// contains it, inverted and shifted by 3.
std::uint32_t id_of(pthread_t handle) noexcept {
  clockid_t clock = 0;
  return pthread_getcpuclockid(handle, &clock) == 0 ? static_cast<std::uint32_t>(~clock >> 3) : 0;
}

/// What a new thread is to run. The creator needs the thread's id, but a detached thread's handle is valid only while
/// the thread lives. So they race on `id`: either the thread stores its id first, or the creator stores kBeingRead and
/// the thread waits while the handle is read. The loser of the race frees this object.
struct Start {
  static constexpr std::uint32_t kBeingRead = ~std::uint32_t{0};

  void* (*entry)(void*);
  void* argument;
  std::atomic<std::uint32_t> id{0};
};

void remember(pthread_t handle, std::uint32_t id) noexcept {
  if (process.load(std::memory_order_acquire) == nullptr) return;
  if (std::atomic<std::uint32_t>* const entry = table_entry(std::bit_cast<const void*>(handle), true)) *entry = id;
}

std::uint32_t id_of_new_thread(Start* start, const pthread_t* handle) noexcept {
  std::uint32_t id = 0;
  if (!start->id.compare_exchange_strong(id, Start::kBeingRead)) return std::free(start), id;
  id = id_of(*handle);
  start->id = id;
  return id;
}

void announce_own_id(Start* start) noexcept {
  const std::uint32_t id = static_cast<std::uint32_t>(gettid());
  remember(pthread_self(), id);
  if (std::uint32_t unset = 0; start->id.compare_exchange_strong(unset, id)) return;
  const ringside::interpose::Unobserved unobserved;
  while (start->id == Start::kBeingRead) usleep(20);
  std::free(start);
}

/// Works for a thread that has ended too, if its creation was recorded.
std::uint32_t id_to_join(pthread_t handle) noexcept {
  if (process.load(std::memory_order_acquire) == nullptr) return 0;
  const std::atomic<std::uint32_t>* const known = table_entry(std::bit_cast<const void*>(handle), false);
  const std::uint32_t living = id_of(handle);
  return living != 0 || known == nullptr ? living : known->load(std::memory_order_relaxed);
}

template <typename Join>
int join(pthread_t handle, Join wait) {
  const std::uint32_t id = id_to_join(handle);
  const int result = wait(id);
  if (const ThreadLog::WriteGuard log; log && result == 0 && id != 0) log->write(EventKind::join, id);
  return result;
}

constinit pthread_key_t exit_key{};

// Other keys' destructors may still take and release locks, so this one re-registers itself until they have run. It
// leaves the last round of destructors to a sanitizer, which finishes its own record of the thread there.
void write_exit(void* round) noexcept {
  const std::uintptr_t next_round = std::bit_cast<std::uintptr_t>(round) + 1;
  if (next_round < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(exit_key, std::bit_cast<void*>(next_round));
  } else if (const ThreadLog::WriteGuard log; log) {
    log->write(EventKind::exit);
  }
}

// A thread's first WriteGuard writes its start event.
void write_start() noexcept { const ThreadLog::WriteGuard first; }

void* run_thread(void* argument) {
  const Start start{static_cast<Start*>(argument)->entry, static_cast<Start*>(argument)->argument};
  write_start();
  announce_own_id(static_cast<Start*>(argument));
  pthread_setspecific(exit_key, std::bit_cast<void*>(std::uintptr_t{1}));
  return start.entry(start.argument);
}

/// A `thread` of zero means the calling thread.
void write_name(std::uint32_t thread, const char* name) noexcept {
  const ThreadLog::WriteGuard log;
  if (!log) return;
  log->write_text({name, strnlen(name, 15)});
  log->define(ringside::record::Definition::label, thread != 0 ? thread : log->thread());
}

// This runs before the C library and any sanitizer are initialised, so it must do no more than this.
[[gnu::constructor]] void prepare() noexcept {
  Real::find_all();
  pthread_key_create(&exit_key, write_exit);
}

}  // namespace

// Hooked so that even a program that takes no lock appears in the log.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
RINGSIDE_HOOK int __libc_start_main(void* main, int count, char** arguments, void* init, void* fini, void* loader_fini,
                                    void* stack_end) {
  write_start();
  return RINGSIDE_REAL(__libc_start_main)(main, count, arguments, init, fini, loader_fini, stack_end);
}

RINGSIDE_HOOK int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*entry)(void*),
                                 void* argument) noexcept {
  Start* const start = static_cast<Start*>(std::malloc(sizeof(Start)));
  if (start == nullptr) return EAGAIN;
  new (start) Start{entry, argument};
  // Register the calling thread first: in a forked child, the new thread may need to know which thread forked.
  write_start();
  const ringside::Ticks before = attach() != nullptr ? ThreadLog::now() : ringside::Ticks{};
  const int result = RINGSIDE_REAL(pthread_create)(handle, attributes, run_thread, start);
  if (result != 0) return std::free(start), result;
  const std::uint32_t id = id_of_new_thread(start, handle);
  if (const ThreadLog::WriteGuard log; log) log->write_at(before, EventKind::create, id);
  return result;
}

RINGSIDE_HOOK int pthread_join(pthread_t handle, void** returned) {
  const Caller caller = RINGSIDE_CALLER;
  return join(handle, [&](std::uint32_t id) {
    if (!block_on(id, caller)) return RINGSIDE_REAL(pthread_join)(handle, returned);
    int result = 0;
    wait_then([&] { result = RINGSIDE_REAL(pthread_join)(handle, returned); }, unblock);
    return result;
  });
}

RINGSIDE_HOOK int pthread_tryjoin_np(pthread_t handle, void** returned) noexcept {
  return join(handle, [&](std::uint32_t /*id*/) { return RINGSIDE_REAL(pthread_tryjoin_np)(handle, returned); });
}

RINGSIDE_HOOK int pthread_timedjoin_np(pthread_t handle, void** returned, const timespec* limit) {
  return join(handle,
              [&](std::uint32_t /*id*/) { return RINGSIDE_REAL(pthread_timedjoin_np)(handle, returned, limit); });
}

RINGSIDE_HOOK int pthread_clockjoin_np(pthread_t handle, void** returned, clockid_t clock, const timespec* limit) {
  return join(handle, [&](std::uint32_t /*id*/) {
    return RINGSIDE_REAL(pthread_clockjoin_np)(handle, returned, clock, limit);
  });
}

RINGSIDE_HOOK int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  const std::uint32_t id = id_of(handle);
  const int result = RINGSIDE_REAL(pthread_setname_np)(handle, name);
  if (result == 0 && id != 0) write_name(id, name);
  return result;
}

RINGSIDE_HOOK int prctl(int option, ...) noexcept {
  std::array<const char*, 4> words{};
  va_list arguments;
  va_start(arguments, option);
  for (const char*& word : words) word = va_arg(arguments, const char*);
  va_end(arguments);
  const int result = RINGSIDE_REAL(prctl)(option, words[0], words[1], words[2], words[3]);
  if (result == 0 && option == PR_SET_NAME) write_name(0, words[0]);
  return result;
}
