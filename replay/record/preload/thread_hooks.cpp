// The starts, ends and names of threads.
#include <sys/prctl.h>

#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "record/preload/real.hpp"
#include "record/preload/thread_log.hpp"

namespace {

using namespace ringside::preload;

struct Start {
  void* (*entry)(void*);
  void* argument;
};

void write_exit(void* /*unused*/) noexcept {
  if (const ThreadLog::Turn log; log) log->write(EventKind::exit);
}

// A thread's first turn writes its start.
void write_start() noexcept { const ThreadLog::Turn first; }

void* run_thread(void* argument) {
  const Start start = *static_cast<Start*>(argument);
  std::free(argument);
  write_start();
  void* volatile result = nullptr;
  pthread_cleanup_push(write_exit, nullptr);
  result = start.entry(start.argument);
  pthread_cleanup_pop(1);
  return result;
}

/// Zero stands for the calling thread.
void write_name(std::uint32_t thread, const char* name) noexcept {
  const ThreadLog::Turn log;
  if (!log) return;
  log->write_text({name, strnlen(name, 15)});
  log->define(ringside::record::Definition::label, thread != 0 ? thread : log->thread());
}

// This runs before the C library and any sanitizer are initialised, so it can do no more.
[[gnu::constructor]] void find_real_functions() noexcept { Real::find_all(); }

}  // namespace

// So that a program which takes no lock is still seen.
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
  *start = {entry, argument};
  const int result = RINGSIDE_REAL(pthread_create)(handle, attributes, run_thread, start);
  if (result != 0) std::free(start);
  return result;
}

RINGSIDE_HOOK int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  // glibc has no call for another thread's id. The id of that thread's CPU clock holds it, inverted and shifted by 3.
  clockid_t clock = 0;
  const bool is_alive = pthread_getcpuclockid(handle, &clock) == 0;
  const int result = RINGSIDE_REAL(pthread_setname_np)(handle, name);
  if (result == 0 && is_alive) write_name(static_cast<std::uint32_t>(~clock >> 3), name);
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
