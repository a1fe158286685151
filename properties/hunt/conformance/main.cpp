// ringside-conformance SCENARIO [EXPECTED]: prints its transcript, or fails unless that is the one in the file.
// With no argument it lists the scenarios.
#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "hunt/conformance/transcript.hpp"

namespace {

char transcript[1 << 18];
int transcript_size = 0;

void note_signal(int /*signal*/, siginfo_t* details, void* /*context*/) {
  last_signal = *details;
  signals_handled = signals_handled + 1;
}

int compare_with(FILE* file) {
  static char expected[sizeof transcript];
  std::fread(expected, 1, sizeof expected - 1, file);
  int line = 0;
  for (int place = 0; expected[place] == transcript[place]; ++place) {
    if (expected[place] == '\0') return 0;
    if (expected[place] == '\n') line = place + 1;
  }
  std::printf("Linux: %.*s\nhere:  %.*s\n", static_cast<int>(std::strcspn(expected + line, "\n")), expected + line,
              static_cast<int>(std::strcspn(transcript + line, "\n")), transcript + line);
  return 1;
}

}  // namespace

long show(const char* what, long result) {
  transcript_size += std::snprintf(transcript + transcript_size, sizeof transcript - transcript_size, "%s = %ld %s\n",
                                   what, result, result == -1 ? strerrorname_np(errno) : "");
  return result;
}

long nanoseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

timespec a_moment_from_now(clockid_t clock) {
  const long time = nanoseconds_on(clock) + kMoment.tv_nsec;
  return {time / 1'000'000'000, time % 1'000'000'000};
}

void await_sleep_of(int thread) {
  char path[64];
  std::snprintf(path, sizeof path, "/proc/%d/stat", thread);
  // Twice, since a thread may also sleep for an instant on a lock of the kernel's.
  for (int times_asleep = 0; times_asleep < 2; usleep(200)) {
    char text[512]{};
    const int file = open(path, O_RDONLY);
    read(file, text, sizeof text - 1);
    close(file);
    times_asleep = std::strstr(text, ") S ") != nullptr ? times_asleep + 1 : 0;
  }
}

void handle(int signal, int flags) {
  struct sigaction action{};
  action.sa_sigaction = note_signal;
  action.sa_flags = flags | SA_SIGINFO;
  sigaction(signal, &action, nullptr);
}

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

Ends make_pipe() {
  int ends[2];
  pipe(ends);
  return {ends[0], ends[1]};
}

Ends make_sockets(int type) {
  int ends[2];
  socketpair(AF_UNIX, type, 0, ends);
  return {ends[0], ends[1]};
}

int main(int count, char** words) {
  FILE* const expected = count > 2 ? std::fopen(words[2], "re") : std::fopen("/dev/null", "re");
  char folder[] = "run-XXXXXX";
  if (count > 1 && chdir(mkdtemp(folder)) != 0) return 2;
  if (count > 1 && std::strcmp(words[1], "generated") == 0) run_generated_calls();
  for (const auto family : {descriptor_scenarios, file_scenarios, time_scenarios, signal_scenarios, task_scenarios}) {
    for (const Scenario& scenario : family()) {
      if (count == 1) std::puts(scenario.name);
      if (count > 1 && std::strcmp(words[1], scenario.name) == 0) scenario.run();
    }
  }
  return count > 2 ? compare_with(expected) : std::fputs(transcript, stdout) < 0;
}
