#include <ringside/capture.hpp>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <future>
#include <stdexcept>
#include <tuple>

#include <ringside/detail/capture_file.hpp>
#include <ringside/detail/process_life.hpp>
#include <ringside/detail/signals_blocked.hpp>
#include <ringside/detail/system_ids.hpp>
#include <ringside/ring.hpp>

#include "collector.hpp"
#include "exit_hold.hpp"
#include "record_encoder.hpp"
#include "stop_flag.hpp"
#include "switchboard.hpp"

namespace ringside {
namespace {

std::uint64_t capacity_for(std::size_t events, const std::string& option) {
  if (events > Ring::kMaxCapacity) throw std::invalid_argument("ringside: " + option + " is at most 2^26");
  return std::bit_ceil(std::max<std::uint64_t>(events, 2));
}

std::size_t lanes_for(std::size_t threads) {
  if (threads > 65'536) throw std::invalid_argument("ringside: max_threads is at most 65,536");
  return threads;
}

std::unique_ptr<detail::Backlog> backlog_for(const CaptureOptions& options) {
  constexpr std::uint64_t kLongestBlock = 4096;
  constexpr std::uint64_t kLanes = 32;
  constexpr std::uint64_t kMostRecords = 1 << 23;
  const std::uint64_t lane = capacity_for(options.events_per_thread, "events_per_thread");
  const std::uint64_t block = std::min(lane / 2, kLongestBlock);
  return std::make_unique<detail::Backlog>(block, std::min(kLanes * lane, kMostRecords) / block);
}

}  // namespace

/// Collects a capture's records, encodes them, and writes them to a file.
struct CapturePipeline {
  CapturePipeline(const std::filesystem::path& path, const detail::CaptureBuffers& buffers, Ticks origin,
                  detail::Backlog* backlog = nullptr)
      : file(path),
        encoder(file.stream(), *buffers.clock, origin),
        collector(buffers, encoder, detail::Collector::kBatchSize, backlog) {
    file.note_failure();
  }

  // This thread polls, since waking it could block a writer. It sleeps only when it has caught up.
  CaptureTotals stream_until(const detail::StopFlag& stopped, const CaptureOptions& options,
                             std::unique_ptr<detail::ExitHold> /*while this runs*/) {
    using Wall = std::chrono::steady_clock;
    const detail::EngineThread this_thread;
    const std::uint64_t busy = std::min(options.events_per_thread, options.shared_events) / 2;
    for (Wall::time_point next_flush; !stopped.is_raised() && !detail::ExitHold::is_exiting();) {
      const std::uint64_t collected = collector.collect();
      if (Wall::now() >= next_flush) {
        encoder.flush();
        next_flush = Wall::now() + std::chrono::milliseconds(100);
      }
      file.note_failure();
      // A CPU that has idled for a millisecond can take several to wake. A busy lane would overflow meanwhile.
      if (collected <= busy) std::this_thread::sleep_for(std::chrono::microseconds(collected > busy / 16 ? 20 : 1000));
    }
    collector.finish();
    encoder.explain_losses(options);
    return commit();
  }

  CaptureTotals snapshot(bool lasts_until_now) {
    collector.finish();
    if (lasts_until_now) encoder.add_moment();
    return commit();
  }

  CaptureTotals commit() {
    const CaptureTotals totals = encoder.finish();
    file.commit();
    return totals;
  }

  detail::CaptureFile file;
  detail::RecordEncoder encoder;
  detail::Collector collector;
};

struct Capture::State {
  State(const CaptureOptions& chosen, std::unique_ptr<detail::Backlog> backlog)
      : options(chosen),
        buffers(lanes_for(options.max_threads), capacity_for(options.events_per_thread, "events_per_thread"),
                capacity_for(options.shared_events, "shared_events"), options.clock, std::move(backlog)),
        origin(buffers.clock->now()),
        slot(detail::switchboard().start(buffers, options)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { stop_recording(); }

  void stop_recording() noexcept {
    if (slot) detail::switchboard().stop(*std::exchange(slot, std::nullopt));
  }

  const std::uint32_t process = detail::this_process_id();
  const CaptureOptions options;
  detail::CaptureBuffers buffers;
  const Ticks origin;
  std::optional<std::size_t> slot;
  detail::StopFlag stopped;
  std::optional<CapturePipeline> pipeline;
  std::future<CaptureTotals> streaming;
  CaptureTotals streamed;
};

Capture::Capture(const CaptureOptions& options) : state_(std::make_unique<State>(options, nullptr)) {}

Capture::Capture(const std::filesystem::path& file, const CaptureOptions& options)
    : state_(std::make_unique<State>(options, backlog_for(options))) {
  CapturePipeline& pipeline =
      state_->pipeline.emplace(file, state_->buffers, state_->origin, state_->buffers.backlog.get());
  state_->streaming = detail::with_signals_blocked([&] {
    return std::async(std::launch::async, &CapturePipeline::stream_until, &pipeline, std::cref(state_->stopped),
                      std::cref(state_->options), std::make_unique<detail::ExitHold>());
  });
}

Capture::~Capture() {
  try {
    stop();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ringside: %s\n", error.what());
  }
  // In a forked child the streaming thread and the file belong to the parent, so the state is leaked.
  if (state_->process != detail::this_process_id()) std::ignore = state_.release();
}

CaptureTotals Capture::snapshot(const std::filesystem::path& file) const {
  return CapturePipeline(file, state_->buffers, state_->origin).snapshot(!state_->stopped.is_raised());
}

CaptureTotals Capture::stop() {
  if (state_->process != detail::this_process_id()) return {};
  state_->stop_recording();
  state_->stopped.raise();
  if (state_->streaming.valid()) state_->streamed = state_->streaming.get();
  return state_->streamed;
}

}  // namespace ringside
