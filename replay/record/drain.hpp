#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include <ringside/detail/binary_writer.hpp>

#include "record/namer.hpp"
#include "record/region.hpp"
#include "record/thread_lives.hpp"

namespace ringside::record {

/// Moves the records of the lanes into the log.
class Drain {
 public:
  /// The lanes are the log's streams from `first_stream` on.
  Drain(Region& region, detail::BinaryWriter& writer, ThreadLives& lives, std::uint32_t first_stream);

  void collect();
  /// Says that the events added so far may be cut from the file. A mark on a hold that ended before the cut would be an
  /// orphan, so it is dropped.
  void allow_cut() noexcept;
  /// The streams whose lanes have no unread records.
  [[nodiscard]] std::vector<std::uint32_t> whole_streams() const;
  /// Call after the region is closed. Marks what is missing, and waits for the remaining names. The log, and any open
  /// wait of a hung program, lasts until `now`. `ended` is the id of a process that has exited, or zero.
  void finish(Ticks now, std::uint32_t ended);

  /// How many of the programs that this process executed loaded the recorder.
  [[nodiscard]] std::uint32_t loads_into(std::uint32_t process) const {
    return loads_.contains(process) ? loads_.at(process) : 0;
  }

 private:
  struct LaneState {
    /// Converts a record to an event. For an obtain, it also remembers the site in `holds`.
    [[gnu::always_inline]] inline detail::StoredEvent event_of(const detail::LaneRecord& record) noexcept;
    [[nodiscard]] bool is_all_read() const noexcept { return reader.written() == reader.position(); }

    detail::LaneReader reader;
    std::string text;
    std::vector<CodeAddress> frames;
    std::uint32_t id = 0;      ///< The kernel's thread id.
    std::uint32_t thread = 0;  ///< The thread's number in the log.
    bool is_alive = false;     ///< False when its exit is in the log.
    std::uint32_t process = 0;
    std::int32_t held_locks = 0;
    std::optional<detail::StoredEvent> block;
    std::uint8_t guard_tag = 0;  ///< Which guard, if any, `block` waits on.
    std::uint8_t wakers = 0;     ///< RecordFlags of its last await.
    bool sleeps_indefinitely = false;
    bool follows_cut = false;  ///< allow_cut() was called, and no lock event has come since.
    /// When its current untimed sleep began, if no `block` has been logged for that sleep yet.
    std::optional<Ticks> untimed_sleep;
    /// Recently taken locks, each with the obtain's site, or with zero if that site has a whole stack already.
    std::array<std::pair<std::uint32_t, std::uint32_t>, 32> holds{};
  };

  struct TakeOver {
    std::uint32_t earlier_initialiser;
    std::uint8_t guard_tag;
    std::uint32_t initialiser;
    Ticks time;
  };

  void add(std::uint32_t number, const detail::LaneRecord& record);
  /// The fast path: adds the leading lock events, which are nearly all records, in a tight loop. Returns how many.
  std::size_t add_lock_events(std::uint32_t number, std::span<const detail::LaneRecord> records);
  /// Returns false if the event must be left out.
  bool prepare_rare_event(std::uint32_t number, std::uint8_t flags, std::uint32_t id, detail::StoredEvent& event);
  std::uint32_t site_of_hold(std::uint32_t obtain, std::uint32_t release);
  [[nodiscard]] bool is_long_ago(Ticks time, Ticks now) const noexcept;
  void watch_sleeps(Ticks now);
  [[nodiscard]] bool needs_own_process(std::uint32_t lane) const;
  void note_long_sleep(std::uint32_t lane);
  void add_silent_threads(std::uint32_t lane, Ticks now);
  void end_silent_threads(Ticks now);
  void follow_take_overs(Ticks now);
  void end_thread(std::uint32_t lane, Ticks time);
  void define(const detail::LaneRecord& record, LaneState& lane);
  void define_object(detail::NameKind kind, const detail::LaneRecord& record, const std::string& path);
  void write_names(const std::vector<NewName>& names);

  Region& region_;
  detail::BinaryWriter& writer_;
  ThreadLives& lives_;
  std::uint32_t first_stream_;
  std::vector<LaneState> lanes_;
  std::vector<detail::LaneRecord> batch_;
  std::map<std::string, symbols::ModuleSymbols> modules_;
  std::unordered_map<std::uint64_t, std::uint32_t> hold_sites_;
  std::map<std::uint32_t, std::uint32_t> loads_;
  std::uint32_t loads_read_ = 0;
  std::set<std::uint32_t> renamed_by_others_;
  Ticks threads_listed_{};
  /// Maps each thread id to the lane whose stream has its start.
  std::map<std::uint32_t, std::uint32_t> silent_threads_;
  std::vector<TakeOver> take_overs_;
  Namer namer_;
};

}  // namespace ringside::record
