#include "anesim/simulator/engine/arbiter.hpp"

#include <algorithm>
#include <cmath>

namespace anesim::simulator {
namespace {

// Shares such as a third do not add up exactly.
constexpr double kRounding = 1e-6;

}  // namespace

template <class Self, class Visit>
int Arbiter::for_each_served(Self& self, Visit visit) {
  int count = 0;
  bool turn_taken = false;
  for (auto& request : self.requests_) {
    if (request.ready > self.now_ || (request.takes_turns && turn_taken)) continue;
    turn_taken = turn_taken || request.takes_turns;
    visit(request);
    ++count;
  }
  return count;
}

void Arbiter::advance(Cycles now) {
  if (now == now_) return;
  const int sharing = for_each_served(*this, [](const Request&) {});
  for_each_served(*this, [&](Request& request) { request.work -= (now - now_).real() / sharing; });
  now_ = now;
}

void Arbiter::add(Cycles now, const Request& request) {
  advance(now);
  requests_.push_back(request);
}

std::optional<Cycles> Arbiter::next_event() const {
  if (requests_.empty()) return std::nullopt;
  double least = HUGE_VAL;
  const int sharing = for_each_served(
      *this, [&](const Request& request) { least = std::min(least, request.work); });
  Cycles next(INT64_MAX);
  if (sharing > 0)
    next = now_ +
           Cycles(static_cast<std::int64_t>(std::ceil(std::max(least - kRounding, 0.0) * sharing)));
  for (const Request& request : requests_) {
    if (request.ready > now_) next = std::min(next, request.ready);
  }
  return next;
}

std::optional<int> Arbiter::take_finished(Cycles now) {
  advance(now);
  const auto finished = std::ranges::find_if(requests_, [&](const Request& request) {
    return request.ready <= now && request.work <= kRounding;
  });
  if (finished == requests_.end()) return std::nullopt;
  const int client = finished->client;
  requests_.erase(finished);
  return client;
}

}  // namespace anesim::simulator
