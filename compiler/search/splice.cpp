#include "anesim/compiler/search/splice.hpp"

#include <map>
#include <set>

#include "anesim/base/random.hpp"

namespace anesim::compiler {
namespace {

/// The number of layers that have run, and a hash of which they are and of what is in SRAM.
using MeetingPoint = std::pair<std::size_t, std::uint64_t>;

/// The point before each group, and the one after the last.
std::vector<MeetingPoint> meeting_points(const Schedule& schedule) {
  // The hash of a set is the sum of random numbers for its members.
  const auto number_of = [](int member, int kind) {
    return Random(std::uint64_t{3} * member + kind).next();
  };
  std::vector<std::uint64_t> changes(schedule.groups.size());
  for (int buffer = 0; buffer < std::ssize(schedule.buffers); ++buffer) {
    const BufferPlan& plan = schedule.buffers[buffer];
    if (plan.placement == isa::Placement::streamed) continue;
    changes[plan.first_group] += number_of(buffer, plan.in_dram ? 1 : 2);
    changes[plan.last_group] -= number_of(buffer, plan.in_dram ? 1 : 2);
  }
  std::vector<MeetingPoint> points(1);
  for (std::size_t group = 0; group < schedule.groups.size(); ++group) {
    auto [layers, hash] = points.back();
    for (const int layer : schedule.groups[group].layers) hash += number_of(layer, 0);
    points.emplace_back(layers + schedule.groups[group].layers.size(), hash + changes[group]);
  }
  return points;
}

/// The groups of the shortest path, in order.
std::vector<Place> shortest_path(std::span<const PlannedSchedule> schedules, double least_gain) {
  struct Reached {
    double score = 0;
    std::optional<Place> last_group;
  };
  std::map<MeetingPoint, std::vector<Place>> places;
  std::vector<std::vector<Reached>> reached;
  for (std::size_t index = 0; index < schedules.size(); ++index) {
    int group = 0;
    for (const MeetingPoint& point : meeting_points(schedules[index].plan))
      places[point].push_back({index, group++});
    reached.emplace_back(group);
  }
  Reached best;
  for (const auto& [point, here] : places) {
    const auto at = [&](const Place& place) -> Reached& {
      return reached[place.schedule][place.group];
    };
    best = at(std::ranges::min(here, {}, [&](const Place& place) { return at(place).score; }));
    for (const Place& place : here) {
      if (best.score + least_gain < at(place).score)
        at(place) = {best.score + least_gain, best.last_group};
      const std::vector<double>& scores = schedules[place.schedule].scores;
      if (place.group < std::ssize(scores))
        at({place.schedule, place.group + 1}) = {at(place).score + scores[place.group], place};
    }
  }
  std::vector<Place> path;
  for (auto step = best.last_group; step; step = reached[step->schedule][step->group].last_group)
    path.push_back(*step);
  std::ranges::reverse(path);
  return path;
}

}  // namespace

PlannedSchedule splice(const Network& network, std::span<const PlannedSchedule> schedules,
                       double least_gain) {
  PlannedSchedule spliced{
      {.buffers = std::vector<BufferPlan>(network.buffers.size()),
       .margin = network.target.sram.size,
       .prefetches = std::ranges::any_of(
           schedules, [](const PlannedSchedule& each) { return each.plan.prefetches; }),
       .allocates_longest_first = schedules.back().plan.allocates_longest_first}};
  Schedule& plan = spliced.plan;
  // For each schedule, where the groups that are taken from it go, and the names of their layers.
  std::vector<std::map<int, int>> moved(schedules.size());
  std::vector<std::set<std::string>> taken(schedules.size());
  int64_t partition = 0;
  spliced.sources = shortest_path(schedules, least_gain);
  for (const auto [index, group] : spliced.sources) {
    const Schedule& source = schedules[index].plan;
    if (!plan.groups.empty() &&
        source.groups[group].partition != source.groups[group - 1].partition)
      ++partition;
    moved[index][group] = static_cast<int>(plan.groups.size());
    plan.groups.emplace_back(source.groups[group]).partition = partition;
    plan.margin = std::min(plan.margin, source.margin);
    for (const int layer : source.groups[group].layers)
      taken[index].insert(network.graph.label(network.graph[network.layers[layer].node]));
  }
  for (std::size_t index = 0; index < schedules.size(); ++index) {
    for (std::size_t buffer = 0; buffer < plan.buffers.size(); ++buffer) {
      const BufferPlan& source = schedules[index].plan.buffers[buffer];
      if (source.placement == isa::Placement::streamed) continue;
      // A tensor may start in one schedule's stretch and end in another's.
      BufferPlan& own = plan.buffers[buffer];
      if (const auto first = moved[index].find(source.first_group); first != moved[index].end()) {
        const int last_group = own.last_group;
        own = source;
        std::tie(own.first_group, own.last_group) = std::pair(first->second, last_group);
      }
      if (const auto last = moved[index].find(source.last_group); last != moved[index].end())
        own.last_group = last->second;
    }
    for (const isa::Remark& remark : schedules[index].remarks.all()) {
      if (!remark.nodes.empty() && taken[index].contains(remark.nodes[0]))
        spliced.remarks.add(remark);
    }
  }
  return spliced;
}

void blame_sources(std::span<PlannedSchedule> schedules) {
  constexpr double kBrokenPromise = 1.25;
  const PlannedSchedule& spliced = schedules.back();
  for (std::size_t group = 0; group < spliced.sources.size(); ++group) {
    const Place source = spliced.sources[group];
    double& promised = schedules[source.schedule].scores[source.group];
    if (spliced.scores[group] > kBrokenPromise * promised) promised = spliced.scores[group];
  }
}

}  // namespace anesim::compiler
