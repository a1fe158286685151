#include "hunt/runtime/linux/files.hpp"

#include <fcntl.h>
#include <linux/openat2.h>

#include <climits>
#include <string_view>

#include "hunt/runtime/linux/file_times.hpp"

namespace ringside::hunt {
namespace {

/// For the race detector, a lookup of any file name happens after every earlier change to any name.
constexpr Channel kNames{1};

struct Name {
  int directory;
  const char* path;  ///< Null when the descriptor is the file.
};

Name name_in(const Call& call, int shift = 0) noexcept {
  const FileArguments file = call.row.file;
  return {file.directory == FileArguments::kNone ? AT_FDCWD : call.integer(file.directory + shift),
          file.path == FileArguments::kNone ? nullptr : call.pointer<const char>(file.path + shift)};
}

std::optional<struct stat> status_of(Name name, int flags = 0) noexcept {
  struct stat status{};
  const long error = system_call(SYS_newfstatat, name.directory, name.path != nullptr ? name.path : "", &status,
                                 flags | AT_EMPTY_PATH);
  return error == 0 ? std::optional(status) : std::nullopt;
}

void stamp(void (*note)(FileIdentity), Name name, int flags = 0) noexcept {
  if (const std::optional<struct stat> status = status_of(name, flags))
    note(identity_of(status->st_dev, status->st_ino));
}

/// Marks the parent directory as modified. A call must have succeeded with this name, so that the path is readable.
void stamp_parent(Name name) noexcept {
  static constinit std::array<char, PATH_MAX> parent{};
  std::string_view path = name.path;
  while (path.ends_with('/')) path.remove_suffix(1);
  while (!path.empty() && !path.ends_with('/')) path.remove_suffix(1);
  *std::ranges::copy(path, parent.begin()).out = '\0';
  stamp(note_modified, {name.directory, parent.data()});
}

long change(Call& call) noexcept {
  observe_output(*current, kNames);
  const long result = call.pass();
  observe_input(*current, kNames);
  if (result == -EEXIST) current->retries_at_step = current->steps;
  return result;
}

/// Uses tee, which reports end of file only while there is no writer, and consumes no data.
bool has_had_a_writer(int fifo) noexcept {
  std::array<int, 2> scratch{};
  if (is_ready(fifo, POLLIN) || system_call(SYS_pipe2, scratch.data(), O_CLOEXEC) != 0) return true;
  const long result = system_call(SYS_tee, fifo, scratch[1], 1, SPLICE_F_NONBLOCK);
  for (const int end : scratch) system_call(SYS_close, end);
  return result != 0;
}

/// Opening either end of a FIFO blocks until the other end is open.
long open_fifo(Call& call, Name name, int flags) {
  const auto attempt = [&] { return system_call(SYS_openat, name.directory, name.path, flags | O_NONBLOCK, 0); };
  const long fifo = call.retry(-ENXIO, attempt, OnSignal::may_restart);
  if (fifo < 0) return fifo;
  scheduler->poll_soon();
  system_call(SYS_fcntl, fifo, F_SETFL, flags);
  if ((flags & O_ACCMODE) == O_WRONLY) return fifo;
  const long error = call.retry(
      -EAGAIN, [&] { return has_had_a_writer(static_cast<int>(fifo)) ? 0 : -EAGAIN; }, OnSignal::may_restart);
  if (error != 0) system_call(SYS_close, fifo);
  return error != 0 ? error : fifo;
}

int flags_of_open(const Call& call) noexcept {
  if (call.number == SYS_creat) return O_CREAT | O_WRONLY | O_TRUNC;
  if (call.number != SYS_openat2) return call.integer(call.row.file.path + 1);
  return can_read(call.pointer<open_how>(2)) ? static_cast<int>(call.pointer<open_how>(2)->flags) : O_PATH;
}

}  // namespace

long open_file(Call& call) {
  const int flags = flags_of_open(call);
  const bool changes = (flags & (O_CREAT | O_TRUNC)) != 0;
  // Only an open with O_EXCL is retried with another name.
  if ((flags & O_EXCL) == 0) current->retries_at_step.reset();
  call.step(changes ? Operation::change_file : Operation::look_up, kAllFiles);
  const Name name = name_in(call);
  const bool may_wait = (flags & (O_NONBLOCK | O_PATH | O_DIRECTORY | O_EXCL)) == 0 && (flags & O_ACCMODE) != O_RDWR;
  const std::optional<struct stat> before = changes || may_wait ? status_of(name) : std::nullopt;
  if (may_wait && before && S_ISFIFO(before->st_mode)) return open_fifo(call, name, flags);
  const long descriptor = changes ? change(call) : look_at_file(call);
  const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
  if (descriptor < 0 || (!changes && !is_nameless)) return descriptor;
  const FileIdentity file = describe(static_cast<int>(descriptor)).identity;
  if (!before || is_nameless) note_created(file);
  if (!before && !is_nameless) stamp_parent(name);
  if (before && (flags & O_TRUNC) != 0) note_modified(file);
  return descriptor;
}

long look_at_file(Call& call) {
  observe_input(*current, kNames);
  return call.pass();
}

long read_status(Call& call) {
  if (const long error = look_at_file(call)) return error;
  if (call.number == SYS_statx) {
    show_simulated_times(*call.pointer<struct statx>(4));
  } else {
    show_simulated_times(*call.pointer<struct stat>(call.number == SYS_newfstatat ? 2 : 1));
  }
  return 0;
}

long make_file(Call& call) {
  if (const long error = change(call)) return error;
  stamp(note_created, name_in(call), AT_SYMLINK_NOFOLLOW);
  stamp_parent(name_in(call));
  return 0;
}

long remove_name(Call& call) {
  const std::optional<struct stat> before = status_of(name_in(call), AT_SYMLINK_NOFOLLOW);
  if (const long error = change(call)) return error;
  if (before) note_changed(identity_of(before->st_dev, before->st_ino));
  stamp_parent(name_in(call));
  return 0;
}

long add_name(Call& call) {
  if (const long error = change(call)) return error;
  const Name added = name_in(call, call.row.file.path + 1);
  stamp(note_changed, added, AT_SYMLINK_NOFOLLOW);
  stamp_parent(added);
  if (call.number != SYS_link && call.number != SYS_linkat) stamp_parent(name_in(call));
  return 0;
}

long change_contents(Call& call) {
  const long result = change(call);
  if (result >= 0) stamp(note_modified, name_in(call));
  return result;
}

long change_attributes(Call& call) {
  const long result = change(call);
  if (result >= 0) stamp(note_changed, name_in(call));
  return result;
}

long set_file_times(Call& call) {
  if (const long error = change(call)) return error;
  const bool has_flags = call.number == SYS_utimensat;
  const int position = call.row.file.path + 1;
  std::array<timespec, 2> times{};
  if (call.words[position] == 0) times[0].tv_nsec = times[1].tv_nsec = UTIME_NOW;
  if (call.words[position] != 0 && has_flags) times = *call.pointer<std::array<timespec, 2>>(position);
  if (const std::optional<struct stat> status = status_of(name_in(call), has_flags ? call.integer(3) : 0))
    note_times_set(identity_of(status->st_dev, status->st_ino), times);
  return 0;
}

}  // namespace ringside::hunt
