#include "explore/run/memory/outside_memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>

#include "symbols/process_symbols.hpp"

namespace ringside::explorer {
namespace {

/// Calls `visit` with each granule of the range, and a mask of its bytes that are in the range.
template <typename Visit>
void for_each_granule(Range range, Visit visit) {
  for (Address granule = Shadow::granule_of(range.begin); granule < range.end; granule += Shadow::kGranule)
    visit(granule, Shadow::bytes_in(granule, range));
}

template <typename Visit>
void for_each_bit(unsigned mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

/// Writes only the bytes in the mask, since a real thread may be using the others.
void write_bytes(Address granule, std::uint8_t mask, const std::array<std::uint8_t, 8>& contents) {
  std::uint8_t* const bytes = pointer_to<std::uint8_t>(granule);
  if (mask == 0xFF) {
    std::memcpy(bytes, contents.data(), contents.size());
  } else {
    for_each_bit(mask, [&](int byte) { bytes[byte] = contents[byte]; });
  }
}

Address top_of_own_stack() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return address_of(lowest) + size;
}

/// A global is its own root, and two of them may share a granule.
Address root_of_byte(Address granule, int byte, Address root) { return root == granule ? granule + byte : root; }

}  // namespace

void OutsideMemory::begin_search(bool restores_globals) {
  // For the main thread, the C library reads this from a file.
  static thread_local const Address top = top_of_own_stack();
  callers_stack_ = {address_of(__builtin_frame_address(0)), top};
  restores_globals_ = restores_globals;
  undoes_everything_ = has_leftovers_ = has_learned_ = false;
  put_back_.clear();
  words_.clear();
  roots_.clear();
  inherited_globals_.clear();
  first_put_back_ = first_carried_over_ = first_shared_ = std::nullopt;
}

// A block that the body allocated in this search was not there at its start, so it has no value to go back to.
bool OutsideMemory::is_watched(Address address) const {
  return undoes_everything_ || !kBodySpace.contains(address) || heap_.is_from_earlier_search(address);
}

Address OutsideMemory::root_of(Address address) const {
  if (check_layout.has_global(address) || callers_stack_.contains(address)) return address;
  const auto above = roots_.upper_bound(address);
  return above == roots_.begin() ? 0 : std::prev(above)->second;
}

bool OutsideMemory::restores(Address root) const {
  if (undoes_everything_) return true;
  if (restores_globals_) return !callers_stack_.contains(root);
  return is_put_back(root);
}

bool OutsideMemory::is_put_back(Address root) const {
  return std::ranges::any_of(put_back_, [&](Range variable) { return variable.contains(root); });
}

void OutsideMemory::note_pointers(Range range) {
  constexpr std::size_t kLargestHandle = 64;
  constexpr Address kTopOfUserSpace = Address{1} << 47;
  if (range.size() > kLargestHandle || undoes_everything_ || !is_watched(range.begin)) return;
  for (Address place = rounded_up(range.begin, sizeof(Address)); place + sizeof(Address) <= range.end;
       place += sizeof(Address)) {
    const Address target = *pointer_to<const Address>(place);
    if (target >= check_layout.globals[1].end && target < kTopOfUserSpace && !callers_stack_.contains(target) &&
        is_watched(target) && !roots_.contains(target))
      roots_.emplace(target, root_of(place));
  }
}

OutsideMemory::Word& OutsideMemory::touch(Address granule) {
  // Read the memory first, so that a bad pointer faults before anything is recorded.
  std::array<std::uint8_t, 8> now{};
  std::memcpy(now.data(), pointer_to(granule), now.size());
  Word& word = words_[granule];
  if (!std::exchange(word.is_touched, true)) {
    word.before_execution = now;
    touched_.emplace_back(granule, &word);
  }
  return word;
}

void OutsideMemory::note_user(Word& word, std::uint8_t bytes, ThreadNumber thread) {
  for_each_bit(word.inherited & bytes, [&](int byte) {
    if (word.first_readers[byte] != thread) word.shared |= static_cast<std::uint8_t>(1U << byte);
  });
}

void OutsideMemory::note_read(Range range, ThreadNumber thread) {
  if (undoes_everything_ || !is_watched(range.begin)) return;
  note_pointers(range);
  if (!has_leftovers_) return;
  for_each_granule(range, [&](Address granule, std::uint8_t bytes) {
    const auto known = words_.find(granule);
    if (known == words_.end() || (known->second.left_over & bytes) == 0) return;
    Word& word = touch(granule);
    const unsigned newly_inherited = bytes & word.left_over & ~word.written & ~word.inherited;
    for_each_bit(newly_inherited, [&](int byte) { word.first_readers[byte] = thread; });
    word.inherited |= static_cast<std::uint8_t>(newly_inherited);
    has_side_effect_ |= newly_inherited != 0;
    note_user(word, bytes, thread);
  });
}

void OutsideMemory::note_write(Range range, ThreadNumber thread, bool is_initialising) {
  ++writes_;
  if (!is_watched(range.begin)) return note_side_effect();
  for_each_granule(range, [&](Address granule, std::uint8_t bytes) {
    Word& word = touch(granule);
    word.written |= bytes;
    if (is_initialising) word.initialised |= bytes;
    note_user(word, bytes, thread);
  });
}

void OutsideMemory::save(Range range) {
  if (heap_.is_transient(range.begin)) return;
  ++writes_;
  if (!is_watched(range.begin)) return note_side_effect();
  for_each_granule(range, [&](Address granule, std::uint8_t bytes) { touch(granule).written |= bytes; });
}

void OutsideMemory::save_to(std::vector<SavedWord>& saved) const {
  saved.resize(touched_.size());
  std::ranges::transform(touched_, saved.begin(), [](const std::pair<Address, Word*>& touched) {
    const auto [granule, word] = touched;
    return SavedWord{granule, word, *pointer_to<std::uint64_t>(granule), word->written, word->initialised};
  });
}

void OutsideMemory::restore(std::span<const SavedWord> saved) {
  for (const auto& [granule, word, contents, written, initialised] : saved) {
    std::uint64_t& now = *pointer_to<std::uint64_t>(granule);
    word->is_touched = true;
    word->before_execution = std::bit_cast<std::array<std::uint8_t, 8>>(now);
    word->written = written;
    word->initialised = initialised;
    touched_.emplace_back(granule, word);
    // The memory may be read-only, if nothing but an atomic load has used it.
    if (now != contents) write_bytes(granule, written, std::bit_cast<std::array<std::uint8_t, 8>>(contents));
  }
}

void OutsideMemory::note_stream(std::streambuf& buffer) {
  if (heap_.is_transient(address_of(&buffer))) return;
  for_each_granule(range_of(&buffer, sizeof buffer),
                   [&](Address granule, std::uint8_t /*all*/) { touch(granule).written = 0; });
  if (std::stringbuf* const text = dynamic_cast<std::stringbuf*>(&buffer))
    stream_lengths_.try_emplace(text, text->view().size());
}

void OutsideMemory::put_back_variable_at(Address global) {
  if (restores_globals_ || is_put_back(global)) return;
  const auto [begin, size] = symbols::ProcessSymbols::instance().extent_of(global);
  const Range variable = put_back_.emplace_back(Range{begin, begin + size});
  // If the variable has leftovers, the executions so far did not all start alike, and the search must start over.
  for (const auto& [granule, word] : words_) {
    for_each_bit(word.left_over,
                 [&](int byte) { has_learned_ |= variable.contains(root_of_byte(granule, byte, word.root)); });
  }
}

void OutsideMemory::learn_from(Address granule, const Word& word) {
  for_each_bit(word.inherited | word.initialised, [&](int byte) {
    const Address root = root_of_byte(granule, byte, word.root);
    const bool is_inherited = (word.inherited >> byte & 1) != 0;
    const bool is_shared = (word.shared >> byte & 1) != 0;
    if (check_layout.has_global(root)) {
      if (is_inherited) inherited_globals_[root] |= is_shared;
      if ((word.initialised >> byte & 1) != 0) put_back_variable_at(root);
    } else {
      if (is_inherited && !first_carried_over_) first_carried_over_ = granule + byte;
      if (is_shared && !first_shared_) first_shared_ = granule + byte;
    }
  });
}

// Globals that two threads used are put back first. One that a single thread used may only be collecting outcomes.
void OutsideMemory::put_back_inherited_globals() {
  const bool any_is_shared = std::ranges::any_of(inherited_globals_ | std::views::values, std::identity());
  for (const auto& [root, is_shared] : std::exchange(inherited_globals_, {})) {
    if (any_is_shared && !is_shared) continue;
    if (!first_put_back_) first_put_back_ = root;
    put_back_variable_at(root);
  }
  has_learned_ = true;
  forget_leftovers();
}

void OutsideMemory::undo_or_keep(Address granule, Word& word, bool has_failed) {
  // A block that is about to be given back must not be written to later.
  const auto is_released = [&] {
    return std::ranges::any_of(released_, [&](Range block) { return block.contains(granule); });
  };
  const bool has_changed = std::memcmp(pointer_to(granule), word.before_execution.data(), Shadow::kGranule) != 0;
  const bool is_global = has_changed && check_layout.has_global(granule);
  const bool undoes_all = undoes_everything_ || (is_global && (restores_globals_ || has_failed));
  if (has_changed && undoes_all) write_bytes(granule, word.written, word.before_execution);
  for_each_bit(has_changed && !undoes_all ? word.written : 0, [&](int byte) {
    std::uint8_t& now = *pointer_to<std::uint8_t>(granule + byte);
    // A write that faulted changed nothing, and must not fault again here.
    if (now == word.before_execution[byte]) return;
    if (undoes(root_of_byte(granule, byte, word.root), has_failed)) {
      now = word.before_execution[byte];
    } else if ((word.left_over >> byte & 1) == 0 && !is_released()) {
      word.before_search[byte] = word.before_execution[byte];
      word.left_over |= static_cast<std::uint8_t>(1U << byte);
      has_leftovers_ = true;
      ++changes_;
    }
  });
  word.is_touched = false;
  word.written = word.inherited = word.shared = word.initialised = 0;
}

void OutsideMemory::end_execution(bool has_failed) {
  if (!undoes_everything_) inherited_globals_.clear();
  for (const auto& [granule, word] : std::span(touched_).first(undoes_everything_ ? 0 : touched_.size())) {
    word->root = root_of(granule);
    learn_from(granule, *word);
  }
  for (const auto& [granule, word] : touched_) undo_or_keep(granule, *word, has_failed);
  for (const auto& [stream, length] : std::exchange(stream_lengths_, {})) {
    const bool is_gone = heap_.freer_of_outside(range_of(stream, 1)) != nullptr;
    if (is_gone || !undoes(root_of(address_of(stream)), has_failed)) continue;
    stream->str(stream->str().substr(0, length));
    stream->pubseekoff(0, std::ios::end, std::ios::out);
  }
  if (has_learned_) forget_leftovers();
  for (const pthread_key_t key : keys_) pthread_key_delete(key);
  touched_.clear();
  has_side_effect_ = false;
  if (!library_blocks_.empty()) library_blocks_.clear();
  released_.clear();
  keys_.clear();
}

OutsideMemory::Bytes OutsideMemory::remove_leftovers() {
  Bytes leftovers;
  for (auto& [granule, word] : words_) {
    if (!check_layout.has_global(word.root)) continue;
    for_each_bit(word.left_over, [&](int byte) {
      leftovers.emplace_back(granule + byte,
                             std::exchange(*pointer_to<std::uint8_t>(granule + byte), word.before_search[byte]));
    });
  }
  return leftovers;
}

void OutsideMemory::forget_leftovers() {
  remove_leftovers();
  for (Word& word : words_ | std::views::values) {
    if (check_layout.has_global(word.root)) word.left_over = 0;
  }
}

void OutsideMemory::write_back(const Bytes& bytes) {
  for (const auto& [address, value] : bytes) *pointer_to<std::uint8_t>(address) = value;
}

}  // namespace ringside::explorer
