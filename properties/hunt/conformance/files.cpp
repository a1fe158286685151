// Names, files' times, FIFOs and locks on files.
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <cstdlib>

#include "hunt/conformance/transcript.hpp"
#include "interpose/newer_calls.hpp"

namespace {

long nanoseconds_of(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

/// Shows whether `change` updates the file's mtime and ctime, and that the ctime is close to the current time.
template <typename Change>
void show_stamps(const char* path, Change change) {
  struct stat before{};
  struct stat after{};
  RAW(lstat, path, &before);
  // File times are coarse, and may be ahead of the coarse clock. Wait until a change is sure to get a later time.
  while (nanoseconds_on(CLOCK_REALTIME_COARSE) <= nanoseconds_of(before.st_ctim)) usleep(1000);
  change();
  RAW(newfstatat, AT_FDCWD, path, &after, AT_SYMLINK_NOFOLLOW);
  show(path, (nanoseconds_of(after.st_mtim) != nanoseconds_of(before.st_mtim) ? 10 : 0) +
                 (nanoseconds_of(after.st_ctim) > nanoseconds_of(before.st_ctim) ? 1 : 0));
  SHOW(std::labs(std::time(nullptr) - after.st_ctime) < 600);
}

#define STAMPS(path, ...) show_stamps(path, [&] { __VA_ARGS__; })

void names() {
  STAMPS(".", CALL(mkdir, "a", 0700)), STAMPS("a", CALL(mkdirat, AT_FDCWD, "a/b/", 0700)), CALL(mkdir, "a", 0700);
  const int folder = open("a", O_RDONLY);
  STAMPS("a", close(static_cast<int>(RAW(creat, "a/f", 0600)))),
      STAMPS("a", close(static_cast<int>(RAW(open, "a/f", O_CREAT, 0600))));
  STAMPS("a", CALL(mknodat, folder, "n", S_IFREG | 0600, 0)), STAMPS("m", CALL(mknod, "m", S_IFREG | 0600, 0));
  STAMPS("s", CALL(symlink, "a/f", "s")), STAMPS("a", CALL(symlinkat, "f", folder, "t"));
  STAMPS("a/f", CALL(link, "a/f", "g")), STAMPS("a", CALL(linkat, AT_FDCWD, "g", folder, "h", 0));
  STAMPS("a", CALL(rename, "a/h", "i")), STAMPS("a", CALL(renameat, AT_FDCWD, "i", folder, "j"));
  STAMPS(".", CALL(renameat2, folder, "n", AT_FDCWD, "n", 0)), STAMPS("a/f", CALL(unlink, "g"));
  STAMPS("a", CALL(unlinkat, folder, "j", 0)), STAMPS("a", CALL(rmdir, "a/b")), STAMPS("a", CALL(unlink, "a/none"));
  char text[512];
  CALL(access, "s", R_OK), CALL(faccessat, folder, "none", 0), CALL(faccessat2, folder, "f", W_OK, 0);
  CALL(readlink, "s", text, 9), CALL(readlinkat, folder, "t", text, 9), CALL(stat, bad_address, text),
      CALL(stat, "s", bad_address);
  CALL(getdents64, folder, text, sizeof text), CALL(getdents, folder, text, sizeof text);
}

void contents_and_attributes() {
  const open_how how{.flags = O_CREAT | O_RDWR, .mode = 0600};
  const int file = static_cast<int>(RAW(openat2, AT_FDCWD, "f", &how, sizeof how));
  char text[64]{};
  const iovec part{text, 2};
  STAMPS("f", CALL(write, file, text, 9)), STAMPS("f", CALL(pwrite64, file, text, 1, 0L)),
      STAMPS("f", CALL(pwritev, file, &part, 1, 0L, 0L));
  STAMPS("f", CALL(preadv, file, &part, 1, 0L, 0L)), STAMPS("f", CALL(truncate, "f", 1L)),
      STAMPS("f", CALL(ftruncate, file, 4096L));
  STAMPS("f", CALL(fallocate, file, 0, 0L, 8192L)), STAMPS("f", CALL(chmod, "f", 0640)),
      STAMPS("f", CALL(fchmod, file, 0600));
  STAMPS("f", CALL(fchmodat, AT_FDCWD, "f", 0640)), STAMPS("f", CALL(fchmodat2, AT_FDCWD, "f", 0600, 0));
  STAMPS("f", CALL(chown, "f", getuid(), -1)), STAMPS("f", CALL(lchown, "f", getuid(), -1)),
      STAMPS("f", CALL(fchown, file, getuid(), -1));
  STAMPS("f", CALL(fchownat, AT_FDCWD, "f", getuid(), -1, 0));
  char* const mapping = static_cast<char*>(mmap(nullptr, 4096, PROT_WRITE, MAP_SHARED, file, 0));
  STAMPS("f", *mapping = 1, CALL(msync, mapping, 4096, MS_SYNC)), CALL(munmap, mapping, 4096);
  STAMPS("f", close(static_cast<int>(RAW(openat, AT_FDCWD, "f", O_WRONLY | O_TRUNC))));
}

void extended_attributes() {
  const int file = open("f", O_CREAT | O_RDWR, 0600);
  char text[64];
  const long arguments[2]{reinterpret_cast<long>(text), 1};
  STAMPS("f", CALL(setxattr, "f", "user.a", "1", 1, 0)), STAMPS("f", CALL(lsetxattr, "f", "user.b", "1", 1, 0));
  STAMPS("f", CALL(fsetxattr, file, "user.c", "1", 1, 0)),
      STAMPS("f", CALL(setxattrat, AT_FDCWD, "f", 0, "user.d", arguments, 16));
  CALL(getxattr, "f", "user.a", text, 9), CALL(lgetxattr, "f", "user.b", text, 9),
      CALL(fgetxattr, file, "user.e", text, 9);
  CALL(getxattrat, AT_FDCWD, "f", 0, "user.d", arguments, 16), CALL(listxattrat, AT_FDCWD, "f", 0, text, 64);
  CALL(listxattr, "f", text, 64), CALL(llistxattr, "f", text, 64), CALL(flistxattr, file, text, 1);
  STAMPS("f", CALL(removexattr, "f", "user.a")), STAMPS("f", CALL(lremovexattr, "f", "user.b"));
  STAMPS("f", CALL(fremovexattr, file, "user.c")), STAMPS("f", CALL(removexattrat, AT_FDCWD, "f", 0, "user.d"));
}

void chosen_times() {
  const int file = open("f", O_CREAT | O_RDWR, 0600);
  const std::time_t now = std::time(nullptr);
  struct stat status{};
  const timespec times[2]{{0, UTIME_OMIT}, {now + 1, 5}};
  STAMPS("f", CALL(utimensat, file, nullptr, times, 0)), CALL(fstat, file, &status), SHOW(status.st_mtime - now);
  const timeval old[2]{{1000, 0}, {2000, 0}};
  STAMPS("f", CALL(utimes, "f", old)), stat("f", &status), SHOW(status.st_atime), SHOW(status.st_mtime);
  STAMPS("f", CALL(futimesat, AT_FDCWD, "f", nullptr)), STAMPS("f", CALL(utime, "f", nullptr));
  struct statx extended{};
  CALL(statx, AT_FDCWD, "f", 0, STATX_ALL, &extended), fstat(file, &status);
  SHOW(extended.stx_mtime.tv_nsec == status.st_mtim.tv_nsec),
      SHOW(nanoseconds_of(status.st_mtim) <= nanoseconds_on(CLOCK_REALTIME));
}

void fifos() {
  mkfifo("fifo", 0600);
  char byte = 0;
  int other = 0;
  SHOW(open("fifo", O_WRONLY | O_NONBLOCK)), handle(SIGUSR1), SIGNALLED, SHOW(open("fifo", O_RDONLY));
  int own = 0;
  ONCE_BLOCKED(other = open("fifo", O_WRONLY)), own = open("fifo", O_RDONLY);
  ONCE_BLOCKED(close(other)), SHOW(read(own, &byte, 1)), SHOW(fcntl(own, F_GETFL)), close(own);
  ONCE_BLOCKED(other = open("fifo", O_RDONLY)), own = open("fifo", O_WRONLY);
  SHOW(write(own, "a", 1)), SHOW(read(other, &byte, 1));
  const int watch = inotify_init();
  char event[256];
  CALL(inotify_add_watch, watch, ".", IN_CREATE), ONCE_BLOCKED(mkdir("new", 0700)),
      SHOW(read(watch, event, sizeof event));
}

void file_locks() {
  const int first = open("f", O_CREAT | O_RDWR, 0600);
  const int second = open("f", O_RDWR);
  handle(SIGUSR1);
  CALL(flock, first, LOCK_EX), CALL(flock, second, LOCK_SH | LOCK_NB), SIGNALLED, CALL(flock, second, LOCK_SH);
  ONCE_BLOCKED(flock(first, LOCK_UN)), CALL(flock, second, LOCK_EX);
  struct flock here{.l_type = F_WRLCK, .l_len = 1};
  struct flock there{.l_type = F_WRLCK, .l_start = 1, .l_len = 1};
  CALL(fcntl, first, F_OFD_SETLK, &here), ONCE_BLOCKED(close(first)), CALL(fcntl, second, F_OFD_SETLKW, &here),
      close(second);
  const int file = open("f", O_RDWR);
  CALL(fcntl, file, F_SETLK, &here);
  const pid_t child = fork();
  if (child == 0) _exit(fcntl(file, F_SETLK, &there) + fcntl(file, F_SETLKW, &here));
  await_sleep_of(child);
  CALL(fcntl, file, F_SETLKW, &there), close(file);
  int status = -1;
  wait(&status), SHOW(status);
}

}  // namespace

std::span<const Scenario> file_scenarios() {
  static constexpr Scenario kAll[]{{"names", names},
                                   {"contents_and_attributes", contents_and_attributes},
                                   {"extended_attributes", extended_attributes},
                                   {"chosen_times", chosen_times},
                                   {"fifos", fifos},
                                   {"file_locks", file_locks}};
  return kAll;
}
