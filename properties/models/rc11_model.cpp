#include "models/rc11_model.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "models/rc11_axioms.hpp"

namespace ringside::models {
namespace {

using Kind = LitmusOperation::Kind;
using Type = GraphEvent::Type;

struct ThreadState {
  enum class Phase : std::uint8_t { running, asleep, woken };
  friend auto operator<=>(const ThreadState&, const ThreadState&) = default;

  std::int64_t next = 0;
  int events = 0;
  int failed_rounds = 0;
  Phase phase = Phase::running;
  EventSet woken_after = 0;
  int reads_in_attempt = 0;  ///< Of a loop that retries.
  std::int64_t first_value = 0;
};

struct LockState {
  friend auto operator<=>(const LockState&, const LockState&) = default;

  int holders = 0;  ///< -1 for a writer.
  EventSet writers_unlocks = 0;
  EventSet readers_unlocks = 0;
};

struct State {
  friend auto operator<=>(const State&, const State&) = default;

  std::vector<ThreadState> threads;
  LitmusOutcome registers;
  std::array<LockState, LitmusProgram::kObjects> locks{};
  std::vector<EventSet> futex_calls;  ///< By location. The kernel makes them under one lock.
  ExecutionGraph graph;
};

using Phase = ThreadState::Phase;

class Enumerator {
 public:
  explicit Enumerator(const LitmusProgram& program)
      : program_(program),
        locations_(static_cast<int>(program.locations)),
        room_((64 - locations_) / static_cast<int>(program.threads.size())) {}

  AllowedExecutions run() {
    State first{std::vector<ThreadState>(program_.threads.size()),
                LitmusOutcome(program_.registers),
                {},
                std::vector<EventSet>(program_.locations),
                ExecutionGraph(64)};
    for (int location = 0; location < locations_; ++location) first.graph[location] = {Type::write, -1, location};
    visit(std::move(first));
    return allowed_;
  }

 private:
  [[nodiscard]] int thread_count() const { return static_cast<int>(program_.threads.size()); }

  [[nodiscard]] const LitmusOperation* next_of(const State& state, int thread) const {
    const std::int64_t next = state.threads[thread].next;
    return next < std::ssize(program_.threads[thread]) ? &program_.threads[thread][next] : nullptr;
  }

  /// In coherence order.
  static std::vector<int> writes_to(const State& state, std::size_t location) {
    std::vector<int> writes;
    for (int id = 0; id < std::ssize(state.graph); ++id) {
      if (state.graph[id].type == Type::write && std::cmp_equal(state.graph[id].location, location))
        writes.push_back(id);
    }
    std::ranges::sort(writes, {}, [&](int id) { return state.graph[id].rank; });
    return writes;
  }

  static std::int64_t newest_value(const State& state, std::size_t location) {
    return state.graph[writes_to(state, location).back()].value;
  }

  /// Each thread has a fixed range of event ids, so that a graph is the same in whatever order it was built.
  EventSet add(State& state, int thread, GraphEvent event) const {
    if (state.threads[thread].events == room_) throw std::length_error("the program is too long for brute force");
    for (GraphEvent& other : state.graph) {
      const bool is_later = event.type == Type::write && other.type == Type::write &&
                            other.location == event.location && other.rank >= event.rank;
      if (is_later) ++other.rank;
    }
    const int id = locations_ + thread * room_ + state.threads[thread].events++;
    event.thread = thread;
    state.graph[id] = event;
    return EventSet{1} << id;
  }

  void go_on(State state, int thread, std::int64_t distance = 1) {
    state.threads[thread] = {state.threads[thread].next + distance, state.threads[thread].events};
    visit(std::move(state));
  }

  void visit(State unseen) {
    const auto [place, is_new] = seen_.insert(std::move(unseen));
    const State& state = *place;
    const Judgement judgement = is_new ? judge_rc11(state.graph) : Judgement::inconsistent;
    allowed_.can_race |= judgement == Judgement::racy;
    if (judgement == Judgement::inconsistent) return;
    int unfinished = 0;
    int stuck = 0;
    for (int thread = 0; thread < thread_count(); ++thread) {
      const LitmusOperation* const operation = next_of(state, thread);
      if (operation == nullptr) continue;
      ++unfinished;
      const bool is_blocked = blocks(state, thread, *operation);
      stuck += is_blocked || may_spin(state, *operation) ? 1 : 0;
      if (!is_blocked) step(state, thread, *operation);
    }
    allowed_.can_hang |= unfinished != 0 && stuck == unfinished;
    if (unfinished != 0) return;
    LitmusOutcome outcome = state.registers;
    for (std::size_t location = 0; location < program_.locations; ++location)
      outcome.push_back(newest_value(state, location));
    allowed_.outcomes.insert(outcome);
    ++allowed_.count;
  }

  static bool blocks(const State& state, int thread, const LitmusOperation& operation) {
    const Phase phase = state.threads[thread].phase;
    if (operation.kind == Kind::lock) return state.locks.at(operation.value).holders != 0;
    if (operation.kind == Kind::lock_shared) return state.locks.at(operation.value).holders < 0;
    return phase == Phase::asleep ||
           (phase == Phase::woken && operation.kind == Kind::wait && state.locks[0].holders != 0);
  }

  static bool changes_nothing(const LitmusOperation& operation, std::int64_t seen) {
    return operation.most_rounds == LitmusOperation::kWithoutEnd && seen != operation.expected &&
           (operation.kind != Kind::exchange || seen == operation.value);
  }

  static bool may_spin(const State& state, const LitmusOperation& operation) {
    return operation.fills_register() && changes_nothing(operation, newest_value(state, operation.location));
  }

  void step(State state, int thread, const LitmusOperation& operation) {
    switch (operation.kind) {
      case Kind::load:
      case Kind::fetch_add:
      case Kind::exchange:
      case Kind::cas:
        for (const int source : writes_to(state, operation.location)) read(state, thread, operation, source);
        return;
      case Kind::cas_loop:
      case Kind::reload_loop:
      case Kind::snapshot: {
        const bool reads_next = operation.kind == Kind::snapshot && state.threads[thread].reads_in_attempt == 1;
        for (const int source : writes_to(state, (operation.location + (reads_next ? 1 : 0)) % program_.locations))
          attempt(state, thread, operation, source);
        return;
      }
      case Kind::store:
        for (const int follows : writes_to(state, operation.location)) store(state, thread, operation, follows);
        return;
      case Kind::jump:
        return go_on(state, thread, state.registers[operation.target] == operation.expected ? operation.value : 1);
      case Kind::wait: return wait(state, thread);
      case Kind::futex_wait: return wait_on_futex(state, thread, operation);
      case Kind::notify_one:
      case Kind::notify_all:
      case Kind::futex_wake: return wake(state, thread, operation);
      case Kind::lock:
      case Kind::lock_shared:
        lock(state, thread, state.locks.at(operation.value), operation.kind == Kind::lock_shared);
        break;
      case Kind::unlock: unlock(state, thread, state.locks.at(operation.value)); break;
      case Kind::fence: add(state, thread, {.type = Type::fence, .order = operation.order}); break;
      case Kind::plain_read:
      case Kind::plain_write:
        add(state, thread,
            {.type = operation.kind == Kind::plain_read ? Type::plain_read : Type::plain_write,
             .location = static_cast<int>(operation.value)});
    }
    go_on(state, thread);
  }

  void store(State state, int thread, const LitmusOperation& operation, int follows) {
    const GraphEvent before = state.graph[follows];
    add(state, thread,
        {.type = Type::write,
         .location = before.location,
         .order = operation.order,
         .rank = before.rank + 1,
         .value = operation.value});
    go_on(state, thread);
  }

  void read(State state, int thread, const LitmusOperation& operation, int source) {
    const GraphEvent seen = state.graph[source];
    // Skip a failed round of an endless loop that changes nothing. It would add constraints, but no new outcome.
    if (changes_nothing(operation, seen.value)) return;
    const bool fails = operation.kind == Kind::cas && seen.value != operation.expected;
    const bool updates = operation.is_read_modify_write() && !fails;
    const std::memory_order order = fails ? operation.failure_order : operation.order;
    add(state, thread,
        {.type = Type::read, .location = seen.location, .order = order, .is_update = updates, .source = source});
    if (updates) {
      add(state, thread,
          {.type = Type::write,
           .location = seen.location,
           .order = order,
           .is_update = true,
           .rank = seen.rank + 1,
           .value = operation.value + (operation.kind == Kind::fetch_add ? seen.value : 0)});
    }
    int& failed_rounds = state.threads[thread].failed_rounds;
    state.registers[operation.target] = seen.value + std::int64_t{10} * failed_rounds;
    const bool is_endless = operation.most_rounds == LitmusOperation::kWithoutEnd;
    if (seen.value != operation.expected && (is_endless || ++failed_rounds < operation.most_rounds))
      return visit(state);
    go_on(state, thread);
  }

  /// The next read of a loop that retries. No round is left out: each fails only on a newer value, so they are few.
  void attempt(State state, int thread, const LitmusOperation& operation, int source) {
    const GraphEvent seen = state.graph[source];
    ThreadState& own = state.threads[thread];
    const bool is_first = own.reads_in_attempt++ == 0;
    const bool is_last = own.reads_in_attempt == (operation.kind == Kind::snapshot ? 3 : 2);
    const bool succeeds = is_last && seen.value == own.first_value;
    const bool updates = succeeds && operation.kind != Kind::snapshot;
    const std::memory_order order = updates    ? operation.order
                                    : is_first ? operation.load_order
                                               : operation.failure_order;
    add(state, thread,
        {.type = Type::read, .location = seen.location, .order = order, .is_update = updates, .source = source});
    if (updates) {
      add(state, thread,
          {.type = Type::write,
           .location = seen.location,
           .order = order,
           .is_update = true,
           .rank = seen.rank + 1,
           .value = seen.value + operation.value});
    }
    if (succeeds) return go_on(state, thread);
    if (is_first || (is_last && operation.kind == Kind::cas_loop)) {
      own.reads_in_attempt = 1;
      state.registers[operation.target] = own.first_value = seen.value;
      if (seen.value == operation.expected) add(state, thread, {.type = Type::plain_read, .location = 0});
    } else if (is_last) {
      own.reads_in_attempt = 0;
    } else {
      state.registers[operation.target] = 10 * own.first_value + seen.value;
    }
    visit(state);
  }

  void lock(State& state, int thread, LockState& lock, bool is_shared) const {
    add(state, thread, {.type = Type::call, .after = lock.writers_unlocks | (is_shared ? 0 : lock.readers_unlocks)});
    lock.holders = is_shared ? lock.holders + 1 : -1;
  }

  void unlock(State& state, int thread, LockState& lock) const {
    (lock.holders < 0 ? lock.writers_unlocks : lock.readers_unlocks) |= add(state, thread, {.type = Type::call});
    lock.holders = std::max(lock.holders - 1, 0);
  }

  void wait(State& state, int thread) {
    if (state.threads[thread].phase == Phase::woken) {
      lock(state, thread, state.locks[0], false);
      return go_on(state, thread);
    }
    unlock(state, thread, state.locks[0]);
    state.threads[thread].phase = Phase::asleep;
    visit(state);
  }

  void wait_on_futex(State& state, int thread, const LitmusOperation& operation) {
    if (state.threads[thread].phase == Phase::woken) {
      add(state, thread, {.type = Type::call, .after = state.threads[thread].woken_after});
      return go_on(state, thread);
    }
    for (const int source : writes_to(state, operation.location)) {
      State next = state;
      EventSet& calls = next.futex_calls[operation.location];
      calls |= add(next, thread,
                   {.type = Type::read, .location = state.graph[source].location, .source = source, .after = calls});
      if (state.graph[source].value != operation.expected) {
        go_on(next, thread);
      } else {
        next.threads[thread].phase = Phase::asleep;
        visit(next);
      }
    }
  }

  void wake(State& state, int thread, const LitmusOperation& operation) {
    const bool is_futex = operation.kind == Kind::futex_wake;
    const EventSet call = add(state, thread, {.type = Type::call});
    if (is_futex) state.futex_calls[operation.location] |= call;
    const bool wakes_one = is_futex ? operation.value == 1 : operation.kind == Kind::notify_one;
    bool has_chosen = false;
    for (int other = 0; other < thread_count(); ++other) {
      if (state.threads[other].phase != Phase::asleep) continue;
      const LitmusOperation& sleep = *next_of(state, other);
      if (is_futex ? sleep.kind != Kind::futex_wait || sleep.location != operation.location
                   : sleep.kind != Kind::wait || sleep.value != operation.value)
        continue;
      State next = state;
      next.threads[other].phase = Phase::woken;
      if (is_futex) next.threads[other].woken_after = state.futex_calls[operation.location];
      has_chosen |= wakes_one;
      if (wakes_one) {
        go_on(next, thread);
      } else {
        state = next;
      }
    }
    if (!has_chosen) go_on(state, thread);
  }

  const LitmusProgram& program_;
  const int locations_;
  const int room_;  ///< For the events of each thread.
  std::set<State> seen_;
  AllowedExecutions allowed_;
};

}  // namespace

AllowedExecutions enumerate_rc11(const LitmusProgram& program) { return Enumerator(program).run(); }

}  // namespace ringside::models
