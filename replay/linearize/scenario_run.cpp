#include "linearize/scenario_run.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "explore/interface/body.hpp"
#include "explore/interface/quiet_search.hpp"

namespace ringside::linearize {

using explorer::Unobserved;

namespace {

constexpr std::string_view kNoOrder = "no order of these calls gives their results on the model";

void exchange_signals(unsigned signals, void (Unobserved::*exchange)(int) const) {
  for (; signals != 0; signals &= signals - 1) {
    const Unobserved unobserved;
    (unobserved.*exchange)(std::countr_zero(signals));
  }
}

}  // namespace

ScenarioRun::ScenarioRun(const Laws& laws, const Scenario& scenario, Predictions& predictions, void* built_structure)
    : laws_(laws),
      scenario_(scenario),
      predictions_(predictions),
      stretches_(scenario.thread_count() + 2, {this}),
      records_(scenario.calls.size()),
      built_structure_(built_structure),
      shown_(scenario.calls.size()) {
  history_.returned.reserve(scenario.calls.size());
  for (std::size_t place = 0; place < scenario.calls.size(); ++place) {
    const Call& call = scenario.calls[place];
    records_[place] = {call.operation, values_of(call), predictions.letter_of(call)};
    if (call.is_concurrent()) records_[place].signals = call.signals, records_[place].awaits = call.awaits;
    records_[place].storage_offset = storage_size_;
    constexpr std::size_t kAlignment = detail::kStorageAlignment;
    storage_size_ += (call.operation->result_size + kAlignment - 1) / kAlignment * kAlignment;
    Stretch& stretch = call.part == kAfter ? stretches_.back() : stretches_[call.part];
    if (stretch.begin == stretch.end) stretch.begin = static_cast<CallId>(place);
    stretch.end = static_cast<CallId>(place + 1);
  }
}

void ScenarioRun::run_body(void* run) {
  ScenarioRun& self = *static_cast<ScenarioRun*>(run);
  {
    const Unobserved unobserved;
    // The body's own thread gets no spurious failures, so that the calls before and after the threads have exact
    // results.
    unobserved.forbid_spurious_failures();
    if (self.built_structure_ != nullptr) explorer::adopt_block(self.built_structure_);
    self.history_.returned.clear();
    self.history_.waiting = self.history_.failed = {};
    self.dead_end_.reset();
    if (explorer::is_traced()) std::ranges::fill(self.shown_, ShownCall{});
  }
  if (self.built_structure_ == nullptr) return self.laws_.with_structure(use_structure, run);
  use_structure(self.built_structure_, run);
}

void ScenarioRun::use_structure(void* structure, void* run) {
  ScenarioRun& self = *static_cast<ScenarioRun*>(run);
  self.structure_ = structure;
  // Not on the heap, where getting a freed block back would order the threads.
  self.storage_ =
      static_cast<std::byte*>(__builtin_alloca_with_align(self.storage_size_, detail::kStorageAlignment * 8));
  run_stretch(&self.stretches_.front());
  std::array<pthread_t, explorer::kMaxThreads> threads{};
  const std::size_t count = self.stretches_.size() - 2;
  for (std::size_t thread = 0; thread < count; ++thread)
    pthread_create(&threads[thread], nullptr, run_stretch, &self.stretches_[thread + 1]);
  for (std::size_t thread = 0; thread < count; ++thread) pthread_join(threads[thread], nullptr);
  run_stretch(&self.stretches_.back());
  if (!self.is_explained()) Unobserved().fail(explorer::Verdict::not_linearizable, kNoOrder);
  self.look_for_suspect_orders();
  for (const detail::Invariant& invariant : self.laws_.invariants) {
    if (invariant.holds(structure)) continue;
    const Unobserved unobserved;
    unobserved.fail(explorer::Verdict::assertion, "the invariant is broken: " + invariant.name, "checks it");
  }
  for (const CallId call : self.history_.returned) {
    if (const detail::AnyValue* const result = self.records_[call].result) result->~AnyValue();
  }
}

void* ScenarioRun::run_stretch(void* stretch) {
  const auto [run, begin, end] = *static_cast<Stretch*>(stretch);
  for (CallId call = begin; call != end; ++call) {
    const Record& record = run->records_[call];
    exchange_signals(record.awaits, &Unobserved::await_signal);
    run->note_call(call);
    run->note_return(call, record.operation->on_structure(run->structure_, record.arguments.data(),
                                                          run->storage_ + record.storage_offset));
    exchange_signals(record.signals, &Unobserved::send_signal);
  }
  return nullptr;
}

void ScenarioRun::note_call(CallId call) {
  const Unobserved unobserved;
  const explorer::ThreadNumber thread = unobserved.thread();
  const explorer::Graph& graph = explorer::current_graph();
  unobserved.begin_next_task();
  records_[call].thread = thread;
  records_[call].first_event = graph.count_of(thread);
  // A return happens before this call if the next event of its thread does.
  const explorer::View& seen = graph.view_after(graph.last_of(thread));
  CallSet& predecessors = history_.predecessors[call] = {};
  for (const CallId earlier : history_.returned) {
    const Record& other = records_[earlier];
    if (other.thread == thread || seen.has(other.thread, other.end_event)) predecessors[earlier] = true;
  }
  history_.waiting[call] = true;
  reached_before_call_ = explorer::reached_accesses();
  if (explorer::is_traced()) shown_[call] = {thread, scenario_.calls[call].text() + " ..."};
}

void ScenarioRun::note_return(CallId call, const detail::AnyValue* result) {
  const Unobserved unobserved;
  Record& record = records_[call];
  record.end_event = explorer::current_graph().count_of(record.thread);
  record.result = result;
  record.last_event = explorer::current_graph().last_of(record.thread);
  if (scenario_.calls[call].part == kBefore && explorer::reached_accesses() != reached_before_call_)
    reached_new_code_[call] = true;
  history_.waiting[call] = false;
  history_.returned.push_back(call);
  const bool has_failed = result != nullptr && record.operation->is_failure && record.operation->is_failure(*result);
  if (has_failed && scenario_.calls[call].is_concurrent()) history_.failed[call] = true;
  if (!has_failed) succeeded_[call] = true;
  if (explorer::is_traced())
    shown_[call].text =
        scenario_.calls[call].text() + (result == nullptr ? "" : " -> " + printable_code(result->text()));
}

void ScenarioRun::add_predictions() {
  State state = 0;
  for (const CallId call : history_.returned) {
    const Record& record = records_[call];
    const std::optional<State> known = predictions_.after(state, record.letter);
    state = known ? *known
                  : predictions_.add(
                        state, record.letter,
                        {.result = std::unique_ptr<const detail::AnyValue>(
                             record.result == nullptr ? nullptr : record.operation->copy_result(*record.result))});
  }
  if (history_.waiting.none()) return;
  const Predictions::Letter letter = records_[history_.returned.size()].letter;
  if (!predictions_.after(state, letter)) predictions_.add(state, letter, {Prediction::Kind::blocks});
}

bool ScenarioRun::is_explained() {
  const Unobserved unobserved;
  if (!laws_.make_model && scenario_.thread_count() == 0) add_predictions();
  dead_end_ = refute(history_, *this, &witness_);
  return !dead_end_;
}

void ScenarioRun::look_for_suspect_orders() {
  constexpr std::size_t kMostSuspects = 8;
  const Unobserved unobserved;
  if (stretches_.size() < 4 || suspect_orders_.size() == kMostSuspects) return;
  const auto could_precede = [&](CallId earlier, CallId later) {
    return could_follow(explorer::current_graph(), records_[earlier].last_event, records_[later].thread,
                        records_[later].first_event);
  };
  CallOrders orders =
      find_refuting_orders(history_, *this, witness_, stretches_[1].begin, stretches_.end()[-2].end, could_precede);
  if (!orders.empty()) suspect_orders_.insert(std::move(orders));
}

bool ScenarioRun::forbids_waiting(explorer::ThreadNumber thread) const {
  // A static's initialiser runs once in the life of a program, and is no part of the structure.
  if (!laws_.is_lock_free || thread == 0 || explorer::awaits_an_initialiser(thread)) return false;
  for (std::size_t call = 0; call < records_.size(); ++call) {
    if (history_.waiting[call] && records_[call].thread == thread) return !records_[call].operation->may_block;
  }
  return false;
}

void ScenarioRun::add_scenario_to(log::ScheduleFile& schedule) const {
  add_to_schedule(scenario_, schedule);
  schedule.is_built_once = built_structure_ != nullptr;
}

std::optional<Specification::State> ScenarioRun::step(State state, CallId call) {
  const Record& record = records_[call];
  const std::optional<State> next = predictions_.after(state, record.letter);
  if (!next || predictions_[*next].kind != Prediction::Kind::returns) return std::nullopt;
  return record.result == nullptr || record.operation->agree(*record.result, *predictions_[*next].result)
             ? next
             : std::nullopt;
}

bool ScenarioRun::blocks(State state, CallId call) {
  const std::optional<State> next = predictions_.after(state, records_[call].letter);
  return next && predictions_[*next].kind == Prediction::Kind::blocks;
}

std::optional<explorer::Failure> ScenarioRun::judge_hang(const explorer::Failure& hang) {
  for (std::size_t call = 0; call < scenario_.calls.size(); ++call) {
    if (history_.waiting[call] && !records_[call].operation->may_block) return hang;
  }
  // A thread can also hang after its last call, in the destructor of a thread_local.
  const auto hangs_at_exit = [&](const Stretch& stretch) {
    return std::ranges::count(history_.returned, stretch.end - 1) != 0 &&
           !explorer::has_finished(records_[stretch.end - 1].thread);
  };
  if (history_.waiting.none() || std::any_of(stretches_.begin() + 1, stretches_.end() - 1, hangs_at_exit)) return hang;
  if (is_explained()) return std::nullopt;
  if (history_.waiting[dead_end_->mismatch]) return hang;
  return explorer::Failure{explorer::Verdict::not_linearizable, std::string(kNoOrder), {}, hang.rests_on};
}

std::string ScenarioRun::describe_calls() const {
  std::string text = describe_columns(scenario_, history_, shown_);
  if (dead_end_) {
    const std::optional<State> next = predictions_.after(dead_end_->state, records_[dead_end_->mismatch].letter);
    return text + describe_dead_end(scenario_, *dead_end_, next ? &predictions_[*next] : nullptr, shown_);
  }
  const explorer::Verdict verdict = explorer::verdict_of_failure();
  if (history_.waiting.any() && (verdict == explorer::Verdict::deadlock || verdict == explorer::Verdict::endless_spin))
    text += fmt::format("If an operation is meant to wait, say so with {}.\n",
                        laws_.make_model ? "blocks_while()" : "may_block()");
  return text;
}

std::string ScenarioRun::heading_of(const explorer::Event& event) const {
  for (std::size_t call = 0; call < shown_.size(); ++call) {
    const Record& record = records_[call];
    const bool has_events = history_.waiting[call] || record.end_event != record.first_event;
    if (!shown_[call].text.empty() && has_events && record.thread == event.thread() &&
        record.first_event == event.index)
      return shown_[call].text;
  }
  return {};
}

}  // namespace ringside::linearize
