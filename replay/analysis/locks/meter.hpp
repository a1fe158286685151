#pragma once

#include <memory>
#include <set>
#include <vector>

#include "analysis/locks/blamer.hpp"
#include "analysis/selection.hpp"

namespace ringside::analysis {

/// What all meters of one pass share.
struct Metering {
  LockTimeline::Keeps keeps;
  const Schedule& schedule;
  const Selection& selection;
  bool blames;
  const LockListener* listener = nullptr;
  /// If set, it gets a `wait` when a selected thread is kept out, and a `cancel` when that ends.
  log::EventStore* losses = nullptr;
};

/// Runs one lock's events through the engine, and measures its waits and holds as they end.
class LockMeter {
 public:
  LockMeter(LockId id, const Metering& metering) : id_(id), metering_(metering), timeline_(metering.keeps) {}

  /// Takes any lock event except a mark.
  LockOutcome add(const log::Event& event, EventIndex index);
  /// Returns false when the thread has no wait or obtain to mark.
  bool mark(ThreadId thread, SiteId site);
  /// Ends whatever is open at `end`. The caller computes the spreads, since most are needed only for a whole family.
  LockResult finish(Time end);

  /// The log's index of the obtain that began the other thread's hold, in an overlap or a foreign release.
  [[nodiscard]] EventIndex other_hold(const LockOutcome& outcome) const;
  [[nodiscard]] const LockTimeline& timeline() const noexcept { return timeline_; }
  [[nodiscard]] LockTimeline take_timeline() && { return std::move(timeline_); }

  Lengths waits;
  Lengths holds;
  /// How many times a waiting writer made a reader `blocking`.
  /// It estimates the cost of listing every reader's intervals.
  std::uint64_t reader_intervals = 0;

 private:
  using Ticket = Blamer::Ticket;

  struct Hold {
    Time since{};
    EventIndex obtain{};
  };
  struct User {
    Blamer::Acquisition acquisition;
    Blamer::OptionalSite next_site;  ///< The site for its next acquisition.
    /// What a mark applies to. The latest wait or obtain may not have begun an interval yet, or may be nested in an
    /// earlier hold.
    enum class Marks : std::uint8_t { next_acquisition, acquisition, nothing } marks = Marks::next_acquisition;
    LockState state = LockState::none;
    bool is_selected = false;
    bool owns = false;
    bool reads = false;
    Time since{};  ///< When it began to wait, or to hold.
    Hold exclusive;
    Hold shared;
    Ticket wait = Ticket::none;
    Ticket block = Ticket::none;
    std::vector<LockInterval> unreported;  ///< Held back from the listener while a mark may still change them.
  };

  [[nodiscard]] std::uint32_t place_of(ThreadId thread) const noexcept;
  Blamer& blamer();
  void update(std::uint32_t place, EventIndex index);
  void enter(User& user, LockState state);
  void begin_acquisition(User& user, bool follows_on);
  void end_block(User& user, Time time);
  void follow_readers(std::uint32_t sender);
  void stop_readers_blocking(Time time, std::uint32_t event);
  void note_interval(User& user, LockState state, Time time);
  void report_intervals(User& user, std::size_t kept) const;

  LockId id_;
  const Metering& metering_;
  LockTimeline timeline_;
  std::vector<User> users_;  ///< Indexed like the timeline's threads().
  std::unique_ptr<Blamer> blamer_;
  std::uint64_t contended_obtains_ = 0;
  std::uint32_t hand_offs_ = 0;
  bool has_marks_ = false;
  bool had_foreign_release_ = false;

  // The readers that already hold the lock when a writer starts waiting share one blocking interval, which is blamed on
  // the last of them to release. Only readers that arrive later get intervals of their own.
  std::set<std::uint32_t> readers_;
  std::set<std::uint32_t> late_readers_;
  bool readers_block_ = false;
  Ticket readers_ticket_ = Ticket::none;
};

}  // namespace ringside::analysis
