#include "explore/run/threads/fiber.hpp"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <vector>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* __tls_get_addr(const std::size_t* index);

namespace ringside::explorer {
namespace {

// Never inlined: the compiler takes the thread pointer for a constant.
[[gnu::noinline]] Address thread_pointer() {
  asm volatile("");
  return address_of(__builtin_thread_pointer());
}

/// The first contents of a module's thread_locals.
struct ThreadLocalImage {
  std::array<std::size_t, 2> index{};  ///< As __tls_get_addr takes it: the module, and an offset.
  const void* contents = nullptr;
  std::size_t content_bytes = 0;
  std::size_t total_bytes = 0;
};

std::vector<ThreadLocalImage>& thread_local_images() {
  static std::vector<ThreadLocalImage>& images = *new std::vector<ThreadLocalImage>;
  return images;
}

int add_image(dl_phdr_info* module, std::size_t /*size*/, void* /*context*/) {
  for (const ElfW(Phdr) & header : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    // Skip the C library's thread-locals: they hold malloc's caches and the locale, which must outlive an execution.
    if (header.p_type != PT_TLS || range_of(module->dlpi_tls_data, header.p_memsz).contains(address_of(&errno)))
      continue;
    thread_local_images().push_back(
        {{module->dlpi_tls_modid, 0}, pointer_to(module->dlpi_addr + header.p_vaddr), header.p_filesz, header.p_memsz});
  }
  return 0;
}

void map(Range range) {
  if (mmap(pointer_to(range.begin), range.size(), PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot reserve 1 GiB of address space for a thread");
  }
}

void* lend_thread_pointer(void* answer) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  static_cast<std::atomic<Address>*>(answer)->store(thread_pointer());
  while (true) pause();
}

}  // namespace

void Fiber::set_up() {
  const Range thread_locals = thread_locals_of(number_);
  for (const Range range : {thread_locals, stack_of(number_), heap_of(number_)}) map(range);
  // The C library puts a thread's storage at the top of its stack, which fixes those addresses too.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, pointer_to(thread_locals.begin), thread_locals.size());
  std::atomic<Address> answer{0};
  const int error = pthread_create(&tls_thread_, &attributes, lend_thread_pointer, &answer);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  while ((thread_pointer_ = answer.load()) == 0) std::this_thread::yield();
}

void Fiber::restart(Entry entry, void* argument) {
  if (thread_pointer_ == 0) set_up();
  entry_ = entry;
  argument_ = argument;
  thread_locals_.resize(thread_local_images().size() + 1);
  const Range stack = stack_of(number_);
  context_ = boost::context::detail::make_fcontext(pointer_to(stack.end), stack.size(), start);
}

void Fiber::start(boost::context::detail::transfer_t from) {
  Fiber& fiber = *static_cast<Fiber*>(from.data);
  fiber.host_ = from.fctx;
  Range* range = fiber.thread_locals_.data();
  // These blocks include the C++ runtime's exception state, which must be reset if the last run stopped inside a catch
  // block.
  for (const ThreadLocalImage& image : thread_local_images()) {
    char* const block = static_cast<char*>(__tls_get_addr(image.index.data()));
    std::memcpy(block, image.contents, image.content_bytes);
    std::memset(block + image.content_bytes, 0, image.total_bytes - image.content_bytes);
    *range++ = range_of(block, image.total_bytes);
  }
  errno = 0;
  *range = range_of(&errno, sizeof errno);
  fiber.entry_(fiber.argument_);
}

void Fiber::find_thread_locals() {
  thread_local_images().clear();
  dl_iterate_phdr(add_image, nullptr);
}

void Fiber::enter_host() { host_thread_pointer = active_thread_pointer = thread_pointer(); }
void Fiber::leave_host() { use_thread_pointer(host_thread_pointer); }

void Fiber::use_thread_pointer(Address pointer) {
  active_thread_pointer = pointer;
#if defined(__x86_64__)
  constexpr unsigned long kHasFsGsBase = 2;
  constexpr int kArchSetFs = 0x1002;
  static const bool has_instruction = (getauxval(AT_HWCAP2) & kHasFsGsBase) != 0;
  if (has_instruction) {
    asm volatile("wrfsbase %0" : : "r"(pointer) : "memory");
  } else {
    syscall(SYS_arch_prctl, kArchSetFs, pointer);
  }
#else
#error "The explorer runs on x86-64 Linux. What it finds there holds for every processor."
#endif
}

}  // namespace ringside::explorer
