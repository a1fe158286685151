#include "record/record.hpp"

#include <array>
#include <iostream>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ringside/detail/capture_file.hpp>

#include "launch/diagnosis.hpp"
#include "launch/preloading.hpp"
#include "log/binary/index.hpp"
#include "log/text/fields.hpp"
#include "record/child.hpp"
#include "record/chunk_window.hpp"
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
    say(fmt::format("going on without context switches ({}); --no-switches silences this", error.what()));
    return nullptr;
  }
}

class Recording {
 public:
  explicit Recording(const Options& options)
      : options_(options),
        child_(options.command, environment_for(region_)),
        file_(options.output),
        window_(file_.stream()),
        writer_(options.last || options.from ? through_window_ : file_.stream(), detail::BinaryWriter::Order::stamped),
        switches_(options.switches ? try_recording_switches(child_.id()) : nullptr),
        drain_(*region_, writer_, lives_, switches_ ? switches_->stream_count() : 0) {
    region_->drops = options.drops;
    if (has_started_ && !options.last) window_.open();
    write_clock();
    file_.throw_if_failed();
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  // Close the region before ~Child waits for the child, or the child could be stuck waiting for room in its lane.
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
    switches_.reset();
    return *child_.status(true);
  }

 private:
  void write_clock() { writer_.set_clock(origin_, machine_clock().frequency()); }

  void collect() {
    if (switches_) switches_->collect(writer_, lives_);
    drain_.collect();
  }

  void end_round(Ticks read_at, bool starts) {
    write_clock();
    writer_.flush();
    if (window_.is_open()) return;
    drain_.allow_cut();
    window_.end_round(read_at);
    if (has_started_) return window_.keep_last(*options_.last);
    window_.drop_all();
    has_started_ = starts;
    if (starts && !options_.last) window_.open();
  }

  void follow_child() {
    using Wall = std::chrono::steady_clock;
    const Wall::time_point start = Wall::now();
    const std::chrono::nanoseconds flush_period =
        std::min<std::chrono::nanoseconds>(500ms, options_.last.value_or(1h) / 8);
    for (Wall::time_point next_flush, last_event; file_.stream() && !child_.status();) {
      const std::uint32_t wake_ups = region_->wake_ups;
      const Ticks read_at = machine_clock().now();
      collect();
      const Wall::time_point now = Wall::now();
      const bool starts = !has_started_ && now - start >= *options_.from;
      if (starts || (now >= next_flush && writer_.has_unwritten_events())) {
        end_round(read_at, starts);
        last_event = now;
      }
      // Checkpoints go on for a while after the last event, so that the live file shows that a hang has lasted.
      if (now >= next_flush && now - last_event < 2 * flush_period) {
        if (window_.is_open()) writer_.checkpoint(read_at, drain_.whole_streams());
        next_flush = now + flush_period;
      }
      if (options_.to && now - start >= *options_.to) return;
      file_.note_failure();
      // Each wake-up costs as much as thousands of events. A filling lane wakes the recorder, but the kernel's perf
      // buffers do not, so poll faster when recording context switches.
      region_.sleep(wake_ups, switches_ || now - start < 200ms ? 5ms : 25ms);
    }
  }

  void finish() {
    std::vector<std::string> caveats;
    if (file_.stream()) {
      if (switches_) switches_->collect(writer_, lives_);
      write_clock();
      drain_.finish(machine_clock().now(), child_.status() ? static_cast<std::uint32_t>(child_.id()) : 0);
      if (has_started_) window_.open();
      caveats = what_is_missing();
      for (const std::string& caveat : caveats) writer_.add_text("caveat " + log::as_field(caveat) + '\n');
      index_if_long();
      writer_.finish();
    }
    file_.commit();
    std::ranges::for_each(caveats, say);
  }

  // Runs after the command, so that it cannot slow it. A shorter log needs no index, since a reader digests it quickly.
  void index_if_long() {
    constexpr std::uintmax_t kLeastBytes = 128 << 20;
    writer_.flush();
    std::error_code is_no_file;
    if (std::filesystem::file_size(options_.output, is_no_file) < kLeastBytes || is_no_file) return;
    try {
      log::add_index(options_.output, writer_);
    } catch (const std::exception& error) {
      say(fmt::format("the recording is whole, but has no index ({})", error.what()));
    }
  }

  [[nodiscard]] std::set<std::string> unrecorded_programs() const {
    std::set<std::string> names;
    if (!switches_) return names;
    for (const auto& [process, programs] : switches_->programs()) {
      // Once a process has lost the recorder, every program that it executes afterwards lacks it too.
      for (std::size_t place = drain_.loads_into(process); place < programs.size(); ++place)
        names.insert(support::shown(programs[place]));
    }
    return names;
  }

  std::vector<std::string> what_is_missing() {
    constexpr std::ptrdiff_t kMostNames = 5;
    std::vector<std::string> caveats;
    const std::set<std::string> unrecorded = unrecorded_programs();
    if (drain_.loads_into(static_cast<std::uint32_t>(child_.id())) == 0) {
      caveats.push_back(
          fmt::format("no lock of {} was recorded: {}", support::shown(options_.command.front()),
                      launch::why_nothing_preloads(options_.command.front())
                          .value_or("it did not load the recorder, which needs a 64-bit program on glibc 2.35 "
                                    "or later and 550 MB of address space")));
    } else if (!unrecorded.empty()) {
      caveats.push_back(fmt::format(
          "a descendant was not recorded ({}{}): it is static or setuid, or its environment was cleared",
          fmt::join(unrecorded.begin(), std::ranges::next(unrecorded.begin(), kMostNames, unrecorded.end()), ", "),
          std::ssize(unrecorded) > kMostNames ? " and more" : ""));
    }
    if (!has_started_) caveats.emplace_back("nothing was recorded, since the command ended before --from");
    if (const std::uint64_t dropped = region_->dropped) {
      caveats.push_back(fmt::format("{} could not be recorded, in signal handlers or past the limits",
                                    support::counted(dropped, "call")));
    }
    if (const std::uint64_t others = child_.status() ? region_.other_processes() : 0) {
      caveats.push_back(
          fmt::format("the recording ends with the command, though {} of its descendants still ran; keep a server in "
                      "the foreground",
                      others));
    }
    return caveats;
  }

  const Options& options_;
  SharedRegion region_;
  Child child_;
  detail::CaptureFile file_;
  ChunkWindow window_;
  std::ostream through_window_{&window_};
  detail::BinaryWriter writer_;
  ThreadLives lives_{writer_};
  std::unique_ptr<SwitchRecorder> switches_;
  Drain drain_;
  bool has_started_ = !options_.from;
  Ticks origin_ = machine_clock().now();
};

}  // namespace

int record(const Options& options) {
  if (options.to && options.to <= options.from.value_or(0s))
    throw std::invalid_argument("--to must be later than --from");
  return Recording(options).run();
}

}  // namespace ringside::record
