#include "hunt/runtime/linux/table.hpp"

#include "hunt/runtime/linux/children.hpp"
#include "hunt/runtime/linux/clocks.hpp"
#include "hunt/runtime/linux/files.hpp"
#include "hunt/runtime/linux/futexes.hpp"
#include "hunt/runtime/linux/mappings.hpp"
#include "hunt/runtime/linux/outside.hpp"
#include "hunt/runtime/linux/polls.hpp"
#include "hunt/runtime/linux/processes.hpp"
#include "hunt/runtime/linux/processors.hpp"
#include "hunt/runtime/linux/programs.hpp"
#include "hunt/runtime/linux/queues.hpp"
#include "hunt/runtime/linux/randomness.hpp"
#include "hunt/runtime/linux/signal_calls.hpp"
#include "hunt/runtime/linux/signals.hpp"
#include "hunt/runtime/linux/timers.hpp"
#include "hunt/runtime/linux/transfers.hpp"
#include "hunt/runtime/linux/verdict.hpp"
#include "interpose/newer_calls.hpp"

namespace ringside::hunt {
namespace {

/// A thread that makes this many calls with no step among them may be polling for another.
constexpr std::uint32_t kMostCallsWithoutAStep = 1000;
// Saved schedules depend on these.
constexpr SimulatedTime kCallTime{200};
constexpr SimulatedTime kCloneTime{40'000};

long pass(Call& call) { return call.pass(); }
/// Fails as on an older kernel. Every user of these calls has a fallback.
long deny(Call& /*call*/) { return -ENOSYS; }

class Table {
 public:
  static constexpr long kSize = 1024;

  consteval Table() {
    add_descriptors();
    add_files();
    add_time();
    add_signals();
    add_tasks();
    add_passing_calls();
  }

  constexpr const Row& operator[](long number) const noexcept { return rows_[number]; }

 private:
  using enum Operation;
  using enum Row::Traits;
  static constexpr FormatVersion kFirst = FormatVersion::first;
  static constexpr FormatVersion kSecond = FormatVersion::second;
  static constexpr FileArguments kPath{.path = 0};
  static constexpr FileArguments kPathAt{.directory = 0, .path = 1};
  static constexpr FileArguments kOpenFile{.directory = 0};

  consteval void add(std::initializer_list<int> numbers, Row row) {
    for (const int number : numbers) rows_[number] = row;
  }

  consteval void add_file_changes(std::initializer_list<int> numbers, long (*handler)(Call&), FileArguments file,
                                  int traits = 0) {
    add(numbers, {handler, change_file, static_cast<std::uint8_t>(kWakes | traits), kSecond, file});
  }

  // clang-format off
  consteval void add_descriptors() {
    add({SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_accept, SYS_accept4}, {hunt::receive, {}, 0, kFirst});
    add({SYS_pread64, SYS_preadv, SYS_preadv2}, {hunt::receive});
    add({SYS_write, SYS_writev, SYS_sendto, SYS_sendmsg}, {transmit, send, kWakes | kThenStep, kFirst});
    add({SYS_pwrite64, SYS_pwritev, SYS_pwritev2}, {transmit, send, kWakes | kThenStep});
    add({SYS_recvmmsg}, {transfer_messages, receive});
    add({SYS_sendmmsg}, {transfer_messages, send, kThenStep});
    add({SYS_sendfile, SYS_splice, SYS_tee, SYS_vmsplice, SYS_copy_file_range}, {transfer_between, send, kWakes | kThenStep});
    add({SYS_connect}, {connect_socket, send, kWakes | kThenStep, kFirst});
    add({SYS_shutdown}, {shut_socket_down, close, kWakes | kThenStep, kFirst});
    add({SYS_bind, SYS_listen}, {listen_on_socket, send, kWakes});
    add({SYS_close}, {close_descriptors, close, kWakes | kThenStep, kFirst});
    add({SYS_close_range, SYS_dup2, SYS_dup3}, {close_descriptors, close, kWakes | kThenStep});
    add({SYS_fcntl}, {control_descriptor});
    add({SYS_ioctl}, {control_device, {}, kWakes});
    add({SYS_flock}, {lock_whole_file, lock});

    add({SYS_poll, SYS_ppoll}, {poll_entries, {}, 0, kFirst});
    add({SYS_select, SYS_pselect6}, {poll_sets, {}, 0, kFirst});
    add({SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2}, {poll_epoll, {}, 0, kFirst});
    add({SYS_epoll_ctl}, {change_epoll, send, kWakes});

    add({SYS_mq_timedsend}, {use_posix_queue, send, kThenStep});
    add({SYS_mq_timedreceive}, {use_posix_queue, receive});
    add({SYS_mq_notify}, {request_queue_notification});
    add({SYS_msgsnd}, {use_system_v_queue, send, kThenStep});
    add({SYS_msgrcv}, {use_system_v_queue, receive});
    add({SYS_semop, SYS_semtimedop}, {use_semaphore_set, sem_wait, kThenStep});
    add({SYS_msgget, SYS_msgctl, SYS_semget, SYS_semctl, SYS_shmget, SYS_shmctl, SYS_mq_open, SYS_mq_unlink},
        {pass, change_file, kWakes});
    // The kernel would do this work asynchronously, in parallel with the running thread.
    add({SYS_io_uring_setup, SYS_io_setup, SYS_userfaultfd}, {deny});
  }

  consteval void add_files() {
    add({SYS_open, SYS_creat}, {open_file, {}, kWakes | kOftenRetried, kSecond, kPath});
    add({SYS_openat, SYS_openat2}, {open_file, {}, kWakes | kOftenRetried, kSecond, kPathAt});
    add({SYS_stat, SYS_lstat, SYS_fstat, SYS_newfstatat, SYS_statx}, {read_status, look_up});
    add({SYS_access, SYS_faccessat, SYS_faccessat2, SYS_readlink, SYS_readlinkat, SYS_getdents, SYS_getdents64,
         SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr, SYS_getxattrat,
         SYS_listxattrat, SYS_inotify_add_watch},
        {look_at_file, look_up});
    // These change shared state: a process's working directory, or a descriptor's file offset.
    add({SYS_chdir, SYS_fchdir, SYS_lseek}, {pass, change_file});

    add_file_changes({SYS_mkdir, SYS_mknod}, make_file, kPath, kOftenRetried);
    add_file_changes({SYS_mkdirat, SYS_mknodat}, make_file, kPathAt, kOftenRetried);
    add_file_changes({SYS_symlink}, make_file, {.path = 1});
    add_file_changes({SYS_symlinkat}, make_file, {.directory = 1, .path = 2});
    add_file_changes({SYS_unlink, SYS_rmdir}, remove_name, kPath);
    add_file_changes({SYS_unlinkat}, remove_name, kPathAt);
    add_file_changes({SYS_link, SYS_rename}, add_name, kPath);
    add_file_changes({SYS_linkat, SYS_renameat, SYS_renameat2}, add_name, kPathAt);
    add_file_changes({SYS_truncate}, change_contents, kPath);
    add_file_changes({SYS_ftruncate, SYS_fallocate}, change_contents, kOpenFile);
    add_file_changes({SYS_chmod, SYS_chown, SYS_lchown, SYS_setxattr, SYS_lsetxattr, SYS_removexattr, SYS_lremovexattr},
                     change_attributes, kPath);
    add_file_changes({SYS_fchmod, SYS_fchown, SYS_fsetxattr, SYS_fremovexattr}, change_attributes, kOpenFile);
    add_file_changes({SYS_fchmodat, SYS_fchmodat2, SYS_fchownat, SYS_setxattrat, SYS_removexattrat}, change_attributes, kPathAt);
    add_file_changes({SYS_utime, SYS_utimes}, set_file_times, kPath);
    add_file_changes({SYS_futimesat, SYS_utimensat}, set_file_times, kPathAt);
  }

  consteval void add_time() {
    add({SYS_clock_gettime, SYS_gettimeofday, SYS_time}, {read_clock, clock, 0, kFirst});
    add({SYS_getrusage, SYS_times}, {read_usage, clock});
    add({SYS_sysinfo}, {read_usage});
    add({SYS_clock_settime, SYS_settimeofday, SYS_adjtimex, SYS_clock_adjtime}, {set_clock});
    add({SYS_nanosleep, SYS_clock_nanosleep}, {sleep_thread, {}, 0, kFirst});
    add({SYS_timerfd_create}, {create_timer_descriptor});
    add({SYS_timerfd_settime}, {use_timer_descriptor, send, kWakes | kThenStep, kFirst});
    add({SYS_timerfd_gettime}, {use_timer_descriptor, clock});
    add({SYS_timer_create}, {create_posix_timer});
    add({SYS_timer_settime, SYS_timer_delete}, {use_posix_timer, signal, kThenStep});
    add({SYS_timer_gettime, SYS_timer_getoverrun}, {use_posix_timer, clock});
    add({SYS_setitimer}, {use_interval_timer});
    add({SYS_getitimer}, {use_interval_timer, clock});
    add({SYS_alarm}, {set_alarm});
  }

  consteval void add_signals() {
    add({SYS_rt_sigaction}, {change_signal_action});
    add({SYS_rt_sigprocmask}, {change_mask});
    add({SYS_sigaltstack}, {change_signal_stack});
    add({SYS_rt_sigpending}, {list_pending_signals});
    add({SYS_rt_sigreturn}, {end_signal_handler});
    add({SYS_kill, SYS_rt_sigqueueinfo}, {send_signal, {}, kThenStep, kFirst});
    add({SYS_tgkill}, {send_signal, {}, kThenStep | kFromAnyCaller, kFirst});
    add({SYS_tkill, SYS_rt_tgsigqueueinfo, SYS_pidfd_send_signal}, {send_signal, {}, kThenStep});
    add({SYS_rt_sigtimedwait}, {await_signal, wait_signal, 0, kFirst});
    add({SYS_rt_sigsuspend, SYS_pause}, {await_handler, wait_signal, 0, kFirst});
  }

  consteval void add_tasks() {
    add({SYS_clone, SYS_fork, SYS_vfork}, {clone_task, {}, kFromAnyCaller, kFirst});
    add({SYS_clone3, SYS_futex_waitv, SYS_futex_wake, SYS_futex_wait, SYS_futex_requeue}, {deny});
    add({SYS_execve, SYS_execveat}, {replace_program, fork, kOftenRetried | kFromAnyCaller, kFirst});
    add({SYS_exit}, {exit_thread, finish, kFromAnyCaller, kFirst});
    add({SYS_exit_group}, {exit_process, exit});
    add({SYS_wait4, SYS_waitid}, {wait_for_child, {}, 0, kFirst});
    add({SYS_setsid, SYS_setpgid}, {pass, signal});
    add({SYS_prctl}, {control_process});
    add({SYS_unshare, SYS_setns}, {unshare_resources});
    add({SYS_futex}, {use_futex, {}, 0, kFirst});
    add({SYS_membarrier}, {order_all_threads});
    add({SYS_mmap, SYS_mremap}, {map_memory});
    add({SYS_mprotect}, {protect_memory});
    add({SYS_munmap, SYS_msync}, {write_mapping_back});
    add({SYS_mlockall}, {lock_all_memory});
    add({SYS_getrandom}, {get_random});
    add({SYS_sched_yield}, {yield_processor, {}, 0, kFirst});
    add({SYS_sched_getaffinity}, {get_affinity});
    add({SYS_sched_setaffinity}, {set_affinity});
    add({SYS_getcpu}, {get_cpu});
    add({SYS_sched_getscheduler, SYS_sched_getattr}, {get_policy});
    add({SYS_sched_setscheduler, SYS_sched_setattr}, {set_policy});
  }

  /// These calls neither wait for another thread nor reveal the time.
  consteval void add_passing_calls() {
    // Memory.
    add({SYS_brk, SYS_madvise, SYS_mincore, SYS_mlock, SYS_mlock2, SYS_munlock,
         SYS_munlockall, SYS_remap_file_pages, SYS_mbind, SYS_get_mempolicy, SYS_set_mempolicy,
         SYS_set_mempolicy_home_node, SYS_migrate_pages, SYS_move_pages, SYS_pkey_mprotect, SYS_pkey_alloc,
         SYS_pkey_free, SYS_mseal, SYS_map_shadow_stack, SYS_shmat, SYS_shmdt, SYS_process_vm_readv,
         SYS_process_vm_writev, SYS_process_madvise, SYS_process_mrelease, SYS_cachestat}, {pass});
    // New descriptors, and their settings.
    add({SYS_pipe, SYS_pipe2, SYS_dup, SYS_socket, SYS_socketpair, SYS_getsockname, SYS_getpeername, SYS_getsockopt,
         SYS_eventfd, SYS_eventfd2, SYS_epoll_create, SYS_epoll_create1, SYS_signalfd, SYS_signalfd4, SYS_inotify_init,
         SYS_inotify_init1, SYS_memfd_create, SYS_memfd_secret, SYS_pidfd_open, SYS_pidfd_getfd, SYS_mq_getsetattr,
         SYS_fanotify_init, SYS_fanotify_mark, SYS_perf_event_open, SYS_bpf, SYS_name_to_handle_at, SYS_open_by_handle_at}, {pass});
    add({SYS_setsockopt, SYS_inotify_rm_watch}, {pass, {}, kWakes});
    // File systems.
    add({SYS_getcwd, SYS_umask, SYS_statfs, SYS_fstatfs, SYS_ustat, SYS_sysfs, SYS_fsync, SYS_fdatasync, SYS_sync,
         SYS_syncfs, SYS_sync_file_range, SYS_readahead, SYS_fadvise64, SYS_chroot, SYS_pivot_root, SYS_mount,
         SYS_umount2, SYS_open_tree, SYS_move_mount, SYS_fsopen, SYS_fsconfig, SYS_fsmount, SYS_fspick,
         SYS_mount_setattr, SYS_statmount, SYS_listmount, SYS_quotactl, SYS_quotactl_fd}, {pass});
    // Who the process is, and what it may do.
    add({SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getpgrp, SYS_getsid, SYS_getuid, SYS_geteuid,
         SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_setuid, SYS_setgid, SYS_setreuid,
         SYS_setregid, SYS_setresuid, SYS_setresgid, SYS_setfsuid, SYS_setfsgid, SYS_setgroups, SYS_capget, SYS_capset,
         SYS_getrlimit, SYS_setrlimit, SYS_prlimit64, SYS_personality, SYS_seccomp, SYS_landlock_create_ruleset,
         SYS_landlock_add_rule, SYS_landlock_restrict_self, SYS_add_key, SYS_request_key, SYS_keyctl, SYS_kcmp}, {pass});
    // The thread, and the machine.
    add({SYS_arch_prctl, SYS_modify_ldt, SYS_get_thread_area, SYS_set_thread_area, SYS_set_tid_address,
         SYS_set_robust_list, SYS_get_robust_list, SYS_rseq, SYS_restart_syscall, SYS_getpriority, SYS_setpriority,
         SYS_ioprio_get, SYS_ioprio_set, SYS_sched_getparam, SYS_sched_setparam, SYS_sched_get_priority_max,
         SYS_sched_get_priority_min, SYS_sched_rr_get_interval, SYS_clock_getres, SYS_uname, SYS_sethostname,
         SYS_setdomainname, SYS_io_uring_enter, SYS_io_uring_register, SYS_io_destroy, SYS_io_submit, SYS_io_cancel,
         SYS_io_getevents, SYS_io_pgetevents}, {pass});
  }
  // clang-format on

  std::array<Row, kSize> rows_{};
};

constexpr Table kTable;

std::uintptr_t object_of(const Call& call) noexcept {
  const Operation operation = *call.row.step;
  if (operation == Operation::look_up || operation == Operation::change_file || operation == Operation::lock)
    return kAllFiles;
  return traits_of(operation).access != Access::none ? kAllDescriptors : 0;
}

/// Calls take about as long as on a fast machine, so that a test which works for a second does not run for minutes.
void spend_time_on(const Call& call) noexcept {
  const bool reads_clock =
      call.number == SYS_clock_gettime || call.number == SYS_gettimeofday || call.number == SYS_time;
  if (!reads_clock) scheduler->spend(*current, call.row.handler == clone_task ? kCloneTime : kCallTime);
}

void give_way_if_polling(Task& self, Caller caller) {
  if (std::exchange(self.counted_at_step, self.steps) != self.steps) self.calls_without_a_step = 0;
  if (++self.calls_without_a_step < kMostCallsWithoutAStep || self.vfork_child) return;
  scheduler->outcome.effort += kMostCallsWithoutAStep * kSwitchEffort;
  scheduler->step(self, Operation::compute, 0, caller, true);
  run_deferred_handlers(self);
}

}  // namespace

long carry_out(const SystemCall& request, Caller caller, ucontext_t* context) {
  if (request.number < 0 || request.number >= Table::kSize) return -ENOSYS;
  const Row& row = kTable[request.number];
  current->system_call_number = static_cast<std::uint16_t>(request.number);
  if (row.handler == nullptr) give_up(kUnsupportedCallReason);
  Call call(request, row, caller, context);
  if (!is_first_format()) spend_time_on(call), give_way_if_polling(*current, caller);
  if (row.step) call.step(*row.step, object_of(call));
  const long result = row.handler(call);
  if ((row.traits & Row::kWakes) != 0) scheduler->poll_soon();
  if ((row.traits & Row::kThenStep) != 0) call.proceed();
  current->system_call_number.reset();
  return result;
}

}  // namespace ringside::hunt
