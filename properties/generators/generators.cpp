#include "generators/generators.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

namespace ringside::generators {
namespace {

namespace gen = rc::gen;
using models::Script;
using models::Step;
using models::TickCase;
using models::Verb;

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

/// A number from `least` to `most` inclusive, whatever RapidCheck's size parameter is.
template <typename Number>
rc::Gen<Number> between(Number least, Number most) {
  return gen::resize(rc::kNominalSize, gen::inRange<Number>(least, most + 1));
}

// A walk is generated as a list of indices into the legal moves, so shrinking that list still gives a legal walk.
template <typename World>
rc::Gen<Script> walks(rc::Gen<World> worlds) {
  using Choices = std::vector<std::pair<int, std::int64_t>>;
  return gen::apply(
      [](World world, const Choices& choices) {
        Script script = world.opening();
        std::int64_t now = 0;
        for (const auto& [choice, advance] : choices) {
          const std::vector<Step> moves = world.moves();
          Step& step = script.steps.emplace_back(moves[choice % moves.size()]);
          step.time = now += advance;
          world.apply(step);
        }
        return script;
      },
      std::move(worlds), gen::container<Choices>(gen::pair(between(0, 999), clock_advances())));
}

enum class Harm : std::uint8_t { lose, repeat, reorder, stamp_early, misattribute, lose_and_mark };

void harm(std::vector<Step>& steps, Harm kind, std::size_t place, int amount) {
  const auto victim = steps.begin() + static_cast<std::ptrdiff_t>(place);
  switch (kind) {
    case Harm::lose: steps.erase(victim); break;
    case Harm::repeat:
      steps.insert(steps.begin() + std::min(static_cast<std::ptrdiff_t>(place) + amount, std::ssize(steps)),
                   Step(*victim));
      break;
    case Harm::reorder: std::swap(*victim, steps[(place + amount) % steps.size()]); break;
    case Harm::stamp_early: victim->time -= std::int64_t{amount} * 7; break;
    case Harm::misattribute:
      if (victim->verb != Verb::lost) victim->thread = amount;
      break;
    case Harm::lose_and_mark:
      if (victim->verb == Verb::switch_to) *victim = {.time = victim->time, .verb = Verb::lost, .cpu = victim->cpu};
      break;
  }
}

std::int64_t wrapping_sum(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
}

rc::Gen<std::int64_t> edge_numbers() {
  const rc::Gen<std::int64_t> landmarks = gen::oneOf(
      gen::map(between(0, 63), [](int bit) { return static_cast<std::int64_t>(std::uint64_t{1} << bit); }),
      gen::element<std::int64_t>(0, 1'000'000, 10'000'000, 24'000'000, 1'000'000'000, 2'445'400'000, kLargest),
      gen::apply([](std::int64_t bits, int shift) { return bits >> shift; },
                 gen::resize(rc::kNominalSize, gen::arbitrary<std::int64_t>()), between(0, 62)));
  return gen::apply(wrapping_sum, landmarks, gen::weightedElement<std::int64_t>({{3, 0}, {1, -1}, {1, 1}}));
}

// The interval that converts to exactly `result`, give or take a tick: where rounding and saturation go wrong.
TickCase aimed_at(std::int64_t result, std::int64_t frequency, std::int64_t unit, std::int64_t nudge) {
  __extension__ using Exact = __int128;
  const Exact ticks = (Exact{result} * frequency + unit - 1) / unit + nudge;
  const Exact start = ticks > kLargest ? -Exact{kLargest} - 1 : 0;
  return {static_cast<std::int64_t>(start),
          static_cast<std::int64_t>(std::clamp<Exact>(start + ticks, start, kLargest)), frequency};
}

}  // namespace

rc::Gen<LockWorld> lock_worlds() {
  return gen::apply(
      [](int threads, int locks, bool with_readers, int late_locks) {
        std::set<int> late;
        for (int lock = 0; lock < std::min(late_locks, locks); ++lock) late.insert(lock);
        return LockWorld(threads, locks, with_readers, late);
      },
      between(1, 5), gen::element(1, 1, 2, 5), gen::arbitrary<bool>(), gen::element(0, 0, 1, 5));
}

rc::Gen<RingWorld> ring_worlds() {
  constexpr std::uint64_t kEndOfPositions = kLargest;
  return gen::construct<RingWorld>(
      between(1, 4),
      gen::apply([](std::uint64_t capacity, std::uint64_t start) { return models::RingShape{capacity, start}; },
                 gen::element<std::uint64_t>(1, 1, 2, 2, 2, 4, 4, 8, 0, 6, std::uint64_t{1} << 62),
                 gen::element<std::uint64_t>(0, 0, 0, 5, kEndOfPositions - 9, kEndOfPositions - 2)));
}

rc::Gen<SchedWorld> sched_worlds() { return gen::construct<SchedWorld>(between(1, 4), between(1, 3)); }

rc::Gen<std::int64_t> clock_advances() {
  return gen::weightedOneOf<std::int64_t>({{3, gen::just<std::int64_t>(0)},
                                           {9, between<std::int64_t>(1, 20)},
                                           {1, between<std::int64_t>(1, 1'000'000'000'000)}});
}

rc::Gen<std::vector<std::int64_t>> faulty_clock_readings() {
  return gen::map(gen::container<std::vector<std::int64_t>>(
                      gen::weightedOneOf<std::int64_t>({{6, clock_advances()}, {1, between<std::int64_t>(-1000, -1)}})),
                  [](std::vector<std::int64_t> advances) {
                    std::partial_sum(advances.begin(), advances.end(), advances.begin());
                    return advances;
                  });
}

rc::Gen<Script> lock_histories() { return walks(lock_worlds()); }
rc::Gen<Script> nested_lock_histories() {
  using Take = std::tuple<int, int, int>;
  using Visit = std::pair<int, std::array<Take, 3>>;
  const rc::Gen<Take> takes = gen::tuple(between(0, 7), between(0, 3), between(0, 5));
  return gen::apply(
      [](const std::vector<Visit>& visits, std::size_t unfinished) {
        Script script;
        const auto add = [&](int thread, Verb verb, bool shared, int lock) {
          script.steps.push_back(
              {std::ssize(script.steps), thread, shared ? models::shared_form_of(verb) : verb, lock});
        };
        for (std::size_t place = 0; place < visits.size(); ++place) {
          const auto& [thread, nest] = visits[place];
          const bool hangs = place + unfinished >= visits.size();
          for (const Take& take : nest) {
            const auto& [lock, mode, manner] = take;
            if (lock < 6 && manner != 0) add(thread, Verb::wait, mode == 0, lock);
            if (lock < 6 && (!hangs || &take != &nest.back())) add(thread, Verb::obtain, mode == 0, lock);
          }
          for (const auto& [lock, mode, manner] : nest) {
            if (lock < 6 && !hangs) add(thread, Verb::release, mode == 0, lock);
          }
        }
        return script;
      },
      gen::container<std::vector<Visit>>(gen::pair(between(1, 4), gen::container<std::array<Take, 3>>(takes))),
      between<std::size_t>(0, 3));
}

rc::Gen<Script> ring_histories() { return walks(ring_worlds()); }
rc::Gen<Script> switch_streams() { return walks(sched_worlds()); }

rc::Gen<Script> damaged(rc::Gen<Script> scripts) {
  using Harms = std::vector<std::tuple<int, int, int>>;
  return gen::apply(
      [](Script script, const Harms& harms) {
        for (const auto& [kind, place, amount] : harms) {
          if (!script.steps.empty()) harm(script.steps, static_cast<Harm>(kind), place % script.steps.size(), amount);
        }
        return script;
      },
      std::move(scripts),
      gen::scale(0.25, gen::container<Harms>(gen::tuple(between(0, static_cast<int>(Harm::lose_and_mark)),
                                                        between(0, 999), between(1, 4)))));
}

rc::Gen<TickCase> tick_cases() {
  const rc::Gen<std::int64_t> results =
      gen::oneOf(edge_numbers(), gen::element<std::int64_t>(0xFFFF'FFFF, 0x1'0000'0000, kLargest));
  return gen::oneOf(gen::apply([](std::int64_t start, std::int64_t end,
                                  std::int64_t frequency) { return TickCase{start, end, frequency}; },
                               edge_numbers(), edge_numbers(), edge_numbers()),
                    gen::apply(aimed_at, results, edge_numbers(), gen::element<std::int64_t>(1'000'000, 1'000'000'000),
                               between<std::int64_t>(-1, 1)));
}

rc::Gen<double> pause_costs() {
  return gen::weightedOneOf<double>({{8, gen::map(between(1, 2500), [](int tenths) { return tenths / 10.0; })},
                                     {1, gen::element(-1.0, 0.0, 0.05, 14.8, 74.0, 182.5, 1e9)}});
}

rc::Gen<Script> any_scripts() {
  const rc::Gen<Script> sound = gen::oneOf(lock_histories(), ring_histories(), switch_streams());
  return gen::apply(
      [](Script script, std::vector<TickCase> ticks, std::vector<double> pauses) {
        script.ticks = std::move(ticks);
        script.pauses = std::move(pauses);
        return script;
      },
      gen::oneOf(sound, damaged(sound)), gen::resize(2, gen::container<std::vector<TickCase>>(tick_cases())),
      gen::resize(2, gen::container<std::vector<double>>(pause_costs())));
}

rc::Gen<std::string> awkward_names() {
  const rc::Gen<std::string> pieces =
      gen::element<std::string>("a", "B", "7", " ", "\t", "\"", "\\", "#", "=", "at=", "\n", "\r", "\x1B[2J", "\\u{a}",
                                "größe", "线程", "<b>", ",", "'", "!");
  return gen::map(
      gen::resize(6, gen::container<std::vector<std::string>>(pieces)),
      [](const std::vector<std::string>& parts) { return std::accumulate(parts.begin(), parts.end(), std::string()); });
}

}  // namespace ringside::generators
