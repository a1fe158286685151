#pragma once

#include <functional>
#include <future>
#include <vector>

#include "record/site_book.hpp"

namespace ringside::record {

/// Runs a SiteBook on a thread of its own, since reading debug information can take seconds and the lanes cannot wait.
class Namer {
 public:
  using Request = std::function<void(SiteBook&)>;

  explicit Namer(Region& region) noexcept : book_(region) {}

  void ask(Request request) { requests_.push_back(std::move(request)); }
  /// Starts work on the pending requests, and returns the names that are ready. It does not wait.
  std::vector<NewName> exchange();
  /// Waits for all requests, and returns the remaining names.
  std::vector<NewName> finish();

 private:
  std::vector<NewName> answer(const std::vector<Request>& requests);

  SiteBook book_;
  std::vector<Request> requests_;
  std::future<std::vector<NewName>> answers_;
};

}  // namespace ringside::record
