#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <fstream>

#include <gmock/gmock.h>
#include <ringside/profiler.hpp>

#include "analysis/analysis.hpp"
#include "engine/allocation_watch.hpp"
#include "engine/puppet.hpp"
#include "formats/load.hpp"
#include "log/text/writer.hpp"
#include "replay/workspace.hpp"

namespace ringside {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

template <typename Mutex>
void take_and_release(Mutex& mutex) {
  const std::lock_guard hold(mutex);
}

class Profiler : public Workspace {
 protected:
  [[nodiscard]] log::Log snapshot_of(const Capture& capture) const {
    capture.snapshot(path("snapshot"));
    log::Log log = formats::load(path("snapshot")).trace;
    // Drop the `skip` event that marks when the snapshot was taken. Another test covers it.
    log::EventStore events;
    for (const log::Event& event : log.events) {
      if (event.thread != kIdleThread || event.kind() != log::EventKind::skip) events.push_back(event);
    }
    log.events = std::move(events);
    return log;
  }

  /// The log's events as text, without their times and threads.
  static std::string verbs_in(const log::Log& log) {
    std::string verbs;
    for (const log::Event& event : log.events) {
      const std::string text = log::to_text(log, event);
      verbs += text.substr(text.find(' ', text.find(' ') + 1) + 1) + "; ";
    }
    return verbs;
  }

  const CaptureOptions small{.events_per_thread = 256, .shared_events = 256};
};

TEST_F(Profiler, AManualClockGivesExactScopeFigures) {
  const std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  {
    const Capture capture(path("run.ringside"), {.clock = clock});
    for (std::uint64_t length = 200; length != 0; --length) {
      RINGSIDE_SCOPE("frame");
      clock->advance(Duration{length});
    }
  }
  EXPECT_THAT(
      run("ringside replay --json run.ringside").out,
      HasSubstr(
          R"("count":200,"open":0,"total_ns":20100,"self_ns":20100,"lock_wait_ns":0,"median_ns":100,"p99_ns":198,"max_ns":200)"));
}

TEST_F(Profiler, ABlockingCallLogsItsWaitAndATryDoesNot) {
  const Capture capture(small);
  Lockable<std::shared_timed_mutex> mutex("m");
  const auto soon = [] { return std::chrono::system_clock::now() + 1ms; };
  ASSERT_TRUE(mutex.try_lock());
  Puppet other;
  other.run(
      [&] { EXPECT_FALSE(mutex.try_lock() || mutex.try_lock_until(soon()) || mutex.try_lock_shared_until(soon())); });
  mutex.unlock();
  mutex.lock_shared();
  mutex.mark(Name("here"));
  mutex.unlock_shared();
  EXPECT_TRUE(std::shared_lock(mutex, std::try_to_lock) && std::shared_lock(mutex, 1ms));
  EXPECT_TRUE(std::unique_lock(mutex, 1ms));
  const log::Log log = snapshot_of(capture);
  EXPECT_EQ(
      verbs_in(log),
      "start; obtain m; start; wait m; cancel m; wait_shared m; cancel m; release m; wait_shared m; obtain_shared m; "
      "mark m at=here; release_shared m; obtain_shared m; wait_shared m; obtain_shared m; release_shared m; "
      "release_shared m; wait m; obtain m; release m; ");
  EXPECT_THAT(log::to_text(log), HasSubstr("lock m shared non-recursive"));
}

TEST_F(Profiler, LocksOfOneNameStayApartAndWorkWithAConditionVariable) {
  const Capture capture(small);
  std::array<Lockable<std::recursive_mutex>, 2> mutexes;
  std::condition_variable_any changed;
  const std::lock_guard outer(mutexes[0]);
  std::unique_lock inner(mutexes[1]);
  RINGSIDE_MARK(mutexes[1]);
  const std::jthread other([&] {
    take_and_release(mutexes[1]);
    changed.notify_one();
  });
  changed.wait(inner);
  inner.unlock();
  const log::Log log = snapshot_of(capture);
  EXPECT_THAT(log::to_text(log), HasSubstr("lock lock mutex\nlock \"lock#2\" mutex\n"));
  EXPECT_THAT(verbs_in(log), HasSubstr("profiler_test.cpp:"));
  EXPECT_EQ(analysis::analyse(log).locks[1].figures.obtains, 3U);
  EXPECT_TRUE(analysis::analyse(log).findings.empty());
}

TEST_F(Profiler, RecordsFibersFunctionsAndSourcesOfTheUsersOwn) {
  const Source script("script");
  const Source unwanted("unwanted");
  const Category audio("audio");
  const Capture capture({.sources = {"script", "scopes"}, .categories = {"default"}});
  EXPECT_TRUE(script.enabled() && !unwanted.enabled() && !audio.enabled());
  Puppet().run([&] {
    attach_fiber(Name("loader"));
    RINGSIDE_SCOPE_IN(audio, "mix");
    unwanted.begin(Name("hidden"));
    script.begin(Name("main.lua"));
    script.notify(Name("go"));
    script.await(Name("done"));
    script.resume(Name("done"));
    script.end();
    detach_fiber(Name("loader"));
    RINGSIDE_THREAD_NAME("named \"late\"");
  });
  const log::Log log = snapshot_of(capture);
  EXPECT_EQ(verbs_in(log),
            "start; attach loader; begin main.lua; notify go; await done; resume done; end; detach loader; exit; ");
  EXPECT_EQ(log.thread_labels.begin()->second, "named \"late\"");
  RINGSIDE_FUNCTION();
  EXPECT_THAT(verbs_in(snapshot_of(capture)), HasSubstr("::TestBody()"));
}

TEST_F(Profiler, OnlyTheFirstEventAllocatesAndWhatItTracesMeanwhileIsCounted) {
  const Capture capture(small);
  Puppet().run([&] {
    on_allocation = [] { RINGSIDE_SCOPE("allocate"); };
    RINGSIDE_SCOPE("first");
    const std::size_t before = mallinfo2().uordblks;
    Lockable<std::mutex> mutex("made after the first event");
    RINGSIDE_SCOPE("second");
    take_and_release(mutex);
    EXPECT_EQ(mallinfo2().uordblks, before);
  });
  const log::Log log = snapshot_of(capture);
  EXPECT_THAT(verbs_in(log), testing::StartsWith("skip dropped=1; skip dropped=1; start; begin first; begin second;"));
  EXPECT_EQ(analysis::analyse(log).dropped, 2U);
}

TEST_F(Profiler, AThreadWithNoMemoryForAWriterIsCounted) {
  const Capture capture(small);
  Puppet().run([&] {
    on_allocation = [] { throw std::bad_alloc(); };
    RINGSIDE_SCOPE("lost");
  });
  EXPECT_EQ(verbs_in(snapshot_of(capture)), "gap dropped=1; ");
}

TEST_F(Profiler, ATracePointInALateDestructorIsDroppedAndCounted) {
  const Capture capture(small);
  Lockable<std::mutex> mutex("m");
  std::thread([&] {
    thread_local std::unique_lock held_to_the_end(mutex, std::defer_lock);
    held_to_the_end.lock();
  }).join();
  take_and_release(mutex);
  const log::Log log = snapshot_of(capture);
  EXPECT_EQ(verbs_in(log), "start; wait m; obtain m; exit; gap dropped=1; start; wait m; obtain m; release m; ");
  EXPECT_TRUE(analysis::analyse(log).findings.empty());
}

TEST_F(Profiler, AnObtainIsNeverStampedBeforeTheReleaseThatItFollows) {
  const Capture capture(small);
  const Ticks ahead{raw(machine_clock().now()) + raw(machine_clock().frequency()) * 1000};
  Lockable<std::shared_mutex> mutex("m");
  Puppet skewed;
  skewed.run([&] {
    detail::this_thread_writers.write_lock_event(detail::capture_hub, 1,
                                                 detail::TracePoint::of(detail::EventKind::start), ahead);
    const std::shared_lock hold(mutex);
  });
  for (int turn = 0; turn < 2; ++turn) Puppet().run([&] { take_and_release(mutex); });
  const log::Log log = snapshot_of(capture);
  EXPECT_THAT(verbs_in(log), testing::ContainsRegex("release_shared m; .*obtain m; release m; .*obtain m; release m"));
  EXPECT_GT(analysis::analyse(log).locks[0].users.back().first_time, Time{900'000'000'000});
}

TEST_F(Profiler, TheLaneOfAFinishedThreadIsReused) {
  const Capture capture({.events_per_thread = 256, .max_threads = 1, .shared_events = 2});
  for (int count = 0; count < 10; ++count) Puppet().run([] { RINGSIDE_SCOPE("short"); });
  EXPECT_EQ(capture.snapshot("/dev/null").records, 40U);
}

TEST_F(Profiler, RefusesWhatIsPastItsLimits) {
  std::deque<Capture> captures;
  for (int count = 0; count < 8; ++count) captures.emplace_back(small);
  EXPECT_THROW(captures.emplace_back(small), std::length_error);
  captures.pop_front();
  EXPECT_THROW(Capture({.events_per_thread = std::size_t{1} << 40}), std::invalid_argument);
  EXPECT_THROW(Capture({.max_threads = 100'000}), std::invalid_argument);
  EXPECT_THROW(Capture(path("no/such/folder")), std::system_error);
  std::deque<Source> sources;
  for (int count = 2; count < 32; ++count) sources.emplace_back("own");
  EXPECT_THROW(sources.emplace_back("one more"), std::length_error);
  EXPECT_EQ(detail::text_of(detail::id_of(Name(std::string(5 << 20, 'x')))), "(too many names)");
}

TEST_F(Profiler, AFullDiskIsAnErrorAndLeavesTheOldFile) {
  write("run.ringside", "the last run");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit full{100, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  Capture capture(path("run.ringside"));
  for (int count = 0; count < 100; ++count) {
    RINGSIDE_SCOPE("draw");
  }
  EXPECT_THROW(capture.stop(), std::system_error);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(read("run.ringside"), "the last run");

  Capture(path("run.ringside")).stop();
  EXPECT_EQ(run("ls; ringside replay --fail-on any run.ringside").out,
            "run.ringside\nrun.ringside\n\ninvariants hold\n");
  testing::internal::CaptureStderr();
  {
    const Capture unwritable("/dev/full");
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("cannot write /dev/full: No space left"));
}

TEST_F(Profiler, AStreamWhoseFileStallsDropsNothingUntilItsBacklogIsFull) {
  constexpr std::uint64_t kScopes = 200'000;
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  for (const std::size_t lane : {std::size_t{1} << 14, std::size_t{1} << 10}) {
    const int unread = open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
    Capture capture(path("pipe"), {.events_per_thread = lane});
    for (std::uint64_t count = 0; count < kScopes; ++count) {
      RINGSIDE_SCOPE("draw");
    }
    std::ifstream pipe(path("pipe"));
    std::thread reader([&] { std::ofstream(path("run")) << pipe.rdbuf(); });
    const CaptureTotals totals = capture.stop();
    reader.join();
    close(unread);
    const log::LogFile file = formats::load(path("run"));
    const analysis::Analysis found = analysis::analyse(file.trace);
    EXPECT_EQ(totals.records + totals.dropped, 2 * kScopes + 1);
    EXPECT_EQ(found.dropped, totals.dropped);
    EXPECT_EQ(found.scopes.scopes().front().count == kScopes, 32 * lane > 2 * kScopes) << lane;
    EXPECT_TRUE(found.findings.empty());
  }
}

TEST_F(Profiler, ASnapshotLastsUntilItIsTaken) {
  const std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  const Capture capture({.clock = clock});
  static constinit Lockable<std::mutex> stuck("stuck");
  const std::lock_guard hold(stuck);
  clock->advance(Duration{480});
  capture.snapshot(path("snapshot"));
  EXPECT_THAT(run("ringside replay --json snapshot").out,
              testing::AllOf(HasSubstr("\"stuck\""), HasSubstr("\"open_hold_ns\":480")));
}

TEST_F(Profiler, TheLastWholeFileOutlivesAnyNumberOfCrashes) {
  write("run.ringside.previous", "whole");
  write("run.ringside", "cut by a crash");
  Capture capture(path("run.ringside"));
  EXPECT_EQ(read("run.ringside.previous") + ", " + read("run.ringside.unfinished"), "whole, cut by a crash");
  capture.stop();
  EXPECT_EQ(run("ls").out, "run.ringside\n");
}

TEST_F(Profiler, ItsThreadsTakeNoSignalThatTheProgramWaitsFor) {
  const Capture capture(path("run.ringside"));
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  kill(getpid(), SIGUSR1);
  std::this_thread::sleep_for(5ms);
  EXPECT_EQ(sigwaitinfo(&wanted, nullptr), SIGUSR1);
}

TEST_F(Profiler, ExitFinishesTheFile) {
  EXPECT_EXIT(
      {
        const Capture capture(path("run.ringside"));
        RINGSIDE_SCOPE("last");
        std::exit(0);
      },
      testing::ExitedWithCode(0), "");
  const log::Log log = formats::load(path("run.ringside")).trace;
  EXPECT_THAT(verbs_in(log), HasSubstr("begin last; "));
  EXPECT_TRUE(log.read_findings.empty());
}

TEST_F(Profiler, AForkedChildLeavesTheFileToItsParent) {
  std::optional<Capture> capture(std::in_place, path("run.ringside"));
  RINGSIDE_SCOPE("parent");
  const pid_t child = fork();
  capture.reset();
  if (child == 0) _exit(0);
  int status = 1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(verbs_in(formats::load(path("run.ringside")).trace), "start; begin parent; ");
}

TEST_F(Profiler, TheManualsJobSystemShowsItsQueue) {
  const Outcome outcome = run("ringside-job-system && ringside replay --fail-on any jobs.ringside");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("\n  queue "), testing::ContainsRegex("\n  job +2,000 ")));
}

}  // namespace
}  // namespace ringside
