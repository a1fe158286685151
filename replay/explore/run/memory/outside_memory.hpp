// Memory that outlives an execution: globals, the stack that called explore(), and the heap blocks that they lead to.
//
// What one execution leaves there is a *leftover* for the next. A body collects outcomes that way, so leftovers stay by
// default. If a rehearsal shows that an execution goes otherwise without them, their variables are put back after each
// execution, and the search starts over from the memory that it first had. A static that the threads initialise is put
// back too.
//
// A heap block goes with the variable through which the body came to it, its *root*, so that a container is put back
// whole or not at all. Whatever has its root on the caller's stack is left alone.
#pragma once

#include <pthread.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <sstream>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "explore/run/memory/check_layout.hpp"
#include "explore/run/memory/heap.hpp"

namespace ringside::explorer {

class OutsideMemory {
  struct Word;

 public:
  using Bytes = std::vector<std::pair<Address, std::uint8_t>>;

  /// Eight bytes that the execution has written to, at least in part.
  struct SavedWord {
    Address granule;
    Word* word;
    std::uint64_t contents;
    std::uint8_t written;
    std::uint8_t initialised;
  };

  explicit OutsideMemory(const Heap& heap) : heap_(heap) {}

  /// Call it on the stack that called explore().
  void begin_search(bool restores_globals);
  /// A failed execution's writes to globals are always undone, since it may have stopped in the middle of an update.
  void end_execution(bool has_failed);

  /// Whether restore() can replace running the execution up to here. It can if the only effects outside the body so far
  /// are writes to memory.
  [[nodiscard]] bool can_be_saved() const {
    return !has_side_effect_ && library_blocks_.empty() && keys_.empty() && stream_lengths_.empty();
  }
  void save_to(std::vector<SavedWord>& saved) const;
  /// Repeats the saved writes, at the start of an execution.
  void restore(std::span<const SavedWord> saved);
  /// The body does something that a snapshot cannot repeat, such as printing. No snapshot is taken later in this
  /// execution.
  void note_side_effect() { has_side_effect_ = true; }
  /// A side effect that may also change what later executions find, so that the existing snapshots are dropped too.
  void note_unseen_change() { note_side_effect(), ++changes_; }
  /// Rises whenever the next execution may start from other outside state than the last one did.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  /// Rises with each write that note_write() or save() is told of.
  [[nodiscard]] std::uint64_t writes() const { return writes_; }

  /// Call these before the body reads or writes there. `is_initialising` is for a static's or a once routine's writes.
  void note_read(Range range, ThreadNumber thread);
  void note_write(Range range, ThreadNumber thread, bool is_initialising);
  /// Saves the old contents without counting as a thread's use of them, as before a write that a library is about to
  /// make.
  void save(Range range);
  /// Gives the blocks that pointers in the range lead to the same root as the range. note_read() does that too.
  void note_pointers(Range range);
  /// For a heap block that the body reaches through no variable. It is put back whenever all globals are.
  void adopt_block(Address block) { roots_[block] = 0; }
  /// Call it after note_write() for a stream's buffer. Only the library may change its pointers, so what is undone is
  /// the text that was added to a string stream.
  void note_stream(std::streambuf& buffer);

  /// A block that the C library gave out in this execution. No pointer to it will be put back.
  void note_library_block(void* block) { library_blocks_.insert(block); }
  /// The body has freed the block. Returns whether to really free it, which is safe only for a block that was given to
  /// note_library_block().
  bool release(Range block) {
    if (!library_blocks_.contains(pointer_to(block.begin))) return false;
    released_.push_back(block);
    return true;
  }
  /// For a pthread key that the next execution will create again. It is deleted when this execution ends.
  void note_key(pthread_key_t key) { keys_.push_back(key); }
  /// False for a key from before the execution, which the next one may need.
  bool may_delete_key(pthread_key_t key) { return std::erase(keys_, key) != 0; }

  /// While this is on, executions leave no trace even on the caller's stack. Returns the earlier setting.
  bool undo_everything(bool is_on) { return std::exchange(undoes_everything_, is_on); }
  /// Call it when the leftovers that the last execution read have changed its course. The search must start over.
  void put_back_inherited_globals();
  [[nodiscard]] bool restores_all_globals() const { return restores_globals_; }
  /// Whether what the body writes under this root is undone.
  [[nodiscard]] bool restores(Address root) const;
  /// Gives the globals the values that they had before the search. Returns the leftovers, for write_back().
  Bytes remove_leftovers();
  static void write_back(const Bytes& bytes);

  [[nodiscard]] bool has_learned() const { return has_learned_; }
  void start_over() { has_learned_ = false; }
  /// Whether the last execution read a leftover of a global.
  [[nodiscard]] bool inherited_a_global() const { return !inherited_globals_.empty(); }
  /// The first global that was found to need putting back.
  [[nodiscard]] std::optional<Address> first_put_back() const { return first_put_back_; }
  /// Among the leftovers that cannot be put back: the first that an execution read, and the first that two threads
  /// used.
  [[nodiscard]] std::optional<Address> first_carried_over() const { return first_carried_over_; }
  [[nodiscard]] std::optional<Address> first_shared() const { return first_shared_; }

 private:
  /// Eight bytes. Each mask has a bit for each of them.
  struct Word {
    std::array<std::uint8_t, 8> before_search{};
    std::array<std::uint8_t, 8> before_execution{};
    std::array<ThreadNumber, 8> first_readers{};  ///< The thread that first read each inherited byte.
    Address root = 0;
    std::uint8_t left_over = 0;
    // The fields below are reset after each execution.
    bool is_touched = false;
    std::uint8_t written = 0;
    std::uint8_t inherited = 0;
    std::uint8_t shared = 0;
    std::uint8_t initialised = 0;
  };

  [[nodiscard]] bool is_put_back(Address root) const;
  [[nodiscard]] bool is_watched(Address address) const;
  [[nodiscard]] Address root_of(Address address) const;
  Word& touch(Address granule);
  static void note_user(Word& word, std::uint8_t bytes, ThreadNumber thread);
  void learn_from(Address granule, const Word& word);
  void put_back_variable_at(Address global);
  void forget_leftovers();
  [[nodiscard]] bool undoes(Address root, bool has_failed) const {
    return restores(root) || (has_failed && check_layout.has_global(root));
  }
  void undo_or_keep(Address granule, Word& word, bool has_failed);

  const Heap& heap_;
  bool restores_globals_ = false;
  bool undoes_everything_ = false;
  bool has_leftovers_ = false;
  bool has_learned_ = false;
  bool has_side_effect_ = false;
  std::uint64_t changes_ = 0;
  std::uint64_t writes_ = 0;
  Range callers_stack_;
  std::vector<Range> put_back_;
  std::map<Address, bool> inherited_globals_;  ///< For each, whether two threads used it.
  std::unordered_map<Address, Word> words_;
  std::vector<std::pair<Address, Word*>> touched_;
  std::map<Address, Address> roots_;  ///< For each pointer to the outside heap that the body has read.
  std::unordered_set<void*> library_blocks_;
  std::vector<Range> released_;
  std::map<std::stringbuf*, std::size_t> stream_lengths_;
  std::vector<pthread_key_t> keys_;
  std::optional<Address> first_put_back_;
  std::optional<Address> first_carried_over_;
  std::optional<Address> first_shared_;
};

}  // namespace ringside::explorer
