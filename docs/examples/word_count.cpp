// Four threads count words. They all update one table, unless the program is run with the argument `fixed`.
#include <cstdio>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

using Counts = std::map<std::string, int>;
std::mutex totals_mutex;
Counts totals;

std::string word_at(int place) { return "word" + std::to_string(place * 7919 % 5000); }

void count_shared() {
  for (int place = 0; place < 100'000; ++place) {
    const std::lock_guard lock(totals_mutex);
    ++totals[word_at(place)];
  }
}

void count_then_merge() {
  Counts own;
  for (int place = 0; place < 100'000; ++place) ++own[word_at(place)];
  const std::lock_guard lock(totals_mutex);
  for (const auto& [word, count] : own) totals[word] += count;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread(argc > 1 ? count_then_merge : count_shared);
  threads.clear();
  std::printf("%zu different words\n", totals.size());
}
