#include "formats/perfetto/import.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

#include <fmt/format.h>
#include <protozero/pbf_message.hpp>

#include "formats/compression.hpp"
#include "formats/perfetto/fields.hpp"
#include "formats/task_state.hpp"
#include "log/binary/byte_cursor.hpp"

namespace ringside::formats {
namespace {

using namespace perfetto;
using log::Event;
using Bytes = std::string_view;
using WireType = protozero::pbf_wire_type;

/// A field's value. One of the wrong wire type reads as empty or zero.
struct Value {
  std::uint64_t number = 0;
  Bytes bytes;
  bool is_number = false;
};

template <typename Field, typename Visitor>
void for_each_field(Bytes bytes, Visitor visit) {
  for (protozero::pbf_message<Field> message(bytes.data(), bytes.size()); message.next();) {
    const Field field = message.tag();
    if (message.wire_type() == WireType::varint) {
      visit(field, Value{.number = message.get_uint64(), .is_number = true});
    } else if (message.wire_type() == WireType::length_delimited) {
      const protozero::data_view view = message.get_view();
      visit(field, Value{.bytes = {view.data(), view.size()}});
    } else {
      message.skip();
    }
  }
}

/// A small message with field numbers up to 20. For a repeated field it keeps the first value.
template <typename Field>
class Fields {
 public:
  explicit Fields(Bytes bytes) {
    for_each_field<Field>(bytes, [&](Field field, const Value& value) {
      if (raw(field) < values_.size() && values_[raw(field)].bytes.empty()) values_[raw(field)] = value;
    });
  }
  const Value& operator[](Field field) const noexcept { return values_[raw(field)]; }

 private:
  std::array<Value, 21> values_;
};

class PerfettoReader {
 public:
  void read_packet(Bytes packet, bool is_inflated = false) {
    for_each_field<Packet>(packet, [&](Packet field, const Value& value) {
      if (field == Packet::ftrace_events) read_bundle(value.bytes);
      if (field == Packet::process_tree) read_process_tree(value.bytes);
      if (field == Packet::track_descriptor)
        read_thread(Fields<Thread>(Fields<Track>(value.bytes)[Track::thread].bytes));
      if (field == Packet::system_info)
        read_release(Fields<Utsname>(Fields<SystemInfo>(value.bytes)[SystemInfo::utsname].bytes));
      if (field != Packet::zlib_packets && field != Packet::zstd_packets) return;
      if (is_inflated) throw log::InputError(0, "compressed packets lie inside compressed packets");
      const std::string trace =
          field == Packet::zlib_packets ? inflate_block(value.bytes) : decompress_zstd_block(value.bytes);
      check_inflation(compressed_bytes_ += value.bytes.size(), inflated_bytes_ += trace.size());
      for_each_field<Trace>(trace, [&](Trace inner, const Value& content) {
        if (inner == Trace::packet) read_packet(content.bytes, true);
      });
    });
  }

  log::Log finish() && {
    std::ranges::stable_sort(switches_, {}, &RawSwitch::time);
    std::map<CpuId, ThreadId> running;
    std::ranges::stable_sort(wake_ups_, {}, &Event::time);
    std::span<const Event> wake_ups = wake_ups_;
    for (const RawSwitch& change : switches_) {
      for (; !wake_ups.empty() && wake_ups.front().time <= change.time; wake_ups = wake_ups.subspan(1)) {
        if (!running.empty()) log_.add_numbered(wake_ups.front());
      }
      if (change.follows_loss) log_.add_numbered(Event::of_lost_switches(change.time, change.cpu));
      // A compact switch does not name the thread that left, and after lost events it cannot be inferred.
      const ThreadId before = std::exchange(running[change.cpu], change.new_thread);
      const ThreadId old_thread = change.old_thread.value_or(change.follows_loss ? kIdleThread : before);
      log_.add_numbered(Event::of_switch(
          {change.time, change.cpu, old_thread, change.new_thread, linux_reason(change.state, is_recent_kernel_)}));
    }
    for (const auto& [cpu, has_lost] : has_lost_) {
      if (has_lost) log_.add_numbered(Event::of_lost_switches(switches_.empty() ? Time{} : switches_.back().time, cpu));
    }
    return std::move(log_);
  }

 private:
  /// Kept until the end, since bundles are out of order and the kernel's version may come last.
  struct RawSwitch {
    Time time;
    std::optional<ThreadId> old_thread;
    ThreadId new_thread;
    std::uint32_t state;
    CpuId cpu;
    bool follows_loss;
  };

  ThreadId thread_of(std::uint64_t id, Bytes name) {
    const ThreadId thread = log_.threads.intern(std::to_string(static_cast<std::int32_t>(id)));
    if (thread != kIdleThread && !name.empty()) log_.thread_labels[thread] = name;
    return thread;
  }

  // Keeps the thread's latest name: exec renames a thread, and bundles are not in time order.
  ThreadId thread_at(std::uint64_t time, std::uint64_t id, Bytes name) {
    std::uint64_t& named_at = named_at_[static_cast<std::int32_t>(id)];
    named_at = std::max(named_at, time);
    return thread_of(id, named_at == time ? name : Bytes());
  }

  void add_switch(CpuId cpu, std::uint64_t time, std::optional<ThreadId> old_thread, ThreadId new_thread,
                  std::uint64_t state) {
    if (switches_.size() > log::kMaxLines / 2) throw log::PastLimit(0, log::kMaxLines / 2, "switches");
    switches_.push_back({static_cast<Time>(time), old_thread, new_thread, static_cast<std::uint32_t>(state), cpu,
                         std::exchange(has_lost_[cpu], false)});
  }

  void add_wake_up(std::uint64_t time, std::uint64_t id) {
    wake_ups_.push_back(
        Event::on_thread(static_cast<Time>(time), kIdleThread, log::EventKind::wake, thread_of(id, {})));
  }

  void read_bundle(Bytes bytes) {
    const Fields<Bundle> bundle(bytes);
    if (bundle[Bundle::cpu].number > UINT16_MAX)
      throw log::InputError(0, fmt::format("CPU {} is past the limit of 65535", bundle[Bundle::cpu].number));
    const CpuId cpu = static_cast<CpuId>(bundle[Bundle::cpu].number);
    has_lost_[cpu] |= bundle[Bundle::lost_events].number != 0;
    for_each_field<Bundle>(bytes, [&](Bundle field, const Value& value) {
      if (field == Bundle::compact_sched) read_compact(cpu, value.bytes);
      if (field != Bundle::event) return;
      const Fields<FtraceEvent> event(value.bytes);
      const std::uint64_t time = event[FtraceEvent::timestamp].number;
      for (const FtraceEvent kind : {FtraceEvent::sched_waking, FtraceEvent::sched_wakeup}) {
        if (!event[kind].bytes.empty()) add_wake_up(time, Fields<WakeUp>(event[kind].bytes)[WakeUp::pid].number);
      }
      if (event[FtraceEvent::sched_switch].bytes.empty()) return;
      const Fields<Switch> change(event[FtraceEvent::sched_switch].bytes);
      const ThreadId old_thread = thread_at(time, change[Switch::prev_pid].number, change[Switch::prev_comm].bytes);
      add_switch(cpu, time, old_thread,
                 thread_at(time, change[Switch::next_pid].number, change[Switch::next_comm].bytes),
                 change[Switch::prev_state].number);
    });
  }

  void read_compact(CpuId cpu, Bytes bytes) {
    std::vector<Bytes> names;
    std::map<Compact, std::vector<std::uint64_t>> columns;
    for_each_field<Compact>(bytes, [&](Compact field, const Value& value) {
      if (field == Compact::comm) return names.push_back(value.bytes);
      if (!is_column(field)) return;
      std::vector<std::uint64_t>& column = columns[field];
      if (value.is_number) column.push_back(value.number);
      for (log::ByteCursor packed(value.bytes); !packed.empty();) column.push_back(packed.varint());
    });
    const std::vector<std::uint64_t>& steps = columns[Compact::timestamp];
    const std::vector<std::uint64_t>& name_places = columns[Compact::next_comm_index];
    if (columns[Compact::prev_state].size() != steps.size() || columns[Compact::next_pid].size() != steps.size()) {
      throw log::InputError(0, "the columns of a compact_sched differ in length");
    }
    std::uint64_t time = 0;
    for (std::size_t row = 0; row < steps.size(); ++row) {
      const Bytes name =
          row < name_places.size() && name_places[row] < names.size() ? names[name_places[row]] : Bytes();
      time += steps[row];
      add_switch(cpu, time, std::nullopt, thread_at(time, columns[Compact::next_pid][row], name),
                 columns[Compact::prev_state][row]);
    }
    const std::vector<std::uint64_t>& woken = columns[Compact::waking_pid];
    time = 0;
    for (std::size_t row = 0; row < std::min(woken.size(), columns[Compact::waking_timestamp].size()); ++row)
      add_wake_up(time += columns[Compact::waking_timestamp][row], woken[row]);
  }

  void place_thread(std::uint64_t id, Bytes name, std::uint64_t process) {
    const ThreadId thread = thread_of(id, name);
    if (thread != kIdleThread && process != 0) log_.thread_processes[thread] = static_cast<std::uint32_t>(process);
  }

  void read_thread(const Fields<Thread>& thread) {
    place_thread(thread[Thread::tid].number, thread[Thread::name].bytes, thread[Thread::pid].number);
  }

  void read_process_tree(Bytes bytes) {
    for_each_field<ProcessTree>(bytes, [&](ProcessTree field, const Value& value) {
      if (field == ProcessTree::process) {
        const Fields<TreeProcess> process(value.bytes);
        const std::uint64_t id = process[TreeProcess::pid].number;
        place_thread(
            id, log_.thread_labels.contains(thread_of(id, {})) ? Bytes() : process[TreeProcess::command_line].bytes,
            id);
      } else if (field == ProcessTree::thread) {
        const Fields<TreeThread> thread(value.bytes);
        place_thread(thread[TreeThread::tid].number, thread[TreeThread::name].bytes,
                     thread[TreeThread::process].number);
      }
    });
  }

  void read_release(const Fields<Utsname>& system) {
    std::pair<unsigned, unsigned> version;
    std::sscanf(std::string(system[Utsname::release].bytes).c_str(), "%4u.%4u", &version.first, &version.second);
    is_recent_kernel_ |= version >= std::pair(4U, 14U);
  }

  log::Log log_;
  std::vector<RawSwitch> switches_;
  std::vector<Event> wake_ups_;
  std::map<CpuId, bool> has_lost_;
  std::map<std::int32_t, std::uint64_t> named_at_;
  std::uint64_t compressed_bytes_ = 0;
  std::uint64_t inflated_bytes_ = 0;
  bool is_recent_kernel_ = false;
};

/// False when the input ends inside the packet.
bool next_packet(log::LineReader& input, std::string& packet) {
  std::string header;
  while (header.size() < 2 || (header.back() & 0x80) != 0) {
    const Bytes byte = input.next_bytes(1);
    if (byte.empty()) return false;
    header += byte;
    if (header[0] != '\n' || header.size() > 11) throw log::OutOfBytes();
  }
  const std::uint64_t length = log::ByteCursor(Bytes(header).substr(1)).varint();
  if (length > log::kMaxBlockBytes) {
    throw log::InputError(
        0, fmt::format("the packet before byte {} claims {} bytes, past the limit of 256 MiB", input.offset(), length));
  }
  input.read_into(packet, length);
  return packet.size() == length;
}

}  // namespace

// A trace's first byte is a line feed, as a text file's may be. Only a trace has control characters soon after it.
bool looks_like_perfetto(std::string_view head) noexcept {
  return head.starts_with('\n') && std::ranges::any_of(head.substr(1, 256), [](unsigned char byte) {
           return byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t' && byte != '\f' && byte != '\x1B';
         });
}

log::Log read_perfetto(log::LineReader& input) {
  PerfettoReader reader;
  std::string packet;
  std::optional<std::string> cut;
  for (std::uint64_t start = 0; !cut; start = input.offset()) {
    const auto refuse = [&] {
      if (start == 0) throw log::UnknownFormat(0, "binary data that starts like a Perfetto trace, but is none");
      throw log::InputError(
          0, fmt::format("the Perfetto packet at byte {} is damaged: a field or length does not fit in it", start));
    };
    try {
      if (next_packet(input, packet)) {
        reader.read_packet(packet);
        continue;
      }
    } catch (const protozero::exception&) {
      refuse();
    } catch (const log::OutOfBytes&) {
      refuse();
    }
    if (input.offset() == start) break;
    cut = fmt::format("the trace ends at byte {}, inside the packet that starts at byte {}", input.offset(), start);
    if (start == 0) throw log::InputError(0, *cut);
  }
  log::Log log = std::move(reader).finish();
  if (cut) log.add_read_finding(log::FindingKind::truncated, *cut);
  return log;
}

}  // namespace ringside::formats
