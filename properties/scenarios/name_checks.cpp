// The shipped name table. A thread that gets a name's number must also see its text, or the explorer reports a race.
//
// The table is global, but the explorer resets its atomics, so each execution finds it empty.
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ringside/detail/lock_identity.hpp>
#include <ringside/detail/trace_record.hpp>
#include <ringside/name.hpp>

#include "scenarios/scenarios.hpp"

namespace ringside::scenarios {
namespace {

using detail::NameId;

void intern_twice() {
  std::array<NameId, 2> names{};
  const auto intern = [&](std::size_t thread) {
    names[thread] = detail::intern("draw");
    require(detail::text_of(names[thread]) == "draw", "a name has its text");
  };
  in_parallel([&] { intern(0); }, [&] { intern(1); });
  require(names[0] == names[1], "one text has one number");
}

void first_use_of_a_trace_point() {
  detail::LazyName name("draw");
  const auto use = [&] { require(detail::text_of(name.id()) == "draw", "a name has its text"); };
  in_parallel(use, use);
}

// Overflows the table with a text of its whole size. It must already hold a name, and then refuses every new one.
void fill_name_table() {
  static std::array<char, std::size_t{4} << 20> text{};
  require(detail::intern({text.data(), text.size()}) == NameId::overflow, "the table is full");
}

template <bool kTableFills>
void first_use_of_a_global_lock() {
  // consteval, so that the lock is made at compile time and has no number yet.
  detail::LockIdentity lock = []() consteval { return detail::LockIdentity("jobs", 0); }();
  detail::intern("another");
  std::array<std::uint32_t, 2> numbers{};
  const auto use = [&](std::size_t thread) {
    const detail::TraceRecord record(detail::Sender{}.record({}, lock.point()));
    numbers[thread] = record.lock;
    require(detail::text_of(record.name) == "jobs" || (kTableFills && record.name == NameId::overflow),
            "a lock has its name");
  };
  in_parallel([&] { use(0); },
              [&] {
                if (kTableFills) fill_name_table();
                use(1);
              });
  require(numbers[0] == numbers[1], "one lock has one number");
}

}  // namespace

void add_name_checks(Checks& checks) {
  checks.push_back({"capture-intern", "Two threads intern one text", intern_twice});
  checks.push_back({"capture-lazy-name", "Two threads reach a new trace point", first_use_of_a_trace_point});
  checks.push_back({"capture-lock-name", "Two threads first use a global lock", first_use_of_a_global_lock<false>});
  checks.push_back({"capture-lock-name-full", "The same, as the name table fills", first_use_of_a_global_lock<true>});
}

}  // namespace ringside::scenarios
