#include "record/chunk_window.hpp"

#include <utility>

#include <ringside/detail/binary_format.hpp>

namespace ringside::record {

void ChunkWindow::end_round(Ticks read_at) {
  rounds_.push_back({std::chrono::steady_clock::now(), read_at, std::exchange(newest_, {})});
}

void ChunkWindow::keep_last(std::chrono::nanoseconds kept) {
  while (!rounds_.empty() && rounds_.back().ended - rounds_.front().ended > kept) drop_oldest();
}

void ChunkWindow::drop_all() {
  while (!rounds_.empty()) drop_oldest();
}

void ChunkWindow::drop_oldest() {
  for (const std::string& chunk : rounds_.front().chunks) dropped_.add(chunk);
  dropped_until_ = rounds_.front().read_at;
  rounds_.pop_front();
}

void ChunkWindow::open() {
  end_round({});
  is_open_ = true;
  std::exchange(dropped_, {}).write_what_is_open(dropped_until_, file_);
  for (; !rounds_.empty(); rounds_.pop_front()) {
    for (const std::string& chunk : rounds_.front().chunks) file_ << chunk;
  }
}

int ChunkWindow::sync() {
  std::string bytes = std::move(*this).str();
  const bool has_events = bytes.starts_with(detail::kChunkMarker) &&
                          bytes[detail::kChunkHeaderBytes] == static_cast<char>(detail::ChunkType::stamped_events);
  if (is_open_ || !has_events) return file_ << bytes << std::flush ? 0 : -1;
  newest_.push_back(std::move(bytes));
  return 0;
}

}  // namespace ringside::record
