// mmap and munmap in a body, by their own names or through syscall().
#pragma once

#include <sys/types.h>

#include "explore/run/threads/thread.hpp"

namespace ringside::explorer {

struct MapRequest {
  void* wanted;
  std::size_t size;
  int protection;
  int flags;
  int file;
  off_t offset;
};

void* map_pages(Thread& thread, const MapRequest& request, Address caller);
int unmap_pages(Thread& thread, void* address, std::size_t size, Address caller);

}  // namespace ringside::explorer
