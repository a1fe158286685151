// Every public name of ringside::engine.
#include <condition_variable>
#include <cstdio>
#include <cstdlib>

#include <ringside/capture.hpp>
#include <ringside/clock.hpp>
#include <ringside/lockable.hpp>
#include <ringside/name.hpp>
#include <ringside/profiler.hpp>
#include <ringside/ring.hpp>
#include <ringside/sample.hpp>
#include <ringside/scope.hpp>
#include <ringside/source.hpp>
#include <ringside/spin_calibrator.hpp>
#include <ringside/spin_counts.hpp>
#include <ringside/spin_lock.hpp>
#include <ringside/ticks.hpp>
#include <ringside/types.hpp>

#ifndef _WIN32
#include <dlfcn.h>
#endif

namespace {

using namespace ringside;
using namespace std::chrono_literals;

#ifdef __MINGW32__  // Its std::mutex cannot be made at compile time.
constinit Lockable<SpinLock> early("early-lock");
#else
constinit Lockable<std::mutex> early("early-lock");
#endif

void expect(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "wrong: %s\n", what);
  std::_Exit(1);
}

void use_ring() {
  Ring ring(4, 8);
  expect(ring.capacity() == 4 && ring.capacity() <= Ring::kMaxCapacity, "the capacity");
  expect(ring.claim().publish({"draw", Ticks{1}, {}, ThreadId{7}}), "a publish");
  std::uint64_t seen = 0;
  ring.visit([&](const Sample& sample, std::uint64_t position) { seen += sample.name == "draw" ? position : 0; });
  const RingCounters counters = ring.counters();
  expect(seen == 8 && counters.claims == 1 && counters.dropped == 0 && counters.resident == 1, "a visit");
  ring.reset();
  expect(ring.counters().resident == 0, "a reset");
}

void use_clocks() {
  constexpr Frequency kRate{24'000'000};
  constexpr TickConverter kConverter(kRate);
  static_assert(to_microseconds({}, Ticks{48}, kRate) == 2 && kConverter.to_microseconds({}, Ticks{48}) == 2);
  static_assert(raw(to_nanoseconds({}, Ticks{24}, kRate)) == 1000 &&
                kConverter.to_nanoseconds({}, Ticks{24}) == Duration{1000});
  MonotonicClock monotonic;
  ManualClock manual;
  manual.advance(Duration{5});
  for (Clock* const clock : {&machine_clock(), static_cast<Clock*>(&monotonic), static_cast<Clock*>(&manual)}) {
    expect(clock->now() > Ticks{} && clock->frequency() > Frequency{}, "a clock");
  }
}

void use_spinning() {
  SpinCalibrator own(machine_clock(), [](std::uint32_t) {});
  own.request();
  own.run_pass([](double) {});
  own.spin(1);
  const SpinCounts counts = own.counts();
  expect(counts.pauses_per_yield > 0 && counts.yields_per_step > 0 && own.measurements().size() <= 8, "spin counts");
  const SpinService service({}, spin_calibrator());
  Backoff().wait();
  SpinLock lock;
  const std::lock_guard hold(lock);
  expect(!lock.try_lock(), "a spin lock");
}

void use_locks() {
  Lockable<std::shared_timed_mutex> table(std::string("table"));
  for (const bool has_it : {table.try_lock_shared(), table.try_lock_shared_for(1ms),
                            table.try_lock_shared_until(std::chrono::system_clock::now())}) {
    expect(has_it, "a shared try");
    table.unlock_shared();
  }
  std::shared_lock(table).unlock();
  Lockable<std::recursive_timed_mutex> nested;
  for (const bool has_it :
       {nested.try_lock(), nested.try_lock_for(1ms), nested.try_lock_until(std::chrono::system_clock::now())}) {
    expect(has_it, "a try");
    nested.unlock();
  }
  std::unique_lock hold(early);
  RINGSIDE_MARK(early);
  early.mark(Name("a site"));
  std::condition_variable_any().wait_for(hold, 1ms);
}

void use_trace_points() {
  RINGSIDE_FUNCTION();
  RINGSIDE_THREAD_NAME("main");
  set_thread_name("main");
  const Category audio("audio");
  const Source script("script");
  expect(audio.enabled() && script.enabled(), "a capture of everything");
  const Name name("made at run time");
  RINGSIDE_SCOPE_IN(audio, "mix");
  const Scope plain(name);
  const Scope in_category(audio, name);
  script.begin(name);
  script.await(name);
  script.notify(name);
  script.resume(name);
  script.end();
  attach_fiber(name);
  detach_fiber(name);
}

void use_flight_recorder() {
  Capture flight(CaptureOptions{.events_per_thread = 64,
                                .max_threads = 1,
                                .shared_events = 64,
                                .sources = {"scopes"},
                                .categories = {"default"},
                                .clock = std::make_shared<ManualClock>()});
  {
    RINGSIDE_SCOPE("kept");
  }
  const CaptureTotals totals = flight.snapshot("flight.ringside");
  expect(totals.records >= 2 && totals.dropped == 0 && flight.stop().records == 0, "a snapshot");
}

void use_plugin([[maybe_unused]] const char* path) {
#ifndef _WIN32
  void* const plugin = dlopen(path, RTLD_NOW);
  expect(plugin != nullptr, "a plugin");
  reinterpret_cast<void (*)()>(dlsym(plugin, "run_plugin"))();
#endif
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test
int main(int argc, char** argv) {
  const Capture capture("surface.ringside");
  use_ring();
  use_clocks();
  use_spinning();
  use_locks();
  use_trace_points();
  use_flight_recorder();
  if (argc > 1) use_plugin(argv[1]);
  {
    RINGSIDE_SCOPE("before-exit");
  }
  std::exit(0);
}
