// Real-time order, after Relinche (Golovin, Kokologiannakis and Vafeiadis, POPL 2025).
//
// A client may tell one thread that another's call has returned, by any means. So a history must have an order under
// each such extension of happens-before that its execution allows. To build every client would multiply the scenarios.
// Instead each execution is searched for an extension that leaves no order, and only that client is then explored. That
// exploration gives the verdict, so the test here of what the execution allows need not be exact.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "explore/model/graph.hpp"
#include "linearize/order_search.hpp"

namespace ringside::linearize {

/// The first call returns, and that is signalled, before the second is made.
using CallOrders = std::vector<std::pair<CallId, CallId>>;

/// Whether the reads and writes from the thread's event `first` on could be the same if `last` happened before them.
bool could_follow(const explorer::Graph& graph, explorer::EventId last, explorer::ThreadNumber thread, int first);

/// Orders among the calls from `begin` up to `end`, each allowed by `could_precede`, under which the history is
/// refuted. Empty if none is found. `witness` is an order that explains the history, which is left as it was.
CallOrders find_refuting_orders(History& history, Specification& specification, const std::vector<CallId>& witness,
                                CallId begin, CallId end, const std::function<bool(CallId, CallId)>& could_precede);

}  // namespace ringside::linearize
