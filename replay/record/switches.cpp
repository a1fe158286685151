#include "record/switches.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <system_error>

#include <ringside/detail/paired_reading.hpp>
#include <ringside/switch_reason.hpp>

namespace ringside::record {
namespace {

// With its control page, as much as an ordinary user may lock for each CPU.
constexpr std::size_t kBufferBytes = 512 << 10;

/// What ends every record, as `sample_type` asks.
struct Trailer {
  std::uint32_t process;
  std::uint32_t thread;
  std::int64_t monotonic_ns;
};

/// From the kernel's clock to the machine's, near the present, where the two have had no time to drift.
class ClockBridge {
 public:
  Ticks operator()(std::int64_t monotonic_ns) const {
    return Ticks{now_.counter + std::llround(static_cast<double>(monotonic_ns - now_.monotonic) * ticks_a_ns_)};
  }

 private:
  double ticks_a_ns_ = static_cast<double>(machine_clock().frequency()) / 1e9;
  detail::PairedReading now_ = detail::pair_with_monotonic([] { return machine_clock().now(); });
};

int open_event(pid_t child, int cpu) {
  perf_event_attr event{.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_DUMMY};
  event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  event.disabled = event.enable_on_exec = event.inherit = 1;
  event.exclude_kernel = event.exclude_hv = 1;
  event.context_switch = event.task = event.sample_id_all = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return static_cast<int>(syscall(SYS_perf_event_open, &event, child, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

class SwitchRecorder::Cpu {
 public:
  Cpu(int descriptor, std::uint32_t number)
      : number_(number), mapping_(mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) {
    const int error = errno;
    close(descriptor);
    if (mapping_ == MAP_FAILED) throw std::system_error(error, std::generic_category(), "cannot map their buffer");
  }
  Cpu(const Cpu&) = delete;
  Cpu& operator=(const Cpu&) = delete;
  ~Cpu() { munmap(mapping_, mapped_bytes()); }

  void collect(detail::BinaryWriter& writer, std::uint32_t stream, const ClockBridge& to_ticks) {
    perf_event_mmap_page& control = *static_cast<perf_event_mmap_page*>(mapping_);
    // Acquire and release: the kernel publishes records by the head, and reuses what is behind the tail.
    const std::uint64_t head = __atomic_load_n(&control.data_head, __ATOMIC_ACQUIRE);
    for (std::uint64_t position = control.data_tail; position != head;) {
      const perf_event_header header = read<perf_event_header>(position);
      position += header.size;
      const Trailer trailer = read<Trailer>(position - sizeof(Trailer));
      latest_ = std::max(latest_, to_ticks(trailer.monotonic_ns));
      if (const std::optional<detail::StoredEvent> event = event_of(header, trailer.thread)) writer.add(stream, *event);
    }
    __atomic_store_n(&control.data_tail, head, __ATOMIC_RELEASE);
  }

 private:
  static std::size_t page_bytes() { return static_cast<std::size_t>(getpagesize()); }
  static std::size_t mapped_bytes() { return page_bytes() + kBufferBytes; }

  /// Records are made of whole words, and may wrap round between any two.
  template <typename Part>
  [[nodiscard]] Part read(std::uint64_t position) const {
    std::array<std::uint64_t, sizeof(Part) / 8> words{};
    for (std::uint64_t& word : words) {
      std::memcpy(&word, static_cast<const char*>(mapping_) + page_bytes() + position % kBufferBytes, sizeof word);
      position += sizeof word;
    }
    return std::bit_cast<Part>(words);
  }

  std::optional<detail::StoredEvent> event_of(const perf_event_header& header, std::uint32_t thread) {
    const auto change = [&](std::uint32_t from, std::uint32_t to, SwitchReason reason) {
      return detail::StoredEvent{latest_, detail::EventKind::context_switch, from, to,
                                 detail::switch_detail(raw(reason), static_cast<std::uint16_t>(number_))};
    };
    if (header.type == PERF_RECORD_LOST)
      return detail::StoredEvent{latest_, detail::EventKind::lost_switches, 0, 0, number_};
    // A thread's last switch comes after its events are torn down, so its exit stands in for that.
    if (header.type == PERF_RECORD_EXIT) return change(thread, 0, SwitchReason::exited);
    if (header.type != PERF_RECORD_SWITCH) return std::nullopt;
    if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) return change(0, thread, SwitchReason::preempted);
    return change(
        thread, 0,
        (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? SwitchReason::preempted : SwitchReason::sleep);
  }

  std::uint32_t number_;
  void* mapping_;
  Ticks latest_{};
};

// An event that descendants inherit can have a buffer only when it is tied to one CPU.
SwitchRecorder::SwitchRecorder(pid_t child) {
  for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    const int descriptor = open_event(child, cpu);
    if (descriptor < 0 && errno == ENODEV) continue;  // The CPU is offline.
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "perf_event_open");
    cpus_.push_back(std::make_unique<Cpu>(descriptor, cpu));
  }
}

SwitchRecorder::~SwitchRecorder() = default;

std::uint32_t SwitchRecorder::stream_count() const noexcept { return static_cast<std::uint32_t>(cpus_.size()); }

void SwitchRecorder::collect(detail::BinaryWriter& writer) {
  const ClockBridge to_ticks;
  for (std::uint32_t stream = 0; stream < cpus_.size(); ++stream) cpus_[stream]->collect(writer, stream, to_ticks);
}

}  // namespace ringside::record
