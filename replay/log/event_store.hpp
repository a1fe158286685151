#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "log/event.hpp"
#include "log/spool.hpp"

namespace ringside::log {

/// A log's events, in memory that does not grow with their number. Full blocks are packed to about five bytes an event
/// and spooled.
class EventStore {
 public:
  static constexpr std::uint32_t kBlockEvents = 2048;

  /// For range-based for loops. It uses the cache of operator[].
  struct Iterator {
    Event operator*() const { return (*store)[index]; }
    void operator++() noexcept { ++index; }
    bool operator==(std::default_sentinel_t /*end*/) const noexcept { return index == store->size(); }

    const EventStore* store;
    std::uint32_t index = 0;
  };

  void push_back(const Event& event) {
    if (tail_.size() == kBlockEvents) [[unlikely]]
      pack_tail();
    is_in_order_ &= event.time >= latest_;
    latest_ = event.time;
    tail_kinds_.add(event.kind());
    tail_.push_back(event);
  }

  [[nodiscard]] std::uint32_t size() const noexcept {
    return static_cast<std::uint32_t>(blocks_.size() * kBlockEvents + tail_.size());
  }
  [[nodiscard]] bool empty() const noexcept { return tail_.empty(); }
  /// Whether no event is earlier than the one before it.
  [[nodiscard]] bool is_in_order() const noexcept { return is_in_order_; }
  [[nodiscard]] Kinds kinds() const noexcept { return packed_kinds_ | tail_kinds_; }

  /// Not thread-safe, since it fills a cache.
  Event operator[](std::uint32_t index) const;
  [[nodiscard]] Event back() const { return tail_.back(); }
  [[nodiscard]] Iterator begin() const noexcept { return {this}; }
  [[nodiscard]] static std::default_sentinel_t end() noexcept { return {}; }

  /// Calls `visit(events, index of the first)` for each block that has any of the kinds. Threads may do this at once.
  template <typename Visitor>
  void for_each_block(Kinds kinds, Visitor visit) const {
    std::vector<Event> events;
    for (std::uint32_t block = 0; block <= blocks_.size(); ++block) {
      const bool is_tail = block == blocks_.size();
      if (!kinds.meets(is_tail ? tail_kinds_ : blocks_[block].kinds)) continue;
      if (!is_tail) unpack(block, events);
      visit(std::span<const Event>(is_tail ? tail_ : events), block * kBlockEvents);
    }
  }

 private:
  struct Block {
    std::uint64_t offset;
    std::uint32_t bytes;
    Kinds kinds;
  };
  struct Unpacked {
    std::uint32_t block = ~std::uint32_t{0};
    std::vector<Event> events;
  };

  void pack_tail();
  void unpack(std::uint32_t block, std::vector<Event>& events) const;

  std::shared_ptr<Spool> spool_;  ///< Shared between copies, since spooled blocks never change.
  std::vector<Block> blocks_;
  std::vector<Event> tail_;
  Kinds packed_kinds_;
  Kinds tail_kinds_;
  Time latest_{INT64_MIN};
  bool is_in_order_ = true;
  mutable std::vector<Unpacked> cache_;
};

}  // namespace ringside::log
