// Programs that link the engine, and fork, end or are recorded in ways that a test inside one process cannot show.
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include <ringside/profiler.hpp>
#include <ringside/spin_calibrator.hpp>

#include "../replay/subject_modes.hpp"

std::mutex assets;

namespace {

ringside::Category audio("audio");

void fork_beside_captures() {
  static const ringside::SpinService service;
  const std::jthread captures([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const ringside::Capture capture({.events_per_thread = 2, .shared_events = 2});
      RINGSIDE_SCOPE_IN(audio, "mix");
      static_cast<void>(ringside::spin_calibrator().measurements());
    }
  });
  int status = 0;
  for (int child = 0; child < 200 && status == 0; ++child) {
    if (fork() == 0) {
      alarm(20);
      ringside::Capture({.events_per_thread = 2, .shared_events = 2}).stop();
      static_cast<void>(ringside::spin_calibrator().measurements());
      std::exit(0);
    }
    wait(&status);
  }
  std::printf("%d\n", status);
}

void leave_main_first() {
  static const ringside::Capture capture("left.ringside");
  static const ringside::SpinService service;
  std::thread([] {
    usleep(100'000);
    RINGSIDE_SCOPE("last");
    std::puts("the last thread ran");
  }).detach();
  pthread_exit(nullptr);
}

void take_a_signal_while_exiting() {
  static const ringside::SpinService service;
  const rlimit no_descriptors{};
  setrlimit(RLIMIT_NOFILE, &no_descriptors);
  std::atexit([] { std::raise(SIGTERM); });
  pthread_exit(nullptr);
}

void name_things_and_work_later() {
  RINGSIDE_THREAD_NAME("named early");
  ringside::Lockable<std::mutex> jobs("made early");
  sleep(1);
  for (int turn = 0; turn < 50; ++turn) {
    const std::lock_guard lock(jobs);
    usleep(5000);
  }
}

void fork_in_a_scope() {
  RINGSIDE_SCOPE("outer");
  ringside::attach_fiber(ringside::Name("job"));
  if (fork() != 0) wait(nullptr);
  ringside::detach_fiber(ringside::Name("job"));
  RINGSIDE_SCOPE("inner");
}

void use_one_name_twice() {
  {
    RINGSIDE_SCOPE("update");
  }
  RINGSIDE_SCOPE("update");
}

void draw_frames() {
  const ringside::Source script("script");
  ringside::Lockable<std::shared_mutex> meshes("the meshes");
  RINGSIDE_THREAD_NAME("the thread that renders");
  for (int frame = 0; frame < 3; ++frame) {
    RINGSIDE_SCOPE("frame");
    const std::lock_guard lock(assets);
    const std::shared_lock reading(meshes);
    script.notify(ringside::Name("vsync"));
    ringside::attach_fiber(ringside::Name("job"));
    usleep(1000);
    ringside::detach_fiber(ringside::Name("job"));
  }
}

void draw_into_own_capture() {
  const ringside::Capture capture("own.ringside");
  draw_frames();
}

void outnumber_the_lanes() {
  const ringside::Capture capture("crowd.ringside", {.max_threads = 0, .shared_events = 2});
  for (int scope = 0; scope < 100'000; ++scope) {
    RINGSIDE_SCOPE("job");
  }
}

}  // namespace

int main(int count, char** words) {
  return run_mode(count, words,
                  {{"fork", fork_beside_captures},
                   {"leave", leave_main_first},
                   {"signal", take_a_signal_while_exiting},
                   {"early", name_things_and_work_later},
                   {"forked", fork_in_a_scope},
                   {"twice", use_one_name_twice},
                   {"frames", draw_frames},
                   {"captured", draw_into_own_capture},
                   {"crowd", outnumber_the_lanes}});
}
