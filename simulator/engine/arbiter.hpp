// Shares one memory's bandwidth between the requests that want it.
#pragma once

#include <optional>
#include <vector>

#include "anesim/base/units.hpp"

namespace anesim::simulator {

/// Requests progress together, each at an equal share. Of those that take turns, only the
/// oldest progresses.
class Arbiter {
 public:
  struct Request {
    int client = 0;
    Cycles ready;     ///< When its latency has passed.
    double work = 0;  ///< Cycles that it would take alone.
    bool takes_turns = false;
  };

  /// `now` is never later than `next_event()`.
  void add(Cycles now, const Request& request);

  /// When a request next becomes ready or finishes.
  std::optional<Cycles> next_event() const;

  /// Removes a request that has finished by `now`, and returns its client.
  std::optional<int> take_finished(Cycles now);

 private:
  void advance(Cycles now);

  template <class Self, class Visit>
  static int for_each_served(Self& self, Visit visit);

  Cycles now_;
  std::vector<Request> requests_;
};

}  // namespace anesim::simulator
