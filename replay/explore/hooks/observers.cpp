#include "explore/hooks/observers.hpp"

#include <semaphore.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iostream>
#include <list>
#include <map>
#include <string>

#include "explore/hooks/plain_access.hpp"

namespace ringside::explorer {
namespace {

using Call = const SavedRegisters&;
using TreeNode = std::_Rb_tree_node_base;
using ListNode = std::__detail::_List_node_base;

constexpr std::size_t kNoLimit = ~std::size_t{0} >> 1;

template <typename Object, Touch kTouch>
void touch_first_argument(Thread& thread, Call call) {
  library_access(thread, call.pointer<void>(0), sizeof(Object), kTouch);
}

/// With its terminator, if that comes within the limit.
std::size_t read_text(Thread& thread, const char* text, std::size_t limit = kNoLimit) {
  const std::size_t size = std::min(strnlen(text, limit) + 1, limit);
  library_access(thread, text, size, Touch::read);
  return size;
}

void compare_texts(Thread& thread, Call call, std::size_t limit) {
  read_text(thread, call.pointer<char>(0), limit);
  read_text(thread, call.pointer<char>(1), limit);
}

void find_byte(Thread& thread, Call call) {
  const void* const found = std::memchr(call.pointer<void>(0), static_cast<int>(call.arguments[1]), call.arguments[2]);
  library_access(thread, call.pointer<void>(0),
                 found != nullptr ? address_of(found) + 1 - call.arguments[0] : call.arguments[2], Touch::read);
}

void append_text(Thread& thread, Call call) {
  char* const end = call.pointer<char>(0) + read_text(thread, call.pointer<char>(0)) - 1;
  library_access(thread, end, read_text(thread, call.pointer<char>(1)), Touch::write);
}

void write_to_stream(Thread& thread, Call call) {
  const void* const stream = call.pointer<void>(0);
  // The standard lets threads share these three.
  if (stream != &std::cout && stream != &std::cerr && stream != &std::clog)
    library_access(thread, stream, sizeof stream, Touch::write);
}

void save_links(const TreeNode* node, FreshState& fresh, const Heap& heap) {
  for (; node != nullptr; node = node->_M_right) {
    fresh.save(range_of(node, sizeof *node), heap);
    save_links(node->_M_left, fresh, heap);
  }
}

// Rebalancing may rotate any node. Every other use of the tree reads its header, so a write to that finds the races.
void change_tree(Thread& thread, const TreeNode* header) {
  library_access(thread, header, sizeof *header, Touch::write);
  Memory& memory = Execution::current().memory();
  if (memory.fresh_state().is_on()) save_links(header->_M_parent, memory.fresh_state(), memory.heap());
}

void insert_in_tree(Thread& thread, Call call) {
  library_access(thread, call.pointer<void>(1), sizeof(TreeNode), Touch::write);
  change_tree(thread, call.pointer<TreeNode>(3));
}

/// The two links between the node and the one before it.
void relink_before(Thread& thread, ListNode* node) {
  library_access(thread, static_cast<void*>(&node->_M_prev), sizeof(void*), Touch::write);
  library_access(thread, static_cast<void*>(&node->_M_prev->_M_next), sizeof(void*), Touch::write);
}

// clang-format off
constexpr std::array kObservers{
    Observer{"strlen strchr strrchr strdup atoi atol atoll atof strtol strtoll strtoul strtoull strtod __isoc23_strto*",
             [](Thread& thread, Call call) { read_text(thread, call.pointer<char>(0)); }},
    Observer{"strnlen strndup", [](Thread& thread, Call call) { read_text(thread, call.pointer<char>(0), call.arguments[1]); }},
    Observer{"strcmp strcasecmp strstr strspn strcspn", [](Thread& thread, Call call) { compare_texts(thread, call, kNoLimit); }},
    Observer{"strncmp strncasecmp", [](Thread& thread, Call call) { compare_texts(thread, call, call.arguments[2]); }},
    Observer{"strcpy stpcpy", [](Thread& thread, Call call) {
      library_access(thread, call.pointer<void>(0), read_text(thread, call.pointer<char>(1)), Touch::write);
    }},
    Observer{"strncpy", [](Thread& thread, Call call) {
      read_text(thread, call.pointer<char>(1), call.arguments[2]);
      library_access(thread, call.pointer<void>(0), call.arguments[2], Touch::write);
    }},
    Observer{"strcat", append_text},
    Observer{"memchr", find_byte},
    Observer{"memcmp bcmp", [](Thread& thread, Call call) {
      for (const int side : {0, 1}) library_access(thread, call.pointer<void>(side), call.arguments[2], Touch::read);
    }},
    // The whole buffer counts as written.
    Observer{"snprintf vsnprintf bzero explicit_bzero", [](Thread& thread, Call call) {
      library_access(thread, call.pointer<void>(0), call.arguments[1], Touch::write);
    }},
    Observer{"_ZSt11_Hash_bytes*", [](Thread& thread, Call call) {
      library_access(thread, call.pointer<void>(0), call.arguments[1], Touch::read);
    }},

    Observer{"pthread_mutex_init mtx_init", touch_first_argument<pthread_mutex_t, Touch::write>},
    Observer{"pthread_cond_init cnd_init _ZNSt18condition_variableC*", touch_first_argument<pthread_cond_t, Touch::write>},
    Observer{"pthread_rwlock_init", touch_first_argument<pthread_rwlock_t, Touch::write>},
    Observer{"pthread_spin_init", touch_first_argument<int, Touch::write>},
    Observer{"pthread_barrier_init", touch_first_argument<pthread_barrier_t, Touch::write>},
    Observer{"sem_init", touch_first_argument<sem_t, Touch::write>},

    Observer{"_ZNKSt7__cxx1112basic_string*", [](Thread& thread, Call call) {
      library_access(thread, call.pointer<void>(0), sizeof(void*), Touch::read);
    }},
    Observer{"_ZNSt7__cxx1112basic_string*", touch_first_argument<std::string, Touch::write>},
    Observer{"_ZNKSt8__detail20_Prime_rehash_policy*", touch_first_argument<std::__detail::_Prime_rehash_policy, Touch::write>},
    Observer{"_ZNSo* _ZSt16__ostream_insert* _ZStlsISt11char_traits* _ZStlsIcSt11char_traits* _ZSt4endl* _ZSt5flush*", write_to_stream},

    Observer{"_ZSt18_Rb_tree_increment* _ZSt18_Rb_tree_decrement*", touch_first_argument<TreeNode, Touch::read>},
    Observer{"_ZSt29_Rb_tree_insert_and_rebalance*", insert_in_tree},
    Observer{"_ZSt28_Rb_tree_rebalance_for_erase*", [](Thread& thread, Call call) { change_tree(thread, call.pointer<TreeNode>(1)); }},
    Observer{"_ZNSt8__detail15_List_node_base7_M_hook*", [](Thread& thread, Call call) {
      touch_first_argument<ListNode, Touch::write>(thread, call);
      relink_before(thread, call.pointer<ListNode>(1));
    }},
    Observer{"_ZNSt8__detail15_List_node_base9_M_unhook*", [](Thread& thread, Call call) {
      relink_before(thread, call.pointer<ListNode>(0));
      relink_before(thread, call.pointer<ListNode>(0)->_M_next);
    }},
    Observer{"_ZNSt8__detail15_List_node_base11_M_transfer*", [](Thread& thread, Call call) {
      for (const int position : {0, 1, 2}) relink_before(thread, call.pointer<ListNode>(position));
    }},

    Observer{"_ZSt17current_exceptionv _ZSt17rethrow_exception*", [](Thread& thread, Call /*call*/) { thread.shares_exceptions = true; }},
};
// clang-format on

}  // namespace

std::span<const Observer> observers() { return kObservers; }

}  // namespace ringside::explorer
