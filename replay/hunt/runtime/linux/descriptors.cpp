#include "hunt/runtime/linux/descriptors.hpp"

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "hunt/runtime/linux/host.hpp"
#include "hunt/runtime/linux/outside.hpp"
#include "hunt/runtime/linux/timers.hpp"
#include "hunt/runtime/memory/shadow.hpp"

namespace ringside::hunt {
namespace {

struct KnownDescriptor {
  std::uint64_t generation;
  int number;
  ProcessSlot process;  ///< Processes can share this cache without sharing their descriptors.
  Descriptor descriptor;
};

constinit std::uint64_t generation = 1;
constinit std::array<KnownDescriptor, 128> known{};

Descriptor::Kind kind_of(int descriptor, const struct stat& status) noexcept {
  using enum Descriptor::Kind;
  const dev_t device = status.st_rdev;
  switch (status.st_mode & S_IFMT) {
    case S_IFSOCK: {
      const int family = option_of(descriptor, SOL_SOCKET, SO_DOMAIN);
      return family == AF_INET || family == AF_INET6 ? internet_socket : local_socket;
    }
    case S_IFCHR:
      if (major(device) == MEM_MAJOR)
        return minor(device) == 8 || minor(device) == 9 ? random_device : minor(device) < 8 ? file : other_device;
      return device == makedev(TTYAUX_MAJOR, 2) || major(device) == UNIX98_PTY_SLAVE_MAJOR ? pseudo_terminal
                                                                                           : other_device;
    case S_IFIFO: return is_hunts_output(identity_of(status.st_dev, status.st_ino)) ? hunts_output : pipe;
    case 0: return events;
    default: {
      struct statfs system{};
      const bool may_be_generated = status.st_size == 0 && status.st_blksize == 1024;
      return may_be_generated && system_call(SYS_fstatfs, descriptor, &system) == 0 && system.f_type == PROC_SUPER_MAGIC
                 ? process_file
                 : file;
    }
  }
}

/// Gives each thread that waits on one of these descriptors a copy of its own, out of the program's way.
void keep_awaited_files(unsigned first, unsigned last) noexcept {
  for_each_task([&](Task& task) {
    std::optional<int>& awaited = task.awaited_descriptor;
    if (!awaited || task.process != current->process || std::cmp_less(*awaited, first) ||
        std::cmp_greater(*awaited, last))
      return;
    long copy = -1;
    for (int lowest = 512; copy < 0 && lowest != 0; lowest /= 2)
      copy = system_call(SYS_fcntl, *awaited, F_DUPFD_CLOEXEC, lowest);
    if (copy >= 0) awaited = static_cast<int>(copy);
    note_new_descriptor(copy);
  });
}

/// Detects a deadlock among record locks, as the kernel does before it lets a process wait for one.
bool would_close_a_cycle(int holder) noexcept {
  for (std::uint32_t hops = 0; holder > 0 && hops < kMaxProcesses; ++hops) {
    if (holder == process_of(*current).id) return true;
    const Task* const waiter = find_task([&](const Task& task) {
      return task.is_blocked && task.awaited_lock_holder != 0 && process_of(task).id == holder;
    });
    holder = waiter != nullptr ? waiter->awaited_lock_holder : 0;
  }
  return false;
}

long lock_records(Call& call) {
  Task& self = *current;
  const bool is_for_process = call.integer(1) == F_SETLKW;
  const auto attempt = [&]() -> long {
    const long result = system_call(call.with(1, is_for_process ? F_SETLK : F_OFD_SETLK));
    if (result != -EAGAIN || !is_for_process) return result;
    struct flock obstacle = *call.pointer<struct flock>(2);
    system_call(SYS_fcntl, call.words[0], F_GETLK, &obstacle);
    const bool is_new_holder = std::exchange(self.awaited_lock_holder, obstacle.l_pid) != obstacle.l_pid;
    return is_new_holder && would_close_a_cycle(obstacle.l_pid) ? -EDEADLK : result;
  };
  const long result = call.retry(-EAGAIN, attempt, OnSignal::may_restart);
  self.awaited_lock_holder = 0;
  return result;
}

/// A file lock synchronises: its next holder sees what the last holder did.
long as_lock(long result) noexcept {
  observe_input(*current, Channel::shared);
  observe_output(*current, Channel::shared);
  scheduler->poll_soon();
  return result;
}

/// Forgets the accesses to these descriptors, since the numbers will be reused for other files.
void forget_uses(unsigned first, unsigned last) noexcept {
  for (std::size_t number = first; number <= last && number < file_descriptors.size(); ++number)
    forget_memory(address_of(&file_descriptors[number]), 1);
}

}  // namespace

Descriptor describe(int descriptor) noexcept {
  KnownDescriptor& entry = known[static_cast<unsigned>(descriptor) % known.size()];
  if (entry.generation == generation && entry.number == descriptor && entry.process == current->process)
    return entry.descriptor;
  struct stat status{};
  if (system_call(SYS_fstat, descriptor, &status) != 0) return {};
  entry = {generation,
           descriptor,
           current->process,
           {kind_of(descriptor, status), identity_of(status.st_dev, status.st_ino)}};
  return entry.descriptor;
}

void forget_descriptors() noexcept { ++generation; }

int option_of(int socket, int level, int name) noexcept {
  int value = -1;
  socklen_t size = sizeof value;
  system_call(SYS_getsockopt, socket, level, name, &value, &size);
  return value;
}

NonBlocking::NonBlocking(int descriptor) noexcept
    : descriptor_(descriptor), flags_(system_call(SYS_fcntl, descriptor, F_GETFL)) {
  if (flags_ >= 0 && (flags_ & O_NONBLOCK) == 0) system_call(SYS_fcntl, descriptor_, F_SETFL, flags_ | O_NONBLOCK);
}

NonBlocking::~NonBlocking() {
  if (flags_ >= 0 && (flags_ & O_NONBLOCK) == 0) system_call(SYS_fcntl, descriptor_, F_SETFL, flags_);
}

bool is_blocking(int descriptor) noexcept {
  const long flags = system_call(SYS_fcntl, descriptor, F_GETFL);
  return flags >= 0 && (flags & O_NONBLOCK) == 0;
}

AwaitedFile::~AwaitedFile() {
  if (!is_copy_) return;
  system_call(SYS_close, descriptor_);
  forget_descriptors();
}

long AwaitedFile::wait(Call& call, const Wait& wait, OnSignal on_signal) {
  waiter_.awaited_descriptor = descriptor_;
  const long error = call.wait(wait, on_signal);
  is_copy_ |= descriptor() != descriptor_;
  descriptor_ = descriptor();
  waiter_.awaited_descriptor.reset();
  return error;
}

long close_descriptors(Call& call) {
  const bool replaces = call.number == SYS_dup2 || call.number == SYS_dup3;
  const int first = call.integer(replaces ? 1 : 0);
  const bool is_range = call.number == SYS_close_range;
  if (!is_range || (call.integer(2) & CLOSE_RANGE_CLOEXEC) == 0)
    keep_awaited_files(first, is_range ? call.integer(1) : first);
  if (const Descriptor closed = describe(first); closed.can_block()) {
    observe_output(*current, Channel::shared);
    note_traffic(closed);
  }
  forget_descriptors();
  const long result = call.pass();
  if (replaces) note_new_descriptor(result);
  if (!replaces && current->observer != nullptr) forget_uses(first, is_range ? call.integer(1) : first);
  return result;
}

long control_descriptor(Call& call) {
  const int command = call.integer(1);
  if (command == F_SETLK || command == F_OFD_SETLK || command == F_SETLKW || command == F_OFD_SETLKW) {
    call.step(Operation::lock, kAllFiles);
    return as_lock(command == F_SETLK || command == F_OFD_SETLK ? call.pass() : lock_records(call));
  }
  const bool asks_for_signals =
      command == F_SETOWN || command == F_SETOWN_EX || command == F_NOTIFY || command == F_SETLEASE;
  if (asks_for_signals) expect_signals_at_any_time();
  if (command == F_SETPIPE_SZ) scheduler->poll_soon();
  const long result = call.pass();
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) note_new_descriptor(result);
  return result;
}

long control_device(Call& call) {
  const unsigned request = static_cast<unsigned>(call.words[1]);
  if (request == FIOASYNC || request == TIOCSCTTY) expect_signals_at_any_time();
  return call.pass();
}

long lock_whole_file(Call& call) {
  const auto attempt = [&] { return system_call(call.with(1, call.integer(1) | LOCK_NB)); };
  return as_lock((call.integer(1) & LOCK_NB) != 0 ? attempt() : call.retry(-EAGAIN, attempt, OnSignal::may_restart));
}

}  // namespace ringside::hunt
