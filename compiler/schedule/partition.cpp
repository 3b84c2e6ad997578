#include "anesim/compiler/schedule/partition.hpp"

#include <optional>

namespace anesim::compiler {
namespace {

using isa::Placement;

class Partitioner {
 public:
  Partitioner(const Network& network, Schedule& schedule, Remarks& remarks)
      : network_(network),
        schedule_(schedule),
        remarks_(remarks),
        reads_(network.buffers.size()),
        seen_(network.buffers.size()) {
    for (int step = 0; step < std::ssize(schedule.steps); ++step) {
      for (const int index : schedule.steps[step].layers) {
        const Layer& layer = network.layers[index];
        for (const Port& port : layer.ports) {
          if (port.role == isa::Role::out || port.reads_dram(layer.task)) continue;
          for (const Patch& patch : port.map.patches()) reads_[patch.buffer].push_back(step);
        }
      }
    }
  }

  void run() {
    for (int step = 0; step < std::ssize(schedule_.steps); ++step) {
      if (network_.layers[schedule_.steps[step].layers[0]].on_host()) {
        for (const int buffer : network_.writes(schedule_.steps[step].layers[0]))
          seen_[buffer] = true;
        cut(step, "the host runs next");
      } else {
        add(step);
      }
    }
  }

 private:
  Bytes size_of(const std::vector<int>& buffers) const {
    Bytes size;
    for (const int buffer : buffers) size += network_.sram_size(buffer);
    return size;
  }

  /// The step's new tensors that a later step could read from SRAM.
  std::vector<int> new_tensors(int step) {
    std::vector<int> found;
    for (const int buffer : network_.writes(schedule_.steps[step].layers.back())) {
      const bool eligible =
          network_.buffers[buffer].kind == Buffer::Kind::temporary && !reads_[buffer].empty();
      if (eligible && !seen_[buffer]) found.push_back(buffer);
      seen_[buffer] = true;
    }
    return found;
  }

  /// A resident input that ends at this elementwise step and lies exactly as its output would.
  std::optional<int> overwritable(int step, const std::vector<int>& outputs) const {
    const Layer& layer = network_.layers[schedule_.steps[step].layers[0]];
    if (schedule_.steps[step].is_cascade() || layer.task.form() != isa::Form::elementwise ||
        outputs.size() != 1)
      return std::nullopt;
    const Buffer& out = network_.buffers[outputs[0]];
    if (out.writers.size() > 1 || layer.out().map.patches().size() > 1) return std::nullopt;
    for (const int buffer : live_) {
      const Buffer& in = network_.buffers[buffer];
      if (reads_[buffer].back() != step || in.geometry != out.geometry || in.dtype != out.dtype)
        continue;
      IndexMap same = layer.out().map;
      same.renumber_buffers([&](int) { return buffer; });
      const bool aligned = std::ranges::all_of(layer.ports, [&](const Port& port) {
        return port.map == same ||
               std::ranges::count(port.map.patches(), buffer, &Patch::buffer) == 0;
      });
      if (aligned) return buffer;
    }
    return std::nullopt;
  }

  void add(int step) {
    const isa::Target& target = network_.target;
    const Bytes room = target.sram.size - reserved_workspace(schedule_.steps[step], target);
    std::vector<int> outputs = new_tensors(step);
    std::optional<int> overwritten = overwritable(step, outputs);
    if (!overwritten && size_of(outputs) > room) {
      for (const int buffer : std::exchange(outputs, {})) {
        remarks_.missed(
            "resident", network_.producers_of(buffer),
            {fmt::format("its output takes {} of SRAM and {} is available, so it is streamed",
                         network_.sram_size(buffer), room),
             "raise sram.size, or use a smaller batch or image", network_.dense_size(buffer)});
      }
    }

    const Bytes live = size_of(live_);
    const Bytes peak = live + (overwritten ? Bytes(0) : size_of(outputs));
    std::vector<int> after = outputs;
    std::ranges::copy_if(live_, std::back_inserter(after),
                         [&](int buffer) { return reads_[buffer].back() > step; });
    const std::string reason =
        fmt::format("live SRAM would peak at {} in '{}', over the limit of {}", peak,
                    network_.name_of_layer(schedule_.steps[step].layers[0]), room);
    // The cut goes on whichever side of the step sends fewer bytes through DRAM.
    const bool cut_after = peak > room && live <= room && size_of(after) <= live;
    if (peak > room && !cut_after) {
      cut(step, reason);
      overwritten.reset();
      after = size_of(outputs) <= room ? outputs : std::vector<int>{};
    }

    schedule_.steps[step].partition = partition_;
    is_empty_ = false;
    live_ = after;
    for (const int buffer : outputs) {
      if (std::ranges::count(live_, buffer) == 0) continue;
      schedule_.buffers[buffer] = {overwritten ? Placement::in_place : Placement::resident,
                                   network_.buffers[buffer].needs_dram, step, reads_[buffer].back(),
                                   overwritten.value_or(-1)};
    }
    if (cut_after) cut(step + 1, reason);
  }

  /// Ends the partition before `step`. What is still live reaches its later readers through DRAM.
  void cut(int step, const std::string& reason) {
    for (const int buffer : std::exchange(live_, {})) {
      BufferPlan& plan = schedule_.buffers[buffer];
      const auto later = std::ranges::lower_bound(reads_[buffer], step);
      if (later == reads_[buffer].begin()) {
        plan = {};
      } else {
        plan.in_dram = true;
        plan.last_step = *std::prev(later);
      }
      remarks_.missed("resident", network_.producers_of(buffer),
                      {fmt::format("its output crosses the end of partition {} through DRAM: {}",
                                   partition_, reason),
                       "", network_.dense_size(buffer)});
    }
    if (!std::exchange(is_empty_, true)) ++partition_;
  }

  const Network& network_;
  Schedule& schedule_;
  Remarks& remarks_;
  std::vector<std::vector<int>> reads_;  ///< For each buffer, the steps that could read it in SRAM.
  std::vector<bool> seen_;
  std::vector<int> live_;
  int64_t partition_ = 0;
  bool is_empty_ = true;
};

}  // namespace

Bytes reserved_workspace(const Step& step, const isa::Target& target) {
  const Bytes margin(
      static_cast<int64_t>(target.sram.size.real() * (1 - target.sram.partition_margin)));
  return std::max(step.workspace_size, margin);
}

void partition(const Network& network, Schedule& schedule, Remarks& remarks) {
  Partitioner(network, schedule, remarks).run();
}

}  // namespace anesim::compiler
