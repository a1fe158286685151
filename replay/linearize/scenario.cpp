#include "linearize/scenario.hpp"

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>

#include "linearize/order_search.hpp"
#include "log/text/fields.hpp"
#include "support/wording.hpp"

namespace ringside::linearize {
namespace {

constexpr std::size_t kMostOperations = 64;
constexpr unsigned kAllSignals = 255;
// As many as 4 threads of 3 calls have. A failure is certain only when all have been tried.
constexpr double kMostOrders = 369'600;

bool has_too_many_orders(const std::vector<std::size_t>& calls_of_each_thread) {
  double orders = 1;
  double all_calls = 0;
  for (const std::size_t calls : calls_of_each_thread) {
    for (std::size_t call = 1; call <= calls; ++call) orders = orders * ++all_calls / static_cast<double>(call);
  }
  return orders > kMostOrders;
}

bool has_too_many_orders(const Scenario& scenario) {
  constexpr std::size_t kMostOnOneThread = 20;
  std::vector<std::size_t> lengths;
  for (Part thread = 1; thread <= scenario.thread_count(); ++thread)
    lengths.push_back(scenario.calls_of(thread).size());
  return has_too_many_orders(lengths) ||
         std::ranges::any_of(lengths, [](std::size_t length) { return length > kMostOnOneThread; });
}

Call call_from(const Laws& laws, const log::ScheduledCall& written) {
  const auto mismatch = [&](const std::string& why) {
    return log::InputError(written.line, "the schedule no longer fits the code: " + why);
  };
  const std::string name = support::excerpt(written.operation);
  const auto operation = std::ranges::find(laws.operations, written.operation, &AnyOperation::name);
  if (operation == laws.operations.end()) throw mismatch("no operation is named " + name);
  if (operation->generators.size() != written.arguments.size())
    throw mismatch(name + " now takes " + support::counted(operation->generators.size(), "argument"));
  Call call{.operation = &*operation, .part = written.part == "before" ? kBefore : kAfter};
  if (written.part != "before" && written.part != "after") {
    call.part = log::to_number<Part>(written.part).value_or(kBefore);
    if (call.part == kBefore || call.part > kMostThreads)
      throw log::InputError(written.line,
                            fmt::format("a call is made before, after, or by a thread from 1 to {}", kMostThreads));
  }
  for (const auto& [text, origin] : written.arguments) {
    const std::optional<Argument> argument =
        Argument::from_origin(operation->generators[call.arguments.size()], origin);
    if (!argument || argument->text() != text)
      throw mismatch(fmt::format("the generator of {} does not make {} from {}", name, support::excerpt(text),
                                 support::excerpt(origin)));
    call.arguments.push_back(*argument);
  }
  return call;
}

}  // namespace

std::string printable_code(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; (end = text.find_first_of("\"\\")) != std::string_view::npos; text.remove_prefix(end + 1))
    shown += support::printable(text.substr(0, end)) + text[end];
  return shown + support::printable(text);
}

std::string Call::text() const {
  std::string list;
  for (const Argument& argument : arguments) list += (list.empty() ? "" : ", ") + argument.text();
  return printable_code(fmt::format("{}({})", operation->name, list));
}

void Scenario::tidy() {
  std::ranges::stable_sort(calls, {}, &Call::part);
  Part old_number = kBefore;
  Part new_number = kBefore;
  for (Call& call : calls) {
    if (!call.is_concurrent()) continue;
    if (std::exchange(old_number, call.part) != call.part) ++new_number;
    call.part = new_number;
  }
  for (unsigned signal = 1; signal <= kAllSignals; signal <<= 1) {
    const auto earlier = std::ranges::find_if(calls, [&](const Call& call) { return (call.signals & signal) != 0; });
    const auto later = std::ranges::find_if(calls, [&](const Call& call) { return (call.awaits & signal) != 0; });
    if (earlier != calls.end() && later != calls.end() && earlier->is_concurrent() && later->is_concurrent() &&
        earlier->part != later->part)
      continue;
    if (earlier != calls.end()) earlier->signals &= static_cast<std::uint8_t>(~signal);
    if (later != calls.end()) later->awaits &= static_cast<std::uint8_t>(~signal);
  }
}

void Scenario::add_order(std::size_t earlier, std::size_t later) {
  unsigned used = 0;
  for (const Call& call : calls) used |= call.signals;
  const std::uint8_t signal = static_cast<std::uint8_t>(~used & (used + 1));
  calls[earlier].signals |= signal;
  calls[later].awaits |= signal;
}

Part Scenario::thread_count() const {
  const auto after = std::ranges::lower_bound(calls, kAfter, {}, &Call::part);
  return after == calls.begin() ? 0 : after[-1].part;
}

std::span<const Call> Scenario::calls_of(Part part) const {
  return std::ranges::equal_range(calls, part, {}, &Call::part);
}

bool Scenario::obeys_roles() const {
  std::vector<std::string_view> roles(thread_count() + 1);
  for (const Call& call : calls) {
    if (!call.is_concurrent()) continue;
    const AnyOperation& operation = *call.operation;
    if (operation.is_only_alone) return false;
    if (operation.role.empty()) continue;
    if (!roles[call.part].empty() && roles[call.part] != operation.role) return false;
    roles[call.part] = operation.role;
    if (std::ranges::count(roles, operation.role) > operation.threads_in_role) return false;
  }
  return true;
}

void validate(const Laws& laws) {
  if (laws.operations.empty() || laws.operations.size() > kMostOperations)
    throw std::invalid_argument(fmt::format("a structure needs from 1 to {} operations", kMostOperations));
  for (const AnyOperation& operation : laws.operations) {
    if (std::ranges::count(laws.operations, operation.name, &AnyOperation::name) != 1)
      throw std::invalid_argument("two operations are named " + support::excerpt(operation.name));
    const auto disagrees = [&](const AnyOperation& other) {
      return other.role == operation.role && other.threads_in_role != operation.threads_in_role;
    };
    if (!operation.role.empty() &&
        (operation.threads_in_role == 0 || std::ranges::any_of(laws.operations, disagrees))) {
      throw std::invalid_argument(
          fmt::format("the role {} needs one number of threads, which is not 0", support::excerpt(operation.role)));
    }
  }
  const ScenarioSizes& sizes = laws.sizes;
  if (sizes.threads < 2 || sizes.calls_per_thread == 0)
    throw std::invalid_argument("a scenario needs room for 2 threads of 1 call");
  if (static_cast<double>(sizes.threads) * sizes.calls_per_thread + sizes.calls_before + sizes.calls_after > kMostCalls)
    throw std::invalid_argument(fmt::format("a scenario can have at most {} calls", kMostCalls));
  if (has_too_many_orders(std::vector<std::size_t>(sizes.threads, sizes.calls_per_thread))) {
    throw std::invalid_argument(
        fmt::format("{} threads of {} have too many orders; 2 threads can make 10 calls each, 3 can "
                    "make 4, 4 can make 3, 5 can make 2, and 9 can make 1",
                    sizes.threads, support::counted(sizes.calls_per_thread, "call")));
  }
}

void add_to_schedule(const Scenario& scenario, log::ScheduleFile& schedule) {
  std::vector<log::ScheduledCall>& written = schedule.calls;
  for (const Call& call : scenario.calls) {
    const std::string part =
        call.is_concurrent() ? std::to_string(call.part) : (call.part == kBefore ? "before" : "after");
    written.push_back({part, call.operation->name});
    for (const Argument& argument : call.arguments)
      written.back().arguments.push_back({argument.text(), argument.origin()});
  }
  for (unsigned signal = 1; signal <= kAllSignals; signal <<= 1) {
    log::CallOrder order;
    for (std::uint32_t number = 1; number <= scenario.calls.size(); ++number) {
      if ((scenario.calls[number - 1].signals & signal) != 0) order.earlier = number;
      if ((scenario.calls[number - 1].awaits & signal) != 0) order.later = number;
    }
    if (order.earlier != 0) schedule.call_orders.push_back(order);
  }
}

Scenario with_orders_of(const log::ScheduleFile& schedule, Scenario scenario) {
  for (const log::CallOrder& order : schedule.call_orders) {
    if (std::max(order.earlier - 1, order.later - 1) >= scenario.calls.size())
      throw log::InputError(order.line, "an order takes the numbers of two calls, counted from 1");
    scenario.add_order(order.earlier - 1, order.later - 1);
  }
  scenario.tidy();
  return scenario;
}

Scenario scenario_from(const Laws& laws, const log::ScheduleFile& schedule) {
  const std::vector<log::ScheduledCall>& written = schedule.calls;
  if (written.empty()) throw log::InputError(0, "the schedule has no calls, so it is not of a linearizability check");
  if (written.size() > kMostCalls)
    throw log::InputError(written[kMostCalls].line, fmt::format("a scenario can have at most {} calls", kMostCalls));
  Scenario scenario;
  for (const log::ScheduledCall& call : written) scenario.calls.push_back(call_from(laws, call));
  scenario = with_orders_of(schedule, std::move(scenario));
  if (has_too_many_orders(scenario))
    throw log::InputError(written.back().line, "the threads' calls have too many orders");
  return scenario;
}

Scenario scenario_from(const Laws& laws, const WrittenScenario& written) {
  Scenario scenario;
  std::size_t values = 0;
  const auto add_calls = [&](const std::vector<WrittenScenario::Call>& calls, Part part) {
    for (const auto& [name, arguments] : calls) {
      const auto operation = std::ranges::find(laws.operations, name, &AnyOperation::name);
      if (operation == laws.operations.end() || operation->generators.size() != arguments.size())
        throw std::invalid_argument(support::excerpt(name) + " is an operation of other laws");
      Call& call = scenario.calls.emplace_back(Call{&*operation, {}, part});
      for (const auto& value : arguments) call.arguments.emplace_back(value, ++values);
    }
  };
  if (written.threads.size() > kMostThreads)
    throw std::invalid_argument(fmt::format("a scenario can have at most {} threads", kMostThreads));
  add_calls(written.before, kBefore);
  for (std::size_t thread = 0; thread < written.threads.size(); ++thread)
    add_calls(written.threads[thread], static_cast<Part>(thread + 1));
  add_calls(written.after, kAfter);
  scenario.tidy();
  if (scenario.calls.empty() || scenario.calls.size() > kMostCalls)
    throw std::invalid_argument(fmt::format("a scenario needs from 1 to {} calls", kMostCalls));
  if (has_too_many_orders(scenario)) throw std::invalid_argument("the threads' calls have too many orders");
  if (!scenario.obeys_roles()) throw std::invalid_argument("the scenario breaks a rule of only_by() or only_alone()");
  return scenario;
}

}  // namespace ringside::linearize
