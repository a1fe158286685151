// NOLINTNEXTLINE(readability-non-const-parameter): the atomic operations write through it.
extern "C" [[gnu::visibility("default")]] void add_one(int* counter, bool is_racy) {
  if (is_racy) {
    __atomic_store_n(counter, __atomic_load_n(counter, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
  } else {
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
  }
}
