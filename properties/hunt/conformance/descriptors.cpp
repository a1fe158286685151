// Pipes, sockets, polls and queues.
#include <fcntl.h>
#include <mqueue.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

#include <cstdio>

#include "hunt/conformance/transcript.hpp"

namespace {

char bytes[1 << 20];
const iovec two_parts[2]{{bytes, 3}, {bytes + 3, sizeof bytes - 3}};

long drain(int descriptor) {
  long total = 0;
  static char sink[1 << 16];
  for (long count = 0; (count = read(descriptor, sink, sizeof sink)) > 0;) total += count;
  return total;
}

void pipes() {
  const Ends ends = make_pipe();
  CALL(read, ends.out, bytes, 1), CALL(write, ends.in, bytes, 1), CALL(read, ends.in, bytes, 0),
      CALL(read, 999, bytes, 1);
  CALL(pread64, ends.in, bytes, 1, 0L), CALL(preadv2, ends.in, two_parts, 2, -1L, 0L, 0x40000000);
  ONCE_BLOCKED(write(ends.out, "abcde", 5)), CALL(readv, ends.in, two_parts, 2);
  handle(SIGUSR1);
  SIGNALLED, SHOW(read(ends.in, bytes, 1));
  handle(SIGUSR1, SA_RESTART);
  ONCE_BLOCKED(kill(getpid(), SIGUSR1), write(ends.out, "a", 1)), CALL(read, ends.in, bytes, 9);
  // A signal ends a write that has begun, even with SA_RESTART.
  SIGNALLED, SHOW(write(ends.out, bytes, sizeof bytes));
  const int is_on = 1;
  CALL(ioctl, ends.out, FIONBIO, &is_on), CALL(write, ends.out, bytes, 1), CALL(fcntl, ends.out, F_SETFL, 0);
  long drained = 0;
  ONCE_BLOCKED(drained = drain(ends.in)), CALL(writev, ends.out, two_parts, 2),
      CALL(pwritev2, ends.out, two_parts, 2, -1L, 0L, 0), CALL(close, ends.out);
  SHOW(drained), SHOW(signals_handled);
  const Ends broken = make_pipe();
  handle(SIGPIPE);
  close(broken.in), SHOW(write(broken.out, bytes, 1)), SHOW(last_signal.si_signo);
}

void closing_under_a_wait() {
  Ends ends = make_pipe();
  ONCE_BLOCKED(close(ends.in), write(ends.out, "ab", 2)), SHOW(read(ends.in, bytes, 9));
  ends = make_pipe();
  const Ends other = make_pipe();
  ONCE_BLOCKED(RAW(dup2, other.in, ends.in), write(other.out, "a", 1), write(ends.out, "abc", 3)),
      CALL(read, ends.in, bytes, 9);
  ONCE_BLOCKED(RAW(dup3, other.in, other.out, 0)), SHOW(read(ends.in, bytes, 9)), SHOW(read(ends.in, bytes, 9));
  ends = make_pipe();
  ONCE_BLOCKED(RAW(close_range, ends.out, ends.out, 0)), CALL(read, ends.in, bytes, 9);
}

void stream_sockets() {
  const Ends ends = make_sockets(SOCK_STREAM);
  iovec part{bytes, 4};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  CALL(recvfrom, ends.in, bytes, 1, MSG_DONTWAIT, nullptr, nullptr),
      CALL(recvfrom, ends.in, bytes, 1, MSG_OOB, nullptr, nullptr);
  CALL(sendto, ends.out, "ab", 2, 0, nullptr, 0);
  ONCE_BLOCKED(send(ends.out, "cdef", 4, 0)), CALL(recvmsg, ends.in, &message, MSG_WAITALL);
  handle(SIGUSR1, SA_RESTART);
  SIGNALLED, SHOW(recv(ends.in, bytes, 9, MSG_WAITALL));
  const timeval limit{0, 2000};
  setsockopt(ends.in, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit), SHOW(read(ends.in, bytes, 1));
  const Ends large = make_sockets(SOCK_STREAM);
  part.iov_len = sizeof bytes;
  long drained = 0;
  ONCE_BLOCKED(drained = drain(large.in)), CALL(sendmsg, large.out, &message, 0), CALL(shutdown, large.out, SHUT_WR);
  SHOW(drained);
}

void datagrams() {
  const Ends ends = make_sockets(SOCK_DGRAM);
  iovec part{bytes, 4};
  mmsghdr messages[3]{};
  for (mmsghdr& message : messages) message.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1};
  CALL(sendmmsg, ends.out, messages, 2, 0);
  ONCE_BLOCKED(send(ends.out, "a", 1, 0)), CALL(recvmmsg, ends.in, messages, 3, 0, nullptr), SHOW(messages[2].msg_len);
  ONCE_BLOCKED(send(ends.out, "a", 1, 0)), CALL(recvmmsg, ends.in, messages, 3, MSG_WAITFORONE, nullptr);
  ONCE_BLOCKED(shutdown(ends.in, SHUT_RD)), SHOW(read(ends.in, bytes, 1));
  // A socket that is not connected is always ready to write, even when the peer is full.
  const sockaddr_un address{AF_UNIX, "datagrams"};
  const int receiver = socket(AF_UNIX, SOCK_DGRAM, 0);
  const int sender = socket(AF_UNIX, SOCK_DGRAM, 0);
  CALL(bind, receiver, &address, sizeof address);
  while (RAW(sendto, sender, "a", 1, MSG_DONTWAIT, &address, sizeof address) == 1) continue;
  ONCE_BLOCKED(fcntl(receiver, F_SETFL, O_NONBLOCK), drain(receiver)),
      CALL(sendto, sender, "a", 1, 0, &address, sizeof address);
}

void connections() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  CALL(accept, listener, nullptr, nullptr), CALL(bind, listener, &address, size),
      RAW(getsockname, listener, &address, &size);
  CALL(connect, socket(AF_INET, SOCK_STREAM, 0), &address, size), CALL(listen, listener, 4);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  CALL(read, client, bytes, 1);
  ONCE_BLOCKED(RAW(connect, client, &address, size)), SHOW(RAW(accept4, listener, nullptr, nullptr, 0) > 0);
  CALL(connect, client, &address, size), SHOW(fcntl(client, F_GETFL));
  const sockaddr_un local{AF_UNIX, "listener"};
  const int full = socket(AF_UNIX, SOCK_STREAM, 0);
  CALL(bind, full, &local, sizeof local), CALL(listen, full, 0),
      CALL(connect, socket(AF_UNIX, SOCK_STREAM, 0), &local, sizeof local);
  const int late = socket(AF_UNIX, SOCK_STREAM, 0);
  ONCE_BLOCKED(accept(full, nullptr, nullptr)), CALL(connect, late, &local, sizeof local);
}

void splices() {
  const int file = open("large", O_CREAT | O_RDWR, 0600);
  ftruncate(file, sizeof bytes);
  const Ends sockets = make_sockets(SOCK_STREAM);
  long drained = 0;
  ONCE_BLOCKED(drained = drain(sockets.in)), CALL(sendfile, sockets.out, file, nullptr, sizeof bytes),
      close(sockets.out);
  SHOW(drained);
  const Ends first = make_pipe();
  const Ends second = make_pipe();
  CALL(splice, first.in, nullptr, second.out, nullptr, 9, SPLICE_F_NONBLOCK);
  ONCE_BLOCKED(RAW(vmsplice, first.out, two_parts, 1, 0)), CALL(tee, first.in, second.out, 9, 0);
  CALL(splice, first.in, nullptr, file, nullptr, 9, 0);
  CALL(copy_file_range, open("large", O_RDONLY), nullptr, open("copy", O_CREAT | O_WRONLY, 0600), nullptr, 9, 0);
}

void polls() {
  const Ends ends = make_pipe();
  pollfd entry{ends.in, POLLIN, 0};
  timespec limit = kMoment;
  CALL(poll, &entry, 1, 0), SHOW(poll(&entry, 1, 2)), CALL(poll, bad_address, 1, -1),
      CALL(ppoll, &entry, 1, &kBadTime, nullptr, 8);
  CALL(ppoll, &entry, 1, &limit, nullptr, 8), SHOW(limit.tv_nsec);
  fd_set set{};
  FD_SET(ends.in, &set);
  timeval hour{3600, 0};
  ONCE_BLOCKED(write(ends.out, "a", 1)), CALL(select, ends.in + 1, &set, nullptr, nullptr, &hour);
  SHOW(FD_ISSET(ends.in, &set)), SHOW(hour.tv_sec / 100), read(ends.in, bytes, 1);
  limit = kMoment;
  CALL(pselect6, ends.in + 1, &set, nullptr, nullptr, &limit, nullptr), SHOW(FD_ISSET(ends.in, &set));
  CALL(select, -1, nullptr, nullptr, nullptr, nullptr);
  const int events = epoll_create1(0);
  const int counter = eventfd(0, 0);
  epoll_event event{EPOLLIN | EPOLLET, {}};
  ONCE_BLOCKED(eventfd_write(counter, 1), RAW(epoll_ctl, events, EPOLL_CTL_ADD, counter, &event)),
      CALL(epoll_wait, events, &event, 1, -1);
  SHOW(epoll_wait(events, &event, 1, 2)), CALL(epoll_wait, events, &event, 0, -1),
      CALL(epoll_pwait2, events, &event, 1, &kMoment, nullptr, 8);
  CALL(read, counter, bytes, 4), CALL(read, counter, bytes, 9);
  // The signal is pending already, and only the call's own mask lets it in.
  const sigset_t blocked = set_of(SIGUSR1);
  const sigset_t none{};
  handle(SIGUSR1, SA_RESTART), sigprocmask(SIG_BLOCK, &blocked, nullptr), raise(SIGUSR1);
  CALL(epoll_pwait, events, &event, 1, -1, &none, 8), raise(SIGUSR1), SHOW(signals_handled);
  SHOW(ppoll(&entry, 1, nullptr, &none)), SIGNALLED, SHOW(pselect(0, nullptr, nullptr, nullptr, nullptr, &none)),
      SHOW(signals_handled);
}

void posix_queues() {
  char name[32];
  std::snprintf(name, sizeof name, "/ringside-%d", getpid());
  mq_attr one_message{.mq_maxmsg = 1, .mq_msgsize = 8};
  const mqd_t queue = mq_open(name, O_CREAT | O_RDWR, 0600, &one_message);
  mq_unlink(name);
  const timespec soon = a_moment_from_now(CLOCK_REALTIME);
  CALL(mq_timedreceive, queue, bytes, 8, nullptr, &soon), CALL(mq_timedreceive, queue, bytes, 8, nullptr, &kBadTime);
  ONCE_BLOCKED(mq_send(queue, "ab", 2, 0)), CALL(mq_timedreceive, queue, bytes, 8, nullptr, nullptr);
  const sigevent event{.sigev_signo = SIGUSR1, .sigev_notify = SIGEV_SIGNAL};
  handle(SIGUSR1), CALL(mq_notify, queue, &event);
  ONCE_BLOCKED(mq_send(queue, "ab", 2, 0)), SHOW(pause()), SHOW(last_signal.si_code);
  ONCE_BLOCKED(mq_receive(queue, bytes, 8, nullptr)), CALL(mq_timedsend, queue, "a", 1, 0, nullptr);
}

void system_v() {
  const int queue = msgget(IPC_PRIVATE, 0600);
  long message[2]{1, 0};
  handle(SIGUSR1, SA_RESTART);
  CALL(msgrcv, queue, message, 8, 0L, IPC_NOWAIT), SIGNALLED, CALL(msgrcv, queue, message, 8, 0L, 0);
  ONCE_BLOCKED(RAW(msgsnd, queue, message, 3, 0)), CALL(msgrcv, queue, message, 8, 0L, 0);
  ONCE_BLOCKED(msgctl(queue, IPC_RMID, nullptr)), CALL(msgrcv, queue, message, 8, 0L, 0);
  const int set = semget(IPC_PRIVATE, 1, 0600);
  sembuf down{0, -1, 0};
  sembuf up{0, 1, 0};
  CALL(semtimedop, set, &down, 1, &kMoment), ONCE_BLOCKED(semop(set, &up, 1)), CALL(semop, set, &down, 1);
  ONCE_BLOCKED(semctl(set, 0, IPC_RMID)), CALL(semop, set, &down, 1);
}

}  // namespace

std::span<const Scenario> descriptor_scenarios() {
  static constexpr Scenario kAll[]{{"pipes", pipes},
                                   {"closing_under_a_wait", closing_under_a_wait},
                                   {"stream_sockets", stream_sockets},
                                   {"datagrams", datagrams},
                                   {"connections", connections},
                                   {"splices", splices},
                                   {"polls", polls},
                                   {"posix_queues", posix_queues},
                                   {"system_v", system_v}};
  return kAll;
}
