#include <ringside/detail/run_list.hpp>

#include <algorithm>
#include <atomic>

namespace ringside::detail {

void RunList::push_back(const Run& run) {
  static constinit std::atomic<std::uint64_t> pages_made{0};
  if (overflow_ && tail_.size() == kPageRuns) {
    const std::uint64_t offset =
        overflow_->append({reinterpret_cast<const char*>(tail_.data()), kPageRuns * sizeof(Entry)});
    pages_.push_back({tail_.front().from, offset, pages_made.fetch_add(1, std::memory_order_relaxed) + 1});
    tail_.clear();
  }
  tail_.push_back({run.from, run.to.value_or(run.from), run.successor, run.cpu, run.reason, run.to.has_value()});
}

Run RunList::operator[](std::size_t index) const {
  const std::size_t page = std::min(index / kPageRuns, pages_.size());
  const Entry& entry = entries_of(page)[index - page * kPageRuns];
  return {entry.from, entry.is_closed ? std::optional(entry.to) : std::nullopt, entry.cpu, entry.reason,
          entry.successor};
}

std::size_t RunList::first_after(Time time) const {
  std::size_t page = pages_.size();
  if (page != 0 && time < tail_.front().from) {
    page = static_cast<std::size_t>(std::ranges::upper_bound(pages_, time, {}, &Page::first) - pages_.begin());
    page -= page != 0 ? 1 : 0;
  }
  const std::span<const Entry> entries = entries_of(page);
  return page * kPageRuns +
         static_cast<std::size_t>(std::ranges::upper_bound(entries, time, {}, &Entry::from) - entries.begin());
}

std::span<const RunList::Entry> RunList::entries_of(std::size_t page) const {
  struct Cached {
    std::uint64_t serial = 0;
    std::vector<Entry> entries;
  };
  if (page == pages_.size()) return tail_;
  thread_local std::vector<Cached> cache(1024);
  Cached& cached = cache[pages_[page].serial % cache.size()];
  if (cached.serial != pages_[page].serial) {
    cached.entries.resize(kPageRuns);
    overflow_->read(pages_[page].offset, {reinterpret_cast<char*>(cached.entries.data()), kPageRuns * sizeof(Entry)});
    cached.serial = pages_[page].serial;
  }
  return cached.entries;
}

}  // namespace ringside::detail
