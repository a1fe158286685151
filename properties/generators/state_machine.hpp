// RapidCheck's state-machine testing over a world: after every step, the engine must agree with the reference models.
#pragma once

#include <algorithm>
#include <memory>

#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include "generators/generators.hpp"
#include "generators/property.hpp"

namespace ringside::generators {

/// The system under test. The engine replays the steps so far as a log, so a failing case is already a fixture.
struct ReplayedEngine {
  Case& example;
  models::Script script;
};

template <typename World>
class Move : public rc::state::Command<World, ReplayedEngine> {
 public:
  explicit Move(const World& world) : step_(*rc::gen::elementOf(world.moves())), advance_(*clock_advances()) {}

  void checkPreconditions(const World& world) const override { RC_PRE(std::ranges::count(world.moves(), step_) != 0); }
  void apply(World& world) const override { world.apply(step_); }

  void run(const World& /*before*/, ReplayedEngine& engine) const override {
    std::vector<models::Step>& steps = engine.script.steps;
    const std::int64_t time = (steps.empty() ? 0 : steps.back().time) + advance_;
    steps.emplace_back(step_).time = time;
    engine.example.require_match_with_models(engine.script);
  }

  void show(std::ostream& output) const override { output << step_ << "  (+" << advance_ << " ns)"; }

 private:
  models::Step step_;
  std::int64_t advance_;
};

template <typename World>
void require_match_after_every_step(const World& world, Case& example) {
  ReplayedEngine engine{example, world.opening()};
  rc::state::check(world, engine, rc::state::gen::execOneOfWithArgs<Move<World>>());
}

}  // namespace ringside::generators
