#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace ringside::detail {

/// Enlarges the block, and keeps its contents. Throws std::bad_alloc, with the block unchanged, when memory runs out.
void* grow_block(void* block, std::size_t old_bytes, std::size_t new_bytes);
void free_block(void* block, std::size_t bytes) noexcept;

/// A vector for long append-only histories. A large one grows by remapping its pages, so that it never holds two
/// copies of itself and touches each page once.
template <typename Element>
  requires std::is_trivially_copyable_v<Element>
class GrowingArray {
 public:
  using value_type = Element;

  GrowingArray() = default;
  GrowingArray(const GrowingArray& other) : size_(other.size_), capacity_(other.size_) {
    if (size_ == 0) return;
    data_ = static_cast<Element*>(grow_block(nullptr, 0, bytes(size_)));
    std::memcpy(data_, other.data_, bytes(size_));
  }
  GrowingArray(GrowingArray&& other) noexcept { swap(other); }
  GrowingArray& operator=(GrowingArray other) noexcept {
    swap(other);
    return *this;
  }
  ~GrowingArray() { free_block(data_, bytes(capacity_)); }

  void push_back(Element element) {
    if (size_ == capacity_) [[unlikely]] {
      grow();
    }
    std::construct_at(data_ + size_++, element);
  }
  void pop_back() noexcept { --size_; }
  void clear() noexcept { size_ = 0; }

  [[nodiscard]] std::uint32_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  Element& operator[](std::size_t index) noexcept { return data_[index]; }
  const Element& operator[](std::size_t index) const noexcept { return data_[index]; }
  [[nodiscard]] Element& back() noexcept { return data_[size_ - 1]; }
  [[nodiscard]] const Element& back() const noexcept { return data_[size_ - 1]; }
  [[nodiscard]] Element* begin() noexcept { return data_; }
  [[nodiscard]] Element* end() noexcept { return data_ + size_; }
  [[nodiscard]] const Element* begin() const noexcept { return data_; }
  [[nodiscard]] const Element* end() const noexcept { return data_ + size_; }

 private:
  static std::size_t bytes(std::uint32_t count) noexcept { return count * sizeof(Element); }

  void grow() {
    if (capacity_ > std::numeric_limits<std::uint32_t>::max() / 2) throw std::length_error("too many elements");
    const std::uint32_t larger = capacity_ == 0 ? 2 : capacity_ * 2;
    data_ = static_cast<Element*>(grow_block(data_, bytes(capacity_), bytes(larger)));
    capacity_ = larger;
  }

  void swap(GrowingArray& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  Element* data_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace ringside::detail
