#include "explore/hooks/observers.hpp"

#include <semaphore.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ext/stdio_sync_filebuf.h>
#include <iostream>
#include <list>
#include <map>
#include <string>

#include "explore/hooks/formatted_output.hpp"
#include "explore/hooks/plain_access.hpp"

namespace ringside::explorer {
namespace {

using Call = const SavedRegisters&;
using TreeNode = std::_Rb_tree_node_base;
using ListNode = std::__detail::_List_node_base;

constexpr std::size_t kNoLimit = ~std::size_t{0} >> 1;

void note_output() { Runtime::current().memory().outside().note_side_effect(); }

template <typename Object, Touch kTouch>
void touch_first_argument(Thread& thread, Call call) {
  library_access(thread, call.pointer<void>(0), sizeof(Object), kTouch);
}

/// Reports a read of the string, and returns its size. That includes the terminator, if it is within the limit.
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

void read_buffer(Thread& thread, Call call, int position) {
  library_access(thread, call.pointer<void>(position), call.arguments[position + 1], Touch::read);
}

void touch_stream_buffer(Thread& thread, std::streambuf* buffer, Touch touch) {
  // The standard lets threads share std::cout and its like.
  if (buffer == nullptr || dynamic_cast<const __gnu_cxx::stdio_sync_filebuf<char>*>(buffer) != nullptr) return;
  library_access(thread, buffer, sizeof *buffer, touch);
  if (touch == Touch::write) Runtime::current().memory().outside().note_stream(*buffer);
}

// Any kind of stream finds its std::ios as an ostream does, through its virtual table.
void touch_stream(Thread& thread, const void* stream, Touch touch) {
  note_output();
  if (stream != &std::cout && stream != &std::cerr && stream != &std::clog)
    touch_stream_buffer(thread, static_cast<const std::ostream*>(stream)->rdbuf(), touch);
}

void change_stream(Thread& thread, Call call) { touch_stream(thread, call.pointer<void>(0), Touch::write); }

void note_subtree(const TreeNode* node, int depth, Memory& memory) {
  if (node == nullptr) return;
  memory.note_unchecked(range_of(node, sizeof *node), Touch::write);
  if (depth == 0) return;
  note_subtree(node->_M_left, depth - 1, memory);
  note_subtree(node->_M_right, depth - 1, memory);
}

// Every other use of the tree reads its header, so a write to that finds the races. Rebalancing changes only nodes near
// the path from the lowest one up.
void change_tree(Thread& thread, const TreeNode* header, const TreeNode* lowest) {
  constexpr int kReachOfRotations = 4;
  library_access(thread, header, sizeof *header, Touch::write);
  Memory& memory = Runtime::current().memory();
  if (memory.heap().is_transient(address_of(header))) return;
  for (const TreeNode* node = lowest; node != header; node = node->_M_parent)
    note_subtree(node, kReachOfRotations, memory);
}

void erase_from_tree(Thread& thread, Call call) {
  const TreeNode* const erased = call.pointer<TreeNode>(0);
  // The library could loop for ever. A correct body can come here too, when an earlier execution emptied a global.
  if (erased == call.pointer<TreeNode>(1))
    Runtime::current().fail_here(thread, Verdict::invalid_access, "the end of a map or a set is erased", "erases it");
  change_tree(thread, call.pointer<TreeNode>(1),
              erased->_M_right != nullptr ? TreeNode::_S_minimum(erased->_M_right) : erased);
}

void insert_in_tree(Thread& thread, Call call) {
  library_access(thread, call.pointer<void>(1), sizeof(TreeNode), Touch::write);
  change_tree(thread, call.pointer<TreeNode>(3), call.pointer<TreeNode>(2));
}

/// Reports writes to the two links between the node and its predecessor.
void relink_before(Thread& thread, ListNode* node) {
  library_access(thread, static_cast<void*>(&node->_M_prev), sizeof(void*), Touch::write);
  library_access(thread, static_cast<void*>(&node->_M_prev->_M_next), sizeof(void*), Touch::write);
}

// clang-format off
constexpr std::array kObservers{
    Observer{"puts fputs fputs_unlocked perror", [](Thread& thread, Call call) { note_output(), read_text(thread, call.pointer<char>(0)); }},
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
    Observer{"memrchr", [](Thread& thread, Call call) {
      library_access(thread, call.pointer<void>(0), call.arguments[2], Touch::read);
    }},
    Observer{"bzero explicit_bzero", [](Thread& thread, Call call) {
      library_access(thread, call.pointer<void>(0), call.arguments[1], Touch::write);
    }},
    Observer{"qsort", [](Thread& thread, Call call) {
      library_access(thread, call.pointer<void>(0), call.arguments[1] * call.arguments[2], Touch::write);
    }},
    Observer{"fwrite fwrite_unlocked", [](Thread& thread, Call call) {
      note_output(), library_access(thread, call.pointer<void>(0), call.arguments[1] * call.arguments[2], Touch::read);
    }},
    Observer{"printf", [](Thread& thread, Call call) { note_output(), observe_format(thread, call, 0); }},
    Observer{"vprintf", [](Thread& thread, Call call) { note_output(), observe_format_list(thread, call, 0); }},
    Observer{"fprintf dprintf", [](Thread& thread, Call call) { note_output(), observe_format(thread, call, 1); }},
    Observer{"vfprintf vdprintf", [](Thread& thread, Call call) { note_output(), observe_format_list(thread, call, 1); }},
    // How long the text will be is not known yet. So its first byte counts as written, or the whole buffer where the
    // size of that is given.
    Observer{"sprintf", [](Thread& thread, Call call) {
      observe_format(thread, call, 1), touch_first_argument<char, Touch::write>(thread, call);
    }},
    Observer{"vsprintf", [](Thread& thread, Call call) {
      observe_format_list(thread, call, 1), touch_first_argument<char, Touch::write>(thread, call);
    }},
    Observer{"snprintf", [](Thread& thread, Call call) {
      observe_format(thread, call, 2), library_access(thread, call.pointer<void>(0), call.arguments[1], Touch::write);
    }},
    Observer{"vsnprintf", [](Thread& thread, Call call) {
      observe_format_list(thread, call, 2), library_access(thread, call.pointer<void>(0), call.arguments[1], Touch::write);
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
    // A stream that is being made or destroyed has no buffer to find.
    Observer{"_ZNSoC* _ZNSoD* _ZNSiC* _ZNSiD*", [](Thread& /*thread*/, Call /*call*/) {}},
    Observer{"_ZSt16__ostream_insertIc* _ZNSo5writeE*", [](Thread& thread, Call call) {
      change_stream(thread, call), read_buffer(thread, call, 1);
    }},
    Observer{"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PK*", [](Thread& thread, Call call) {
      change_stream(thread, call);
      if (call.arguments[1] != 0) read_text(thread, call.pointer<char>(1));
    }},
    Observer{"_ZNSirsER* _ZNSi10_M_extract* _ZStrsIc* _ZSt7getlineIc*", [](Thread& thread, Call call) {
      change_stream(thread, call), library_access(thread, call.pointer<void>(1), 1, Touch::write);
    }},
    Observer{"_ZNSo6sentry* _ZNSi6sentry*", [](Thread& /*thread*/, Call /*call*/) {}},
    Observer{"_ZNSo* _ZStlsISt11char_traitsIc* _ZStlsIcSt11char_traits* _ZSt4endlIc* _ZSt5flushIc* _ZNSi4peekEv _ZNSi3getEv "
             "_ZNSi6ignore* _ZNSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEE3strE* "
             "_ZNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE3strE*", change_stream},
    // These return a string, whose address comes before the stream's.
    Observer{"_ZNKSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEE3strEv "
             "_ZNKRSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEE3strEv "
             "_ZNKSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE3strEv "
             "_ZNKRSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE3strEv",
             [](Thread& thread, Call call) { touch_stream(thread, call.pointer<void>(1), Touch::read); }},
    Observer{"_ZNKSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE3strEv "
             "_ZNKRSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE3strEv",
             [](Thread& thread, Call call) { touch_stream_buffer(thread, call.pointer<std::streambuf>(1), Touch::read); }},
    Observer{"_ZNSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE7_M_sync* _ZNSt15basic_streambufIcSt11char_traitsIcEE5sput*",
             [](Thread& thread, Call call) { touch_stream_buffer(thread, call.pointer<std::streambuf>(0), Touch::write); }},
    Observer{"_ZSt18_Rb_tree_increment* _ZSt18_Rb_tree_decrement*", touch_first_argument<TreeNode, Touch::read>},
    Observer{"_ZSt29_Rb_tree_insert_and_rebalance*", insert_in_tree},
    Observer{"_ZSt28_Rb_tree_rebalance_for_erase*", erase_from_tree},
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

    Observer{"_ZNSt8__detail15_List_node_base4swap*", [](Thread& thread, Call call) {
      for (ListNode* const list : {call.pointer<ListNode>(0), call.pointer<ListNode>(1)})
        relink_before(thread, list), relink_before(thread, list->_M_next);
    }},
    Observer{"_ZSt17current_exceptionv _ZSt17rethrow_exception*", [](Thread& thread, Call /*call*/) { thread.shares_exceptions = true; }},
};
// clang-format on

}  // namespace

std::span<const Observer> observers() { return kObservers; }

}  // namespace ringside::explorer
