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
  /// What it has added so far may be left out of the file. The mark of a hold that ended there would be an orphan.
  void allow_cut() noexcept;
  /// The streams of the lanes that have got nothing since they were read.
  [[nodiscard]] std::vector<std::uint32_t> whole_streams() const;
  /// After the region is closed. It marks what is missing, and waits for the last names.
  /// The log lasts until `now`, and with it the waits of a hung program. `ended` is a process that has, or zero.
  void finish(Ticks now, std::uint32_t ended);

  /// How many programs of this process loaded the recorder.
  [[nodiscard]] std::uint32_t loads_into(std::uint32_t process) const {
    return loads_.contains(process) ? loads_.at(process) : 0;
  }

 private:
  struct LaneState {
    /// It also notes the site of a hold.
    [[gnu::always_inline]] inline detail::StoredEvent event_of(const detail::LaneRecord& record) noexcept;
    [[nodiscard]] bool is_all_read() const noexcept { return reader.written() == reader.position(); }

    detail::LaneReader reader;
    std::string text;
    std::vector<CodeAddress> frames;
    std::uint32_t id = 0;      ///< The kernel's.
    std::uint32_t thread = 0;  ///< The log's.
    bool is_alive = false;     ///< False when its exit is in the log.
    std::uint32_t process = 0;
    std::int32_t held_locks = 0;
    std::optional<detail::StoredEvent> block;
    std::uint8_t guard_tag = 0;  ///< Of that block.
    std::uint8_t wakers = 0;     ///< RecordFlags of its last await.
    bool sleeps_for_good = false;
    bool follows_cut = false;            ///< With no lock event since.
    std::optional<Ticks> untimed_sleep;  ///< Its last event, if it is one that the log does not yet call so.
    /// Locks that it took lately, each with the site, if that lacks a whole stack.
    std::array<std::pair<std::uint32_t, std::uint32_t>, 32> holds{};
  };

  struct TakeOver {
    std::uint32_t earlier_initialiser;
    std::uint8_t guard_tag;
    std::uint32_t initialiser;
    Ticks time;
  };

  void add(std::uint32_t number, const detail::LaneRecord& record);
  /// Adds those at the front, which are nearly all records, in a tight loop. Returns how many.
  std::size_t add_lock_events(std::uint32_t number, std::span<const detail::LaneRecord> records);
  /// False to leave it out.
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
  std::map<std::uint32_t, std::uint32_t> silent_threads_;  ///< Each with the lane whose stream has its start.
  std::vector<TakeOver> take_overs_;
  Namer namer_;
};

}  // namespace ringside::record
