#include "models/random_litmus.hpp"

#include <array>
#include <initializer_list>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ringside::models {
namespace {

using Operations = std::vector<LitmusOperation>;
using Kind = LitmusOperation::Kind;
using enum std::memory_order;

Operations joined(std::initializer_list<Operations> parts) {
  Operations whole;
  for (const Operations& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

/// Builds `if (load != 1) sleep`. With `loops`, it goes back to the load after the sleep.
Operations sleep_unless_set(const LitmusOperation& test, const LitmusOperation& sleep, bool loops) {
  Operations code{test, {.kind = Kind::jump, .target = test.target, .value = loops ? 3 : 2, .expected = 1}, sleep};
  if (loops) code.push_back({.kind = Kind::jump, .target = test.target, .value = -3, .expected = 0});
  return code;
}

}  // namespace

std::memory_order RandomLitmus::order(const std::vector<std::memory_order>& weaker) {
  return below(8) < seq_cst_in_eight_ ? seq_cst : weaker[below(static_cast<int>(weaker.size()))];
}

LitmusOperation RandomLitmus::access(Kind kind) {
  const std::vector for_reads{relaxed, acquire};
  const std::vector for_writes =
      kind == Kind::store ? std::vector{relaxed, release} : std::vector{relaxed, acquire, release, acq_rel};
  return {kind,
          static_cast<std::size_t>(below(static_cast<int>(program_.locations))),
          kind == Kind::store ? 0 : program_.registers++,
          1 + below(2),
          below(3),
          order(kind == Kind::load ? for_reads : for_writes),
          order(for_reads)};
}

LitmusOperation RandomLitmus::any_access() {
  constexpr std::array kKinds{Kind::load,  Kind::load,  Kind::load,      Kind::load,     Kind::store, Kind::store,
                              Kind::store, Kind::store, Kind::fetch_add, Kind::exchange, Kind::cas};
  return access(kKinds.at(below(kKinds.size())));
}

LitmusOperation RandomLitmus::any_fence() {
  return {.kind = Kind::fence, .order = below(4) != 0 ? seq_cst : std::array{acquire, release, acq_rel}.at(below(3))};
}

LitmusProgram RandomLitmus::straight_line() {
  program_ = {.threads = std::vector<Code>(2 + below(3)), .locations = 2U + below(4) / 3};
  // Most of the subtlety is in programs that are nearly all seq_cst, or that order themselves with fences.
  seq_cst_in_eight_ = below(9);
  const int fence_in_eight = below(3) * 3;
  for (std::size_t operation = 6 + below(3); operation-- != 0;) {
    Code& thread = program_.threads[operation % program_.threads.size()];
    if (!thread.empty() && below(8) < fence_in_eight) thread.push_back(any_fence());
    thread.push_back(any_access());
  }
  return program_;
}

RandomLitmus::Code RandomLitmus::small_piece() {
  const LitmusOperation operation = has_plain_accesses_ && below(2) == 0
                                        ? LitmusOperation{.kind = below(2) == 0 ? Kind::plain_read : Kind::plain_write}
                                        : any_access();
  const int shape = below(6);
  if (shape == 0) return {any_fence(), operation};
  if (shape != 1) return {operation};
  const LitmusOperation test = access(Kind::load);
  return {test, {.kind = Kind::jump, .target = test.target, .value = 2, .expected = below(2)}, operation};
}

RandomLitmus::Code RandomLitmus::loop() {
  LitmusOperation operation = access(std::array{Kind::load, Kind::load, Kind::cas, Kind::exchange}.at(below(4)));
  operation.value = 1;
  operation.expected = operation.kind == Kind::load ? below(2) : 0;
  operation.most_rounds =
      operation.kind != Kind::exchange && below(3) == 0 ? 3 + below(2) : LitmusOperation::kWithoutEnd;
  if (operation.kind == Kind::load) return {operation};
  LitmusOperation let_go = access(Kind::store);
  let_go.location = operation.location;
  let_go.value = 0;
  return joined({{operation}, below(2) == 0 ? small_piece() : Code{}, {let_go}});
}

RandomLitmus::Code RandomLitmus::critical_section() {
  const int number = std::array{0, 0, 1, 2, 2, 2}.at(below(6));
  Code inside = small_piece();
  if (number != 2 && below(3) == 0)
    inside =
        joined({{{.kind = Kind::lock, .value = 1 - number}}, inside, {{.kind = Kind::unlock, .value = 1 - number}}});
  return joined({{{.kind = number == 2 && below(3) != 0 ? Kind::lock_shared : Kind::lock, .value = number}},
                 inside,
                 {{.kind = Kind::unlock, .value = number}}});
}

RandomLitmus::Code RandomLitmus::wait_or_notify(bool waits) {
  LitmusOperation flag = access(waits ? Kind::load : Kind::store);
  flag.location = 0;
  flag.value = 1;
  if (waits)
    return joined({{{.kind = Kind::lock}},
                   sleep_unless_set(flag, {.kind = Kind::wait}, below(2) == 0),
                   {{.kind = Kind::unlock}}});
  const LitmusOperation notify{.kind = below(2) == 0 ? Kind::notify_one : Kind::notify_all};
  if (below(6) == 0) return {flag, notify};
  return below(2) == 0 ? Code{{.kind = Kind::lock}, flag, notify, {.kind = Kind::unlock}}
                       : Code{{.kind = Kind::lock}, flag, {.kind = Kind::unlock}, notify};
}

RandomLitmus::Code RandomLitmus::wait_or_wake(bool waits) {
  LitmusOperation flag = access(waits ? Kind::load : Kind::store);
  flag.location = 0;
  flag.value = 1;
  if (waits) return sleep_unless_set(flag, {.kind = Kind::futex_wait}, below(2) == 0);
  const LitmusOperation wake{.kind = Kind::futex_wake, .value = 1 + below(2)};
  return below(8) == 0 ? Code{wake, flag} : Code{flag, wake};
}

RandomLitmus::Code RandomLitmus::retry_loop() {
  LitmusOperation operation = access(std::array{Kind::cas_loop, Kind::reload_loop, Kind::snapshot}.at(below(3)));
  operation.location = below(4) / 3;
  operation.load_order = order({relaxed, acquire});
  if (!has_plain_accesses_) operation.expected = -1;
  return {operation};
}

RandomLitmus::Code RandomLitmus::thread_with(Theme theme, bool is_waker, int extras) {
  const bool waits = !is_waker && below(5) != 0;
  Code main_part;
  switch (theme) {
    case Theme::loops: main_part = is_waker && below(2) == 0 ? small_piece() : loop(); break;
    case Theme::retries: main_part = retry_loop(); break;
    case Theme::locks: main_part = critical_section(); break;
    case Theme::conditions: main_part = wait_or_notify(waits); break;
    case Theme::futexes: main_part = wait_or_wake(waits); break;
  }
  return joined({(extras & 1) != 0 ? small_piece() : Code{}, main_part, (extras & 2) != 0 ? small_piece() : Code{}});
}

LitmusProgram RandomLitmus::with(Theme theme) {
  program_ = {.locations = 2};
  seq_cst_in_eight_ = below(3) * 3;
  has_plain_accesses_ = below(3) <= (theme == Theme::retries ? 1 : 0);
  const int threads = 2 + below(2);
  const int waker = below(threads);
  for (int thread = 0; thread < threads; ++thread)
    program_.threads.push_back(thread_with(theme, thread == waker, threads == 2 ? 1 + below(3) : below(3)));
  return program_;
}

LitmusProgram RandomLitmus::with_twins(Theme theme) {
  program_ = {.locations = 2, .twins = below(4) == 0 ? 3U : 2U};
  has_plain_accesses_ = false;
  Code code = thread_with(theme, false, below(3));
  const std::size_t registers = program_.registers;
  while (program_.threads.size() < program_.twins) {
    program_.threads.push_back(code);
    for (LitmusOperation& operation : code) operation.target += registers;
  }
  program_.registers *= program_.twins;
  if (program_.twins == 2) program_.threads.push_back(thread_with(theme, true, below(3)));
  return program_;
}

std::string json_of(const LitmusProgram& program) {
  std::vector<std::string> threads;
  for (const Operations& thread : program.threads) {
    std::vector<std::string> operations;
    operations.reserve(thread.size());
    for (const LitmusOperation& operation : thread) {
      operations.push_back(fmt::format(
          R"({{"op":"{}","loc":"x{}","reg":"r{}","value":{},"expected":{},"order":"{}","failure_order":"{}","rounds":{},)"
          R"("load_order":"{}"}})",
          LitmusOperation::kKindNames.at(static_cast<int>(operation.kind)), operation.location, operation.target,
          operation.value, operation.expected, LitmusOperation::kOrderNames.at(static_cast<int>(operation.order)),
          LitmusOperation::kOrderNames.at(static_cast<int>(operation.failure_order)), operation.most_rounds,
          LitmusOperation::kOrderNames.at(static_cast<int>(operation.load_order))));
    }
    threads.push_back(fmt::format("[{}]", fmt::join(operations, ",")));
  }
  return fmt::format("{{\"name\":\"random\",\"twins\":{},\"threads\":[{}]}}\n", program.twins, fmt::join(threads, ","));
}

}  // namespace ringside::models
