#include "record/record.hpp"

#include <array>
#include <iostream>

#include <fmt/format.h>
#include <ringside/detail/capture_file.hpp>

#include "launch/diagnosis.hpp"
#include "launch/preloading.hpp"
#include "record/child.hpp"
#include "record/drain.hpp"
#include "record/shared_region.hpp"
#include "record/switches.hpp"
#include "support/wording.hpp"

namespace ringside::record {
namespace {

using namespace std::chrono_literals;

void say(const std::string& message) { std::cerr << "ringside: " + message + '\n'; }

launch::Environment environment_for(const SharedRegion& region) {
  launch::Environment environment = launch::preloading(std::array<std::string_view, 1>{"ringside-record"});
  environment[kRegionVariable] = std::to_string(region.identifier());
  return environment;
}

std::unique_ptr<SwitchRecorder> try_recording_switches(pid_t child) {
  try {
    return std::make_unique<SwitchRecorder>(child);
  } catch (const std::system_error& error) {
    say(
        fmt::format("going on without context switches ({}); they need kernel.perf_event_paranoid at 2 or less, and "
                    "--no-switches silences this",
                    error.what()));
    return nullptr;
  }
}

class Recording {
 public:
  explicit Recording(const Options& options)
      : options_(options),
        child_(options.command, environment_for(region_)),
        file_(options.output),
        writer_(file_.stream(), detail::BinaryWriter::Order::stamped),
        switches_(options.switches ? try_recording_switches(child_.id()) : nullptr),
        drain_(*region_, writer_, switches_ ? switches_->stream_count() : 0) {
    write_clock();
    file_.throw_if_failed();
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  // First, so that a child that is waited for does not wait for the drain.
  ~Recording() { region_->is_closed = true; }

  int run() {
    if (const int error = child_.release()) {
      say(fmt::format("cannot run {}: {}", support::shown(options_.command.front()),
                      std::generic_category().message(error)));
      file_.discard();
      return *child_.status(true);
    }
    follow_child();
    region_->is_closed = true;
    try {
      finish();
    } catch (const std::system_error& error) {
      say(fmt::format("{}{}", error.what(), child_.status() ? "" : "; the command goes on unrecorded"));
      return *child_.status(true) != 0 ? *child_.status() : 2;
    }
    say_what_is_missing();
    return *child_.status();
  }

 private:
  void write_clock() { writer_.set_clock(origin_, machine_clock().frequency()); }

  void follow_child() {
    for (std::chrono::steady_clock::time_point next_flush; file_.stream() && !child_.status();) {
      const std::uint32_t wake_ups = region_->wake_ups;
      if (switches_) switches_->collect(writer_);
      drain_.collect();
      if (std::chrono::steady_clock::now() >= next_flush && writer_.has_unwritten_events()) {
        write_clock();
        writer_.flush();
        next_flush = std::chrono::steady_clock::now() + 500ms;
      }
      file_.note_failure();
      region_.sleep(wake_ups, 5ms);
    }
  }

  void finish() {
    if (file_.stream()) {
      if (switches_) switches_->collect(writer_);
      write_clock();
      drain_.finish(machine_clock().now(), static_cast<std::uint32_t>(child_.id()));
      writer_.finish();
    }
    file_.commit();
  }

  void say_what_is_missing() const {
    if (!drain_.has_seen(static_cast<std::uint32_t>(child_.id()))) {
      say(fmt::format("no lock of {} was recorded: {}", support::shown(options_.command.front()),
                      launch::why_nothing_preloads(options_.command.front())
                          .value_or("it did not load the recorder, which needs a 64-bit program on glibc 2.35 or later "
                                    "and 500 MB of address space")));
    }
    if (const std::uint64_t dropped = region_->dropped) {
      say(fmt::format("{} could not be recorded, in signal handlers or past the limits",
                      support::counted(dropped, "call")));
    }
    if (const std::uint64_t others = region_.other_processes()) {
      say(
          fmt::format("the recording ends with the command, though {} of its descendants still ran; keep a server in "
                      "the foreground",
                      others));
    }
  }

  const Options& options_;
  SharedRegion region_;
  Child child_;
  detail::CaptureFile file_;
  detail::BinaryWriter writer_;
  std::unique_ptr<SwitchRecorder> switches_;
  Drain drain_;
  Ticks origin_ = machine_clock().now();
};

}  // namespace

int record(const Options& options) { return Recording(options).run(); }

}  // namespace ringside::record
