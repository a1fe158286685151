// ringside-call-loop direct|stdio: two threads that do little but make system calls, each on a file, a pipe and a
// socket of its own. With `stdio` they use only files, by way of the C library's streams.
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

constexpr int kRounds = 10'000;
constexpr ssize_t kBytes = 256;

void require(bool holds) {
  if (!holds) std::abort();
}

void call_directly(const std::string& path) {
  std::array<char, kBytes> bytes{};
  std::array<int, 2> piped{};
  std::array<int, 2> sockets{};
  require(pipe(piped.data()) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data()) == 0);
  for (int round = 0; round < kRounds; ++round) {
    struct stat status{};
    pollfd entry{sockets[0], POLLIN, 0};
    const int file = open(path.c_str(), O_RDWR);
    require(write(file, bytes.data(), kBytes) == kBytes && fstat(file, &status) == 0 &&
            pread(file, bytes.data(), kBytes, 0) == kBytes);
    require(close(file) == 0 && write(piped[1], bytes.data(), kBytes) == kBytes &&
            read(piped[0], bytes.data(), kBytes) == kBytes);
    require(send(sockets[1], bytes.data(), kBytes, 0) == kBytes && poll(&entry, 1, -1) == 1 &&
            recv(sockets[0], bytes.data(), kBytes, 0) == kBytes);
  }
}

void call_through_streams(const std::string& path) {
  for (int round = 0; round < kRounds; ++round) {
    FILE* const file = std::fopen(path.c_str(), "r+");
    require(std::fputs("text", file) >= 0 && std::fseek(file, 0, SEEK_SET) == 0 && std::fgetc(file) == 't' &&
            std::fclose(file) == 0);
  }
}

}  // namespace

int main(int count, char** words) {
  const auto work = [uses_streams = count > 1 && words[1] == std::string("stdio")] {
    std::string path = P_tmpdir "/ringside-XXXXXX";
    require(close(mkstemp(path.data())) == 0);
    (uses_streams ? call_through_streams : call_directly)(path);
    unlink(path.c_str());
  };
  const std::jthread other(work);
  work();
}
