// Timer descriptors, POSIX timers and interval timers, on the simulated clocks.
//
// The kernel's timer is created, so that it has a real id or descriptor, but it is never left running. As in Linux, a
// periodic timer that has fired stays idle until its signal is taken or its descriptor is read. The expirations that it
// missed are counted then.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

void share_timers(SharedSpace& space) noexcept;

/// Returns when the next timer is due.
SimulatedTime fire_due_timers() noexcept;
void fire_cpu_timers() noexcept;
bool has_cpu_timers() noexcept;
/// For Command::fire_timer. Returns whether this process has the descriptor.
bool fire_timer_here() noexcept;

/// The running thread takes this signal. If a simulated timer sent it, `details` become what a real timer would give.
void note_signal_taken(siginfo_t& details) noexcept;
void restart_timers_of(int signal) noexcept;
/// Bytes have been read from what may be a timer descriptor or a signal descriptor.
void note_events_read(int descriptor, std::span<std::byte> bytes) noexcept;
/// Tracks the highest descriptor, since any new one may be a copy of a timer descriptor.
void note_new_descriptor(long descriptor) noexcept;
/// Interval timers outlast an exec.
void remove_timers_of(ProcessSlot process, bool keeps_interval_timers) noexcept;

// Rows.
long create_timer_descriptor(Call& call);
long use_timer_descriptor(Call& call);
long create_posix_timer(Call& call);
long use_posix_timer(Call& call);
long use_interval_timer(Call& call);
long set_alarm(Call& call);

}  // namespace ringside::hunt
