#include "anesim/compiler/schedule/cascade.hpp"

#include <optional>

#include "anesim/isa/cost.hpp"

namespace anesim::compiler {
namespace {

using isa::kH;
using isa::Placement;
using isa::Role;

// Bands take SRAM from resident tensors, which save more.
constexpr int64_t kShareOfSram = 4;

bool touches(const Port& port, int buffer) {
  return std::ranges::count(port.map.patches(), buffer, &Patch::buffer) > 0;
}

struct Price {
  Bytes sram;
  Bytes kernel;
  Cycles extra;  ///< Over running each layer whole.
};

Price price(const Network& network, const Schedule& streamed, const Step& step) {
  const isa::Target& target = network.target;
  const Bands bands(network, step);
  Price total;
  for (std::size_t member = 0; member < step.layers.size(); ++member) {
    isa::Task task = placed_task(network, streamed, step.layers[member], 0);
    total.extra -= isa::compute_cycles(task, isa::whole(task), target);
    for (int64_t turn = 0; turn < bands.turns(); ++turn) {
      isa::Tile tile = isa::whole(task);
      tile.out.extent[kH] = bands.rows(turn, member).count();
      total.extra += isa::compute_cycles(task, tile, target) + Cycles(target.engine.task_overhead);
    }
    for (std::size_t earlier = 0; earlier <= member && earlier + 1 < step.layers.size();
         ++earlier) {
      const int link = link_buffer(network, step.layers[earlier]);
      for (std::size_t i = 0; i < task.operands.size(); ++i) {
        if (touches(network.layers[step.layers[member]].ports[i], link)) task.operands[i].slots = 0;
      }
      if (earlier == member) total.sram += link_size(network, link, bands.link(member));
    }
    const Footprint footprint = apply_band(task, {0, bands.most_rows(member)}, target);
    total.sram += footprint.sram;
    total.kernel += footprint.kernel;
  }
  return total;
}

/// Why the output of `producer` cannot be a link to `consumer`, if it cannot.
std::optional<std::string> obstacle(const Network& network, int producer, int consumer) {
  const int link = link_buffer(network, producer);
  const Buffer& buffer = network.buffers[link];
  if (buffer.needs_dram) return "it must reach DRAM anyway";
  if (buffer.readers != std::vector{consumer} || buffer.writers.size() > 1)
    return "it does not have one consumer, scheduled next";
  if (network.dense_size(link) > network.target.sram.size)
    return "it is larger than the working set";
  const auto& envelope = network.target.envelope;
  for (const int layer : {producer, consumer}) {
    const isa::Task& task = network.layers[layer].task;
    if (task.region.extent[isa::kW] > envelope.max_width ||
        std::max(task.region.extent[isa::kC], task.depth) > envelope.max_channels) {
      return "a band of it is outside the envelope";
    }
    for (const Port& port : network.layers[layer].ports) {
      if (touches(port, link) && !walks_rows(port.map, buffer.geometry))
        return "its two layers do not walk it row by row";
    }
  }
  return std::nullopt;
}

/// Gives the step the tallest band that fits, or says why there is none.
std::optional<std::string> choose_band(const Network& network, const Schedule& streamed,
                                       Step& step) {
  const isa::Target& target = network.target;
  const int64_t height = network.layers[step.layers.back()].task.region.extent[kH];
  double saved = 0;
  for (const int layer : std::span(step.layers).first(step.layers.size() - 1)) {
    saved +=
        2 * network.dense_size(link_buffer(network, layer)).real() / target.dram_bytes_per_cycle();
  }
  for (step.band = ceil_div(height, 2); step.band >= 1; step.band = step.band * 3 / 4) {
    const Price cost = price(network, streamed, step);
    if (cost.kernel > target.engine.kernel_memory)
      return "the weights of its layers do not fit kernel memory together";
    if (cost.extra.real() >= saved)
      return "bands small enough to fit would cost more time than the traffic";
    const Bands bands(network, step);
    bool legal = true;
    for (std::size_t member = 0; member < step.layers.size(); ++member)
      legal = legal && bands.most_rows(member) <= target.envelope.max_height;
    step.workspace_size = cost.sram;
    if (legal && cost.sram * kShareOfSram <= target.sram.size) return std::nullopt;
  }
  return "even a band of one row takes too much SRAM";
}

}  // namespace

template <class Visit>
void Bands::for_each_consumer(std::size_t member, Visit visit) const {
  const int link = link_buffer(network_, step_.layers[member]);
  for (std::size_t consumer = member + 1; consumer < step_.layers.size(); ++consumer) {
    for (const Port& port : layer(consumer).ports) {
      if (touches(port, link)) visit(consumer, port);
    }
  }
}

Bands::Bands(const Network& network, const Step& step) : network_(network), step_(step) {
  const auto height = [&](std::size_t member) { return layer(member).task.region.extent[kH]; };
  const std::size_t last = step.layers.size() - 1;
  std::vector<RowRange> rows(step.layers.size());
  while (rows[last].last < height(last)) {
    rows[last] = {rows[last].last, std::min(rows[last].last + step.band, height(last))};
    for (std::size_t member = last; member-- > 0;) {
      RowRange& own = rows[member];
      own.first = own.last;
      // Rows that nothing reads are computed too, so that every layer is whole.
      if (rows[last].last == height(last)) own.last = height(member);
      for_each_consumer(member, [&](std::size_t consumer, const Port& port) {
        if (rows[consumer].count() > 0)
          own.last = std::max(own.last, needed(consumer, port, rows[consumer]).last);
      });
    }
    rows_.push_back(rows);
  }
}

RowRange Bands::needed(std::size_t member, const Port& port, RowRange rows) const {
  const isa::Task& task = layer(member).task;
  if (port.role != Role::in0 || !task.has_window()) return rows;
  const int64_t first = rows.first * task.window.stride[0] - task.window.pad[0];
  const auto inside = [&](int64_t row) {
    return std::clamp<int64_t>(row, 0, port.map.shape()[kH]);
  };
  return {inside(first), inside(first + task.window.span(0, rows.count()))};
}

int64_t Bands::most_rows(std::size_t member) const {
  int64_t most = 0;
  for (const auto& turn : rows_) most = std::max(most, turn[member].count());
  return most;
}

BufferPlan Bands::link(std::size_t member) const {
  bool same_unit = true;
  bool matching = true;
  for_each_consumer(member, [&](std::size_t consumer, const Port& /*port*/) {
    same_unit = same_unit && layer(consumer).task.unit() == layer(member).task.unit();
    matching = matching && std::ranges::all_of(rows_, [&](const auto& turn) {
                 return turn[consumer].last == turn[member].last &&
                        layer(consumer).task.window.kernel[0] == 1;
               });
  });
  BufferPlan plan{same_unit && matching ? Placement::chained : Placement::ring, false};
  for (int64_t turn = 0; turn < turns(); ++turn) {
    int64_t oldest = rows(turn, member).first;
    for_each_consumer(member, [&](std::size_t consumer, const Port& port) {
      oldest = std::min(oldest, needed(consumer, port,
                                       {rows(turn, consumer).first, rows(turn, consumer).first + 1})
                                    .first);
    });
    // On another unit, the producer fills the next band while the consumer reads this one.
    const int64_t newest = rows(same_unit ? turn : std::min(turn + 1, turns() - 1), member).last;
    plan.ring_rows = std::max(plan.ring_rows, newest - oldest);
  }
  return plan;
}

Footprint apply_band(isa::Task& task, RowRange rows, const isa::Target& target) {
  task.region.origin[kH] = rows.first;
  task.region.extent[kH] = rows.count();
  const Footprint footprint = apply_tiling(task, {task.region.extent, task.depth}, target, true);
  for (isa::Operand& operand : task.operands) {
    if (operand.staged() && operand.staging.space == isa::Space::kernel) operand.slots = 1;
  }
  return footprint;
}

int link_buffer(const Network& network, int layer) {
  return network.layers[layer].out().map.patches().front().buffer;
}

Bytes link_size(const Network& network, int buffer, const BufferPlan& plan) {
  return network.layout(buffer, isa::Space::sram, plan.ring_rows).size();
}

void form_cascades(const Network& network, const std::vector<BufferPlan>& trial, Schedule& schedule,
                   Remarks& remarks) {
  std::vector<Step> steps;
  for (const Step& next : schedule.steps) {
    const int consumer = next.layers[0];
    const int producer = steps.empty() ? consumer : steps.back().layers.back();
    const bool on_engine = !steps.empty() && !network.layers[producer].on_host() &&
                           !network.layers[consumer].on_host();
    const int link = on_engine ? link_buffer(network, producer) : 0;
    if (!on_engine || trial[link].placement != Placement::streamed ||
        network.buffers[link].readers.empty()) {
      steps.push_back(next);
      continue;
    }
    Step joined = steps.back();
    joined.layers.push_back(consumer);
    auto reason = obstacle(network, producer, consumer);
    if (!reason) reason = choose_band(network, schedule, joined);
    if (reason) {
      remarks.missed(
          "ring", network.producers_of(link),
          {fmt::format("its output is neither chained nor in a ring buffer: {}", *reason), "",
           network.dense_size(link)});
      steps.push_back(next);
    } else {
      steps.back() = joined;
    }
  }

  schedule.steps = steps;
  for (int index = 0; index < std::ssize(steps); ++index) {
    if (!steps[index].is_cascade()) continue;
    const Bands bands(network, steps[index]);
    for (std::size_t member = 0; member + 1 < steps[index].layers.size(); ++member) {
      BufferPlan& plan = schedule.buffers[link_buffer(network, steps[index].layers[member])];
      plan = bands.link(member);
      plan.first_step = plan.last_step = index;
    }
  }
}

void place_links(const Network& network, Schedule& schedule, Step& step) {
  for (const int layer : std::span(step.layers).first(step.layers.size() - 1)) {
    const int link = link_buffer(network, layer);
    const Bytes size = link_size(network, link, schedule.buffers[link]);
    schedule.buffers[link].sram = std::exchange(step.workspace, step.workspace + size);
    step.workspace_size -= size;
  }
}

}  // namespace anesim::compiler
