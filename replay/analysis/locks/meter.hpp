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

  /// Not a mark.
  LockOutcome add(const log::Event& event, EventIndex index);
  /// False when the thread has no wait or obtain to put it on.
  bool mark(ThreadId thread, SiteId site);
  /// Ends what is open at `end`. The spreads are left to the caller, since most are only wanted for a whole family.
  LockResult finish(Time end);

  /// The obtain, in the log, that began the hold which an anomaly met.
  [[nodiscard]] EventIndex other_hold(const LockOutcome& outcome) const;
  [[nodiscard]] const LockTimeline& timeline() const noexcept { return timeline_; }
  [[nodiscard]] LockTimeline take_timeline() && { return std::move(timeline_); }

  Lengths waits;
  Lengths holds;
  /// How many stints the writers' waits gave to readers.
  std::uint64_t reader_stints = 0;

 private:
  using Ticket = Blamer::Ticket;

  struct Hold {
    Time since{};
    EventIndex obtain{};
  };
  struct User {
    Blamer::Claim claim;
    Blamer::Site next_site;  ///< For its next claim.
    /// What a mark is for: the latest wait or obtain may have begun no stint yet, or be inside an earlier hold.
    enum class Marks : std::uint8_t { next_claim, claim, nothing } marks = Marks::next_claim;
    LockState state = LockState::none;
    bool is_selected = false;
    bool owns = false;
    bool reads = false;
    Time since{};  ///< When it began to wait, or to hold.
    Hold exclusive;
    Hold shared;
    Ticket wait = Ticket::none;
    Ticket block = Ticket::none;
    std::vector<Stint> untold;  ///< Kept from the listener while a mark may change them.
  };

  [[nodiscard]] std::uint32_t place_of(ThreadId thread) const noexcept;
  Blamer& blamer();
  void update(std::uint32_t place, EventIndex index);
  void enter(User& user, LockState state);
  void begin_claim(User& user, bool follows_on);
  void end_block(User& user, Time time);
  void follow_readers(std::uint32_t sender);
  void stop_readers_blocking(Time time, std::uint32_t event);
  void note_stint(User& user, LockState state, Time time);
  void tell(User& user, std::size_t kept) const;

  LockId id_;
  const Metering& metering_;
  LockTimeline timeline_;
  std::vector<User> users_;  ///< As in the timeline.
  std::unique_ptr<Blamer> blamer_;
  std::uint64_t contended_obtains_ = 0;
  std::uint32_t hand_offs_ = 0;
  bool has_marks_ = false;
  bool had_foreign_release_ = false;

  // The readers that a writer finds block it as one stint, which goes to the last of them to release. Only those that
  // come later have stints of their own.
  std::set<std::uint32_t> readers_;
  std::set<std::uint32_t> late_readers_;
  bool readers_block_ = false;
  Ticket readers_stint_ = Ticket::none;
};

}  // namespace ringside::analysis
