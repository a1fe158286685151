#include "record/namer.hpp"

#include <chrono>
#include <iterator>
#include <utility>

#include <ringside/detail/signals_blocked.hpp>

namespace ringside::record {

std::vector<NewName> Namer::exchange() {
  if (answers_.valid() && answers_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return {};
  std::vector<NewName> names = answers_.valid() ? answers_.get() : std::vector<NewName>();
  if (requests_.empty()) return names;
  answers_ = detail::with_signals_blocked(
      [&] { return std::async(std::launch::async, &Namer::answer, this, std::exchange(requests_, {})); });
  return names;
}

std::vector<NewName> Namer::finish() {
  std::vector<NewName> names = answers_.valid() ? answers_.get() : std::vector<NewName>();
  std::ranges::move(answer(std::exchange(requests_, {})), std::back_inserter(names));
  return names;
}

std::vector<NewName> Namer::answer(const std::vector<Request>& requests) {
  for (const Request& request : requests) request(book_);
  return book_.take_names();
}

}  // namespace ringside::record
