// ringside-as-in-docker COMMAND...: runs it under a seccomp filter that refuses what Docker's default profile refuses
// to a container with the default capabilities.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace {

// clang-format off
constexpr std::uint32_t kRefused[] = {
    SYS_acct, SYS_add_key, SYS_bpf, SYS_clock_settime, SYS_delete_module, SYS_fanotify_init, SYS_finit_module,
    SYS_fsconfig, SYS_fsmount, SYS_fsopen, SYS_fspick, SYS_get_mempolicy, SYS_init_module, SYS_io_uring_enter,
    SYS_io_uring_register, SYS_io_uring_setup, SYS_kcmp, SYS_kexec_file_load, SYS_kexec_load, SYS_keyctl, SYS_mbind,
    SYS_migrate_pages, SYS_mount, SYS_mount_setattr, SYS_move_mount, SYS_move_pages, SYS_open_by_handle_at,
    SYS_open_tree, SYS_perf_event_open, SYS_pidfd_getfd, SYS_pivot_root, SYS_process_madvise, SYS_quotactl, SYS_reboot,
    SYS_request_key, SYS_set_mempolicy, SYS_setdomainname, SYS_sethostname, SYS_setns, SYS_settimeofday, SYS_swapoff,
    SYS_swapon, SYS_syslog, SYS_umount2, SYS_unshare, SYS_userfaultfd, SYS_vhangup};
// clang-format on
constexpr std::uint32_t kAllowedPersonalities[] = {PER_LINUX, PER_LINUX32, UNAME26, UNAME26 | +PER_LINUX32, ~0U};
constexpr std::uint32_t kNamespaces =
    CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;

class Filter {
 public:
  void load(std::uint32_t offset) { code_.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)); }
  void answer(std::uint32_t action) { code_.push_back(BPF_STMT(BPF_RET | BPF_K, action)); }
  /// The next `length` instructions run only if the test holds.
  void when(std::uint16_t test, std::uint32_t value, std::uint8_t length) {
    code_.push_back(BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, length));
  }
  void answer_when(std::uint16_t test, std::uint32_t value, std::uint32_t action) {
    when(test, value, 1);
    answer(action);
  }

  bool install() {
    const sock_fprog program{static_cast<unsigned short>(code_.size()), code_.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
  }

 private:
  std::vector<sock_filter> code_;
};

}  // namespace

int main(int count, char** words) {
  constexpr std::uint32_t kRefuse = SECCOMP_RET_ERRNO | EPERM;
  Filter filter;
  filter.load(offsetof(seccomp_data, nr));
  for (const std::uint32_t call : kRefused) filter.answer_when(BPF_JEQ, call, kRefuse);
  filter.answer_when(BPF_JEQ, SYS_clone3, SECCOMP_RET_ERRNO | ENOSYS);

  filter.when(BPF_JEQ, SYS_clone, 4);
  filter.load(offsetof(seccomp_data, args));
  filter.answer_when(BPF_JSET, kNamespaces, kRefuse);
  filter.answer(SECCOMP_RET_ALLOW);

  filter.when(BPF_JEQ, SYS_personality, 2 + 2 * std::size(kAllowedPersonalities));
  filter.load(offsetof(seccomp_data, args));
  for (const std::uint32_t allowed : kAllowedPersonalities) filter.answer_when(BPF_JEQ, allowed, SECCOMP_RET_ALLOW);
  filter.answer(kRefuse);

  filter.answer(SECCOMP_RET_ALLOW);
  if (count > 1 && filter.install()) execvp(words[1], words + 1);
  std::perror("ringside-as-in-docker COMMAND...");
  return 2;
}
