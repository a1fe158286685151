#include "hunt/runtime/linux/file_times.hpp"

#include <sys/sysmacros.h>

#include "hunt/runtime/linux/clocks.hpp"

namespace ringside::hunt {
namespace {

constexpr CalendarTime kUnknown{0};
/// The program set the time explicitly, so the kernel's stamp is shown unchanged.
constexpr CalendarTime kAsStored{-1};
/// The kernel stamps files from a clock that lags by a tick.
constexpr std::chrono::milliseconds kLag{20};

struct FileTimes {
  std::uint64_t key;  ///< A hash of the file and the run, so that the table need not be cleared between runs.
  CalendarTime accessed;
  CalendarTime modified;
  CalendarTime changed;
  CalendarTime born;
};

using Buckets = std::array<std::array<FileTimes, 4>, 8192>;

struct Stamps {
  CalendarTime real_start;
  bool has_any;
};

constinit Buckets* table = nullptr;
constinit Stamps* stamps = nullptr;

CalendarTime real_time() noexcept {
  timespec time{};
  system_call(SYS_clock_gettime, CLOCK_REALTIME, &time);
  return length_of(time);
}

std::uint64_t key_of(FileIdentity file) noexcept {
  return scramble(raw(file), static_cast<std::uint64_t>(stamps->real_start.count()));
}

FileTimes* find_times(FileIdentity file) noexcept {
  if (!stamps->has_any) return nullptr;
  const std::uint64_t key = key_of(file);
  auto& bucket = (*table)[key % table->size()];
  const auto found = std::ranges::find(bucket, key, &FileTimes::key);
  return found != bucket.end() ? &*found : nullptr;
}

FileTimes times_of(FileIdentity file) noexcept {
  const FileTimes* const times = find_times(file);
  return times != nullptr ? *times : FileTimes{};
}

/// Moves the file to the front of its bucket, so that the one which was changed longest ago is forgotten first.
FileTimes& entry_for(FileIdentity file) noexcept {
  const std::uint64_t key = key_of(file);
  auto& bucket = (*table)[key % table->size()];
  const auto found = std::ranges::find(bucket.begin(), bucket.end() - 1, key, &FileTimes::key);
  stamps->has_any = true;
  if (found->key != key) *found = {key};
  std::rotate(bucket.begin(), found, found + 1);
  bucket.front().changed = calendar_time();
  return bucket.front();
}

template <typename Stamp>
void show(Stamp& stamp, CalendarTime simulated) noexcept {
  if (simulated == kUnknown) {
    const CalendarTime stored = length_of({stamp.tv_sec, stamp.tv_nsec});
    const CalendarTime start = scheduler->conditions().start;
    if (stored < std::min<CalendarTime>(start, stamps->real_start - kLag) || stored > real_time()) return;
    simulated = start;
  }
  if (simulated == kAsStored) return;
  stamp.tv_sec = to_timespec(simulated).tv_sec;
  stamp.tv_nsec = static_cast<std::uint32_t>(to_timespec(simulated).tv_nsec);
}

}  // namespace

void share_file_times(SharedSpace& space) noexcept {
  stamps = space.take<Stamps>();
  table = space.take_uncleared<Buckets>();
}

void start_file_times() noexcept { stamps->real_start = real_time(); }

void note_created(FileIdentity file) noexcept {
  FileTimes& times = entry_for(file);
  times.accessed = times.modified = times.born = times.changed;
}

// As with relatime, which is the default, only the first access after a change counts.
void note_accessed(FileIdentity file) noexcept {
  FileTimes* const times = find_times(file);
  if (times != nullptr && times->accessed <= times->changed) times->accessed = calendar_time();
}

void note_modified(FileIdentity file) noexcept { entry_for(file).modified = calendar_time(); }
void note_changed(FileIdentity file) noexcept { entry_for(file); }

void note_times_set(FileIdentity file, const std::array<timespec, 2>& times) noexcept {
  FileTimes& entry = entry_for(file);
  for (const auto& [time, wanted] : {std::pair(&entry.accessed, times[0]), std::pair(&entry.modified, times[1])}) {
    if (wanted.tv_nsec != UTIME_OMIT) *time = wanted.tv_nsec == UTIME_NOW ? calendar_time() : kAsStored;
  }
}

void show_simulated_times(struct stat& status) noexcept {
  const FileTimes times = times_of(identity_of(status.st_dev, status.st_ino));
  show(status.st_atim, times.accessed);
  show(status.st_mtim, times.modified);
  show(status.st_ctim, times.changed);
}

void show_simulated_times(struct statx& status) noexcept {
  const FileTimes times = times_of(identity_of(makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino));
  show(status.stx_atime, times.accessed);
  show(status.stx_mtime, times.modified);
  show(status.stx_ctime, times.changed);
  if ((status.stx_mask & STATX_BTIME) != 0) show(status.stx_btime, times.born);
}

}  // namespace ringside::hunt
