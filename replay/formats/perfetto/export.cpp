// Slices on one track must nest, so a thread has a child track for each lock, one for its sleeps and one for fibers.
#include "formats/perfetto/export.hpp"

#include <map>

#include <protozero/pbf_builder.hpp>

#include "analysis/locks/lock_pass.hpp"
#include "analysis/spans.hpp"
#include "formats/perfetto/fields.hpp"
#include "formats/thread_numbers.hpp"

namespace ringside::formats {
namespace {

using namespace perfetto;
template <typename Field>
using Builder = protozero::pbf_builder<Field>;

/// The task state mask of Linux 4.14 and later, for each class of SwitchReason.
constexpr std::array<std::int64_t, 6> kTaskStates{0x100, 0x1, 0x2, 0x4, 0x10, 0x10000};
/// A log has no priorities, and readers expect a switch to have them.
constexpr std::int32_t kUsualPriority = 120;

class PerfettoExport {
 public:
  PerfettoExport(const analysis::Analysis& analysis, std::ostream& output)
      : analysis_(analysis),
        log_(analysis.log),
        output_(output),
        threads_(number_threads(log_)),
        thread_tracks_(threads_.size()) {}

  void write() {
    packet([](Builder<Packet>& packet) {
      Builder<SystemInfo> info(packet, Packet::system_info);
      Builder<Utsname> system(info, SystemInfo::utsname);
      system.add_string(Utsname::sysname, "Linux");
      system.add_string(Utsname::release, "4.14.0");
    });
    write_switches();
    analysis::for_each_nested_span(
        analysis_, [&](const analysis::Span& span) { end(span, track_of(span)); },
        [&](const analysis::Span& span) { begin(span, track_of(span), analysis::subject_name(log_, span)); });
    analysis::for_each_fiber_span(analysis_, [&](const analysis::Span& span) {
      begin(span, track_of(span), analysis::subject_name(log_, span));
      end(span, track_of(span));
    });
    analysis::listen_to_locks(analysis_,
                              {.interval = [&](const analysis::LockInterval& interval) { write_interval(interval); },
                               .waiters = std::bind_front(&PerfettoExport::write_waiters, this),
                               .finished = [&](LockId lock) { lock_tracks_.erase(lock); }});
  }

 private:
  using Uuid = std::uint64_t;
  struct LockTracks {
    std::map<ThreadId, Uuid> of_threads;
    Uuid of_waiters = 0;
  };

  // Perfetto's timestamps are unsigned, so a log that starts before 0 is shifted to start at 0.
  [[nodiscard]] std::uint64_t stamp(Time time) const {
    return raw(elapsed(std::min(analysis_.first_time, Time{}), time));
  }

  template <typename Fill>
  void packet(Fill fill) {
    bytes_.clear();
    {
      Builder<Trace> trace(bytes_);
      Builder<Packet> content(trace, Trace::packet);
      content.add_uint32(Packet::sequence_id, 1);
      fill(content);
    }
    output_ << bytes_;
  }

  template <typename Fill>
  Uuid add_track(Uuid parent, Fill fill) {
    packet([&](Builder<Packet>& content) {
      Builder<Track> track(content, Packet::track_descriptor);
      track.add_uint64(Track::uuid, ++last_track_);
      if (parent != 0) track.add_uint64(Track::parent_uuid, parent);
      fill(track);
    });
    return last_track_;
  }

  Uuid process_track(const NumberedThread& thread) {
    Uuid& uuid = process_tracks_[thread.process];
    if (uuid != 0) return uuid;
    return uuid = add_track(0, [&](Builder<Track>& track) {
             Builder<Process> process(track, Track::process);
             process.add_int32(Process::pid, thread.process);
             process.add_string(Process::name, thread.process_name);
           });
  }

  Uuid thread_track(ThreadId id) {
    const NumberedThread& thread = threads_[raw(id)];
    Uuid& uuid = thread_tracks_[raw(id)];
    if (uuid != 0) return uuid;
    return uuid = add_track(process_track(thread), [&](Builder<Track>& track) {
             Builder<Thread> description(track, Track::thread);
             description.add_int32(Thread::pid, thread.process);
             description.add_int32(Thread::tid, thread.id);
             description.add_string(Thread::name, thread.name);
           });
  }

  Uuid named_track(ThreadId thread, const std::string& name) {
    return add_track(thread_track(thread), [&](Builder<Track>& track) { track.add_string(Track::name, name); });
  }

  Uuid track_of(const analysis::Span& span) {
    if (span.kind == analysis::SpanKind::scope) return thread_track(span.thread);
    const bool is_fiber = span.kind == analysis::SpanKind::fiber;
    Uuid& uuid = side_tracks_[{span.thread, is_fiber ? std::optional(span.subject) : std::nullopt}];
    return uuid != 0 ? uuid : uuid = named_track(span.thread, is_fiber ? "fiber" : "asleep");
  }

  template <typename Fill>
  void event(EventType type, Uuid track, Time time, Fill fill) {
    packet([&](Builder<Packet>& content) {
      content.add_uint64(Packet::timestamp, stamp(time));
      Builder<TrackEvent> details(content, Packet::track_event);
      details.add_uint32(TrackEvent::type, raw(type));
      details.add_uint64(TrackEvent::track_uuid, track);
      fill(details);
    });
  }

  void begin(const analysis::Span& span, Uuid track, const std::string& name) {
    event(EventType::begin, track, span.from, [&](Builder<TrackEvent>& details) {
      details.add_string(TrackEvent::name, name);
      if (span.began_in != 0) details.add_fixed64(TrackEvent::terminating_flow_id, flow_of(span, span.began_in));
      if (!span.site) return;
      Builder<Annotation> annotation(details, TrackEvent::annotation);
      annotation.add_string(Annotation::name, "site");
      annotation.add_string(Annotation::text, std::string(log_.site_name(*span.site)));
    });
  }

  void end(const analysis::Span& span, Uuid track) {
    event(EventType::end, track, span.to, [&](Builder<TrackEvent>& details) {
      if (span.ended_in != 0) details.add_fixed64(TrackEvent::flow_id, flow_of(span, span.ended_in));
    });
  }

  static std::uint64_t flow_of(const analysis::Span& span, std::uint32_t hand_off) {
    return std::uint64_t{span.subject} << 32 | hand_off;
  }

  void write_interval(const analysis::LockInterval& interval) {
    const analysis::Span span = analysis::span_of(interval);
    Uuid& track = lock_tracks_[interval.lock].of_threads[interval.thread];
    if (track == 0) track = named_track(interval.thread, log_.locks[interval.lock]);
    begin(span, track, std::string(analysis::kSpanKinds[raw(span.kind)]));
    end(span, track);
  }

  void write_waiters(LockId lock, ThreadId waiter, Time time, std::uint32_t count) {
    Uuid& track = lock_tracks_[lock].of_waiters;
    if (track == 0) {
      track = add_track(process_track(threads_[raw(waiter)]), [&](Builder<Track>& counter) {
        counter.add_string(Track::name, "waiting for " + log_.locks[lock]);
        counter.add_message(Track::counter, std::string());
      });
    }
    event(EventType::counter, track, time,
          [&](Builder<TrackEvent>& details) { details.add_int64(TrackEvent::counter_value, count); });
  }

  void write_switches() {
    constexpr std::size_t kBundleSize = 256;
    struct Pending {
      std::vector<log::Event> events;
      bool follows_loss = false;
    };
    std::map<CpuId, Pending> cpus;
    const auto flush = [&](CpuId cpu) {
      const Pending pending = std::exchange(cpus[cpu], {});
      if (pending.follows_loss || !pending.events.empty()) write_bundle(cpu, pending.follows_loss, pending.events);
    };
    // The log gives a wake-up no CPU, so it goes on the CPU of the latest switch.
    CpuId latest{};
    using log::EventKind;
    analysis_.order.for_each(
        {EventKind::lost_switches, EventKind::context_switch, EventKind::wake},
        [&](const log::Event& event, EventIndex) {
          if (event.kind() != EventKind::wake) latest = event.cpu();
          if (event.kind() == EventKind::lost_switches || cpus[latest].events.size() == kBundleSize) flush(latest);
          if (event.kind() == EventKind::lost_switches) {
            cpus[latest].follows_loss = true;
          } else {
            cpus[latest].events.push_back(event);
          }
        });
    for (const auto& [cpu, pending] : cpus) flush(cpu);
  }

  void write_bundle(CpuId cpu, bool follows_loss, std::span<const log::Event> events) {
    packet([&](Builder<Packet>& content) {
      Builder<Bundle> bundle(content, Packet::ftrace_events);
      bundle.add_uint32(Bundle::cpu, raw(cpu));
      if (follows_loss) bundle.add_bool(Bundle::lost_events, true);
      for (const log::Event& logged : events) {
        Builder<FtraceEvent> event(bundle, Bundle::event);
        event.add_uint64(FtraceEvent::timestamp, stamp(logged.time));
        event.add_int32(FtraceEvent::pid, threads_[raw(logged.thread)].id);
        if (logged.kind() == log::EventKind::wake) {
          Builder<WakeUp>(event, FtraceEvent::sched_waking)
              .add_int32(WakeUp::pid, threads_[raw(logged.other_thread())].id);
        } else {
          write_switch(event, logged.context_switch());
        }
      }
    });
  }

  void write_switch(Builder<FtraceEvent>& event, const ContextSwitch& change) const {
    const NumberedThread& old_thread = threads_[raw(change.old_thread)];
    const NumberedThread& new_thread = threads_[raw(change.new_thread)];
    Builder<Switch> fields(event, FtraceEvent::sched_switch);
    fields.add_string(Switch::prev_comm, old_thread.name);
    fields.add_int32(Switch::prev_pid, old_thread.id);
    fields.add_int32(Switch::prev_prio, kUsualPriority);
    fields.add_int64(Switch::prev_state, kTaskStates[raw(class_of(change.reason))]);
    fields.add_string(Switch::next_comm, new_thread.name);
    fields.add_int32(Switch::next_pid, new_thread.id);
    fields.add_int32(Switch::next_prio, kUsualPriority);
  }

  const analysis::Analysis& analysis_;
  const log::Log& log_;
  std::ostream& output_;
  const std::vector<NumberedThread> threads_;
  std::vector<Uuid> thread_tracks_;
  std::map<std::int32_t, Uuid> process_tracks_;
  std::map<std::pair<ThreadId, std::optional<std::uint32_t>>, Uuid> side_tracks_;
  Uuid last_track_ = 0;
  std::map<LockId, LockTracks> lock_tracks_;
  std::string bytes_;
};

}  // namespace

void write_perfetto(const analysis::Analysis& analysis, std::ostream& output) {
  PerfettoExport(analysis, output).write();
}

}  // namespace ringside::formats
