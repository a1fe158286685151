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

// With its control page, this is all the locked memory that an ordinary user gets for each CPU. Concurrent recordings
// share that allowance.
constexpr std::size_t kMostBufferBytes = 512 << 10;

/// The fields at the end of every perf record, as chosen by `sample_type`.
struct Trailer {
  std::uint32_t process;
  std::uint32_t thread;
  std::int64_t monotonic_ns;
};

/// Converts CLOCK_MONOTONIC to machine_clock() ticks. Use it for recent times only, since the two clocks drift apart.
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
  event.context_switch = event.task = event.comm = event.comm_exec = event.sample_id_all = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return static_cast<int>(syscall(SYS_perf_event_open, &event, child, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

class SwitchRecorder::Cpu {
 public:
  Cpu(int descriptor, std::uint32_t number, std::size_t buffer_bytes)
      : number_(number),
        buffer_bytes_(buffer_bytes),
        mapping_(mmap(nullptr, page_bytes() + buffer_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) {
    close(descriptor);
    if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  }
  Cpu(const Cpu&) = delete;
  Cpu& operator=(const Cpu&) = delete;
  ~Cpu() { munmap(mapping_, page_bytes() + buffer_bytes_); }

  /// Reads thread creations and execs. It runs for all CPUs before any collect(), since a thread may be created on one
  /// CPU and run on another.
  void survey(const ClockBridge& to_ticks, ThreadLives& lives,
              std::map<std::uint32_t, std::vector<std::string>>& programs) {
    // Acquire: the kernel publishes records by the head.
    head_ = __atomic_load_n(&control().data_head, __ATOMIC_ACQUIRE);
    for_each_record([&](const perf_event_header& header, std::uint64_t body, const Trailer& trailer) {
      if (header.type == PERF_RECORD_FORK)
        lives.add_birth(read<std::array<std::uint32_t, 4>>(body)[2], to_ticks(trailer.monotonic_ns),
                        ThreadLives::Reporter::kernel);
      if (header.type != PERF_RECORD_COMM || (header.misc & PERF_RECORD_MISC_COMM_EXEC) == 0) return;
      const std::array<char, 16> name = read<std::array<char, 16>>(body + 8);
      programs[trailer.process].emplace_back(name.data(), strnlen(name.data(), name.size()));
    });
  }

  void collect(detail::BinaryWriter& writer, std::uint32_t stream, const ClockBridge& to_ticks,
               const ThreadLives& lives) {
    for_each_record([&](const perf_event_header& header, std::uint64_t /*body*/, const Trailer& trailer) {
      latest_ = std::max(latest_, to_ticks(trailer.monotonic_ns));
      write(header, trailer.thread == ~std::uint32_t{0} ? occupant_ : lives.number_of(trailer.thread, latest_), writer,
            stream);
    });
    // Release: the kernel reuses what is behind the tail.
    __atomic_store_n(&control().data_tail, head_, __ATOMIC_RELEASE);
  }

  static std::size_t page_bytes() {
    static const std::size_t bytes = static_cast<std::size_t>(getpagesize());
    return bytes;
  }

 private:
  [[nodiscard]] perf_event_mmap_page& control() const { return *static_cast<perf_event_mmap_page*>(mapping_); }

  template <typename Visitor>
  void for_each_record(Visitor visit) const {
    for (std::uint64_t position = control().data_tail; position != head_;) {
      const perf_event_header header = read<perf_event_header>(position);
      visit(header, position + sizeof header, read<Trailer>(position + header.size - sizeof(Trailer)));
      position += header.size;
    }
  }

  /// Records consist of 8-byte words, and may wrap around the buffer's end between any two words.
  template <typename Part>
  [[nodiscard]] Part read(std::uint64_t position) const {
    std::array<std::uint64_t, sizeof(Part) / 8> words{};
    for (std::uint64_t& word : words) {
      std::memcpy(&word, static_cast<const char*>(mapping_) + page_bytes() + (position & (buffer_bytes_ - 1)),
                  sizeof word);
      position += sizeof word;
    }
    return std::bit_cast<Part>(words);
  }

  void write(const perf_event_header& header, std::uint32_t thread, detail::BinaryWriter& writer,
             std::uint32_t stream) {
    const auto change = [&](std::uint32_t from, std::uint32_t to, SwitchReason reason) {
      writer.add(stream, {latest_, detail::EventKind::context_switch, from, occupant_ = to,
                          detail::switch_detail(raw(reason), static_cast<std::uint16_t>(number_))});
    };
    if (header.type == PERF_RECORD_LOST) {
      occupant_ = 0;
      return writer.add(stream, {latest_, detail::EventKind::lost_switches, 0, 0, number_});
    }
    const bool is_switch = header.type == PERF_RECORD_SWITCH;
    if (is_switch && (header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0)
      return change(0, thread, SwitchReason::preempted);
    // A running thread that calls exec takes over its process's id, so end the run under its old id.
    if (occupant_ != 0 && occupant_ != thread) change(occupant_, thread, SwitchReason::exited);
    // A thread's perf events are torn down before its last switch, so the exit record stands in for that switch.
    if (header.type == PERF_RECORD_EXIT) return change(thread, 0, SwitchReason::exited);
    if (is_switch && thread != 0)
      change(thread, 0,
             (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? SwitchReason::preempted : SwitchReason::sleep);
  }

  std::uint32_t number_;
  std::size_t buffer_bytes_;
  void* mapping_;
  std::uint64_t head_ = 0;
  std::uint32_t occupant_ = 0;
  Ticks latest_{};
};

// An inherited perf event can have a ring buffer only if it is tied to one CPU, so each CPU gets its own event.
SwitchRecorder::SwitchRecorder(pid_t child) {
  for (std::size_t bytes = kMostBufferBytes; bytes >= Cpu::page_bytes(); bytes /= 2) {
    try {
      for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
        const int descriptor = open_event(child, cpu);
        if (descriptor < 0 && errno == ENODEV) continue;  // The CPU is offline.
        if (descriptor < 0)
          throw std::system_error(errno, std::generic_category(),
                                  "they need kernel.perf_event_paranoid at 2 or less; perf_event_open");
        cpus_.push_back(std::make_unique<Cpu>(descriptor, cpu, bytes));
      }
      return;
    } catch (const std::bad_alloc&) {
      cpus_.clear();
    }
  }
  throw std::system_error(ENOMEM, std::generic_category(),
                          "their buffers need locked memory; raise `ulimit -l` or kernel.perf_event_mlock_kb");
}

SwitchRecorder::~SwitchRecorder() = default;

std::uint32_t SwitchRecorder::stream_count() const noexcept { return static_cast<std::uint32_t>(cpus_.size()); }

void SwitchRecorder::collect(detail::BinaryWriter& writer, ThreadLives& lives) {
  const ClockBridge to_ticks;
  for (const std::unique_ptr<Cpu>& cpu : cpus_) cpu->survey(to_ticks, lives, programs_);
  for (std::uint32_t stream = 0; stream < cpus_.size(); ++stream)
    cpus_[stream]->collect(writer, stream, to_ticks, lives);
}

}  // namespace ringside::record
