#include "formats/thread_numbers.hpp"

#include <set>

#include "log/text/fields.hpp"

namespace ringside::formats {

std::vector<NumberedThread> number_threads(const log::Log& log) {
  std::set<std::uint32_t> processes;
  for (const auto& [thread, process] : log.thread_processes) processes.insert(process);
  auto take_number = [&, next = 0]() mutable {
    ++next;
    while (log.threads.find(std::to_string(next)) || processes.contains(next)) ++next;
    return next;
  };
  const auto name_of = [&](ThreadId thread) {
    return log.thread_labels.contains(thread) ? log.thread_labels.at(thread) : log.threads[thread];
  };

  const std::int32_t common_process = take_number();
  std::vector<NumberedThread> threads{{.name = "idle"}};
  for (std::uint32_t number = 1; number < log.threads.size(); ++number) {
    const ThreadId id{number};
    const std::int32_t own = log::to_number<std::int32_t>(log.threads[id]).value_or(0);
    NumberedThread& thread = threads.emplace_back();
    thread.id = own > 0 && std::to_string(own) == log.threads[id] ? own : take_number();
    thread.process =
        log.thread_processes.contains(id) ? static_cast<std::int32_t>(log.thread_processes.at(id)) : common_process;
    thread.name = name_of(id);
    const std::optional<ThreadId> leader = log.threads.find(std::to_string(thread.process));
    thread.process_name = leader ? name_of(*leader) : "process";
  }
  return threads;
}

}  // namespace ringside::formats
