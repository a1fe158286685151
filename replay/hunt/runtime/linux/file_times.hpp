// File timestamps on the simulated calendar.
//
// The kernel stamps files with the real time, and those stamps are left alone. The hunt remembers the simulated time at
// which the run changed each file, and shows the program that time instead. Any other stamp that the kernel has made
// since the calendar's start is shown as that start.
#pragma once

#include "hunt/runtime/linux/descriptors.hpp"

namespace ringside::hunt {

void share_file_times(SharedSpace& space) noexcept;
void start_file_times() noexcept;

void note_created(FileIdentity file) noexcept;
void note_accessed(FileIdentity file) noexcept;
void note_modified(FileIdentity file) noexcept;
/// The file's attributes or names have changed (ctime), but not its contents.
void note_changed(FileIdentity file) noexcept;
/// The program has set its access and modification times, as utimensat takes them.
void note_times_set(FileIdentity file, const std::array<timespec, 2>& times) noexcept;

void show_simulated_times(struct stat& status) noexcept;
void show_simulated_times(struct statx& status) noexcept;

}  // namespace ringside::hunt
