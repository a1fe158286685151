// ringside-memcached-load SOCKET ROUNDS: eight clients that set and get their own keys, for a test and a benchmark.
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <future>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

#include <fmt/format.h>

namespace {

constexpr int kClients = 8;

int connect_to(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
  for (int attempt = 0; connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0;
       ++attempt) {
    if (attempt == 3000) throw std::runtime_error("no server answers at " + path);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return descriptor;
}

void ask(int descriptor, const std::string& request, const std::string& expected) {
  std::string answer(expected.size(), '\0');
  send(descriptor, request.data(), request.size(), MSG_NOSIGNAL);
  recv(descriptor, answer.data(), answer.size(), MSG_WAITALL);
  if (answer != expected) throw std::runtime_error("a wrong answer to " + request);
}

void run_client(const std::string& path, int client, int rounds) {
  const int descriptor = connect_to(path);
  for (int round = 0; round < rounds; ++round) {
    const std::string key = fmt::format("key-{}-{}", client, round % 1000);
    ask(descriptor, fmt::format("set {} 0 0 8\r\n{:08}\r\n", key, round), "STORED\r\n");
    ask(descriptor, fmt::format("get {}\r\n", key), fmt::format("VALUE {} 0 8\r\n{:08}\r\nEND\r\n", key, round));
  }
  close(descriptor);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("usage: ringside-memcached-load SOCKET ROUNDS");
    const int rounds = std::stoi(argv[2]);
    std::array<std::future<void>, kClients> clients;
    for (int client = 0; client < kClients; ++client)
      clients[client] = std::async(std::launch::async, run_client, argv[1], client, rounds);
    for (std::future<void>& client : clients) client.get();
    std::cout << 2 * kClients * rounds << " requests were answered rightly\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
