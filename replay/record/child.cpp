#include "record/child.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "record/signal_relay.hpp"

namespace ringside::record {
namespace {

[[noreturn]] void become(std::vector<std::string>& command, const std::map<std::string, std::string>& environment,
                         int socket) {
  if (char go = 0; read(socket, &go, 1) != 1) _exit(1);
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t place = 0; place < command.size(); ++place) arguments[place] = command[place].data();
  execvp(arguments[0], arguments.data());
  const int error = errno;
  send(socket, &error, sizeof error, MSG_NOSIGNAL);
  _exit(error == ENOENT ? 127 : 126);
}

}  // namespace

Child::Child(std::vector<std::string> command, const std::map<std::string, std::string>& environment) {
  std::array<int, 2> sockets{};
  id_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0 ? fork() : -1;
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start the command");
  close(sockets[id_ == 0 ? 0 : 1]);
  if (id_ == 0) become(command, environment, sockets[1]);
  socket_ = sockets[0];
  // A file size limit or a closed pipe must make a write fail, not kill the recorder.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

Child::~Child() {
  close(socket_);
  status(true);
}

int Child::release() const {
  start_relaying_signals(id_);
  int error = 0;
  send(socket_, "!", 1, MSG_NOSIGNAL);
  return recv(socket_, &error, sizeof error, MSG_WAITALL) == sizeof error ? error : 0;
}

std::optional<int> Child::status(bool waits) {
  if (int word = 0; !status_ && waitpid(id_, &word, waits ? 0 : WNOHANG) == id_) {
    stop_relaying_signals();
    status_ = WIFSIGNALED(word) ? 128 + WTERMSIG(word) : WEXITSTATUS(word);
  }
  return status_;
}

}  // namespace ringside::record
