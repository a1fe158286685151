// What a thread asks for. Locks and waits are read-modify-writes that may block, on a word that only the model keeps.
#pragma once

#include <cstdint>
#include <string_view>

namespace ringside::explorer {

__extension__ using Value = unsigned __int128;
using Address = std::uintptr_t;
using ThreadNumber = std::uint8_t;
/// A call stack that the tracer keeps; 0 when it is off.
using TraceId = std::uint32_t;

inline constexpr int kMaxThreads = 32;

enum class Order : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };

constexpr bool acquires(Order order) {
  return order == Order::acquire || order == Order::acq_rel || order == Order::seq_cst;
}
constexpr bool releases(Order order) {
  return order == Order::release || order == Order::acq_rel || order == Order::seq_cst;
}
/// Whether `other` promises all that `order` does, and more. Neither of acquire and release is weaker than the other.
constexpr bool is_weaker(Order order, Order other) {
  return order != other && order != Order::seq_cst && (order == Order::relaxed || (acquires(other) && releases(other)));
}

enum class Action : std::uint8_t {
  // The operations of std::atomic.
  load,
  store,
  exchange,
  fetch_add,
  fetch_sub,
  fetch_and,
  fetch_or,
  fetch_xor,
  fetch_nand,
  compare_exchange,
  // These have no location.
  fence,
  spawn,
  join,
  finish,
  // The word is 0, kExclusive, or a count of readers.
  lock,
  lock_shared,
  unlock,
  unlock_shared,
  // The word has a bit for each sleeper, and kExclusive while a futex compares its value.
  enqueue,
  sleep,
  time_out,
  notify_one,
  notify_all,
  futex_enter,
  futex_leave,
  arrive,  ///< At a barrier for `expected` threads. The last to arrive clears the word, which wakes the others.
  // These act on the object's own memory.
  once,
  semaphore_wait,
  // Choices among `operand` variants, except those whose bit is set in `expected`. They never write their word.
  choose,
  choose_block,
  choose_sleeper,
  // Reuse of freed blocks; see FreeLists.
  offer_block,
  count_blocks,
  claim_block,
  // Gives up one of the references to an exception.
  drop_exception,
  // Each waiter on a condition variable is woken through a word of its own, so that it does not depend on later
  // operations on the condition variable.
  signal,
  take_signal,
  await_change,  ///< Blocks while the object holds `expected`.
  expire,        ///< Ends a timed wait, when no thread can go on. It has no location.
};

/// Whether it is an operation of std::atomic. Those come first in the enum.
constexpr bool is_atomic_access(Action action) { return action <= Action::compare_exchange; }
/// Whether the program chose its memory order.
constexpr bool is_atomic_or_fence(Action action) { return is_atomic_access(action) || action == Action::fence; }

constexpr bool is_choice(Action action) {
  return action == Action::choose || action == Action::choose_block || action == Action::choose_sleeper;
}

inline constexpr int kMostVariants = 255;
inline constexpr Value kExclusive = Value{1} << kMaxThreads;
/// Set in the address of a word that only the model keeps.
inline constexpr Address kModelWord = Address{1} << 62;
/// Set with kModelWord for an object's second model word.
inline constexpr Address kSecondWord = Address{1} << 61;
/// Set with kModelWord for a word that belongs to no object of the program.
inline constexpr Address kNoObject = Address{1} << 60;

/// Some objects have a word for each thread: a lock for its readers, and a condition variable for its waiters. These
/// bits hold that thread's number plus 1.
inline constexpr Address kThreadBits = Address{63} << 48;
constexpr Address word_for_thread(Address word, ThreadNumber thread) { return word | Address{thread + 1U} << 48; }

/// The address of the object that a word belongs to, or 0.
constexpr Address object_of(Address word) {
  return (word & kNoObject) != 0 ? 0 : word & ~(kModelWord | kSecondWord | kThreadBits);
}

struct Operation {
  Value operand = 0;
  Value expected = 0;
  Address address = 0;
  Address pc = 0;
  TraceId trace = 0;
  Action action{};
  Order order = Order::relaxed;
  Order failure_order = Order::relaxed;  ///< The order if it only reads, as a failed compare-exchange does.
  std::uint8_t part_offset = 0;          ///< See `part_size`.
  std::uint16_t size = 0;                ///< In bytes; 0 for a model word.
  bool gives_up = false;                 ///< It fails where it would block.
  bool may_be_spurious = false;
  bool is_racy = false;        ///< It stands for a plain access in an accepted race.
  bool accepts_race = false;   ///< An annotation or a pattern accepts any race that it is in.
  bool is_x86 = false;         ///< It has the processor's order, and not one that the source chose.
  std::uint8_t part_size = 0;  ///< Unless 0, it acts only on so many bytes of the atomic, from `part_offset` on.

  [[nodiscard]] ThreadNumber joined_thread() const { return static_cast<ThreadNumber>(operand); }
};

/// What an operation does, having read a value.
struct Effect {
  enum class Kind : std::uint8_t { reads, writes, blocks };
  Value written = 0;
  Kind kind = Kind::reads;
  /// How many outcomes this value allows, such as which waiter wakes. Variant 0 is the ordinary one.
  std::uint8_t variants = 1;
};

Effect effect_of(const Operation& operation, Value seen, std::uint8_t variant);

std::string_view name_of(Action action);
std::string_view name_of(Order order);

}  // namespace ringside::explorer
