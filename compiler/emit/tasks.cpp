// Writes the descriptors of each step, and derives their waits from address conflicts.
#include "anesim/compiler/emit/emit.hpp"
#include "anesim/compiler/schedule/cascade.hpp"
#include "anesim/isa/access.hpp"
#include "anesim/isa/grid.hpp"

namespace anesim::compiler {
namespace {

using isa::Space;

class TaskEmitter {
 public:
  TaskEmitter(const Network& network, const Schedule& schedule, isa::Program& program)
      : network_(network),
        schedule_(schedule),
        target_(network.target),
        program_(program),
        window_(target_.engine.task_window) {}

  void emit(int index) {
    const Step& step = schedule_.steps[index];
    if (network_.layers[step.layers[0]].on_host()) {
      window_.drain();
      program_.tasks.push_back(
          {.layer = next_layer_, .op = isa::Opcode::host, .call = next_call_++});
    } else {
      step.is_cascade() ? emit_cascade(index) : emit_layer(index);
    }
    next_layer_ += std::ssize(step.layers);
  }

 private:
  void push(isa::Task task, int64_t member) {
    task.layer = next_layer_ + member;
    std::vector<isa::Access> accesses = isa::accesses_of(task);
    window_.add_waits(accesses, task.waits);
    window_.push(std::ssize(program_.tasks), std::move(accesses), task.waits);
    program_.tasks.push_back(std::move(task));
  }

  void record_staging(int layer, Address address, Bytes size, int64_t first_task) {
    if (size == Bytes(0)) return;
    program_.allocations.push_back({network_.name_of_layer(layer), isa::Placement::staging,
                                    Space::sram, address, size, first_task,
                                    std::ssize(program_.tasks) - 1});
  }

  void emit_layer(int index) {
    const Step& step = schedule_.steps[index];
    isa::Task task = placed_task(network_, schedule_, step.layers[0], index);
    const Footprint footprint = apply_tiling(task, step.tiling, target_);

    // Neighbours stage at opposite ends of their workspaces, so that one can load under the other.
    const int64_t alignment = allocation_alignment(Space::sram, target_).count;
    const Bytes slack((step.workspace_size - footprint.sram).count / alignment * alignment);
    if (footprint.sram > Bytes(0)) stage_high_ = !stage_high_;
    const Address staging = step.workspace + (stage_high_ ? slack : Bytes(0));
    place_staging(task, footprint, staging, Address(0), kernel_slot_size(step.tiling, target_));

    // The halves of kernel memory alternate across tasks too, which is what prefetches weights.
    if (task.op == isa::Opcode::conv) {
      const isa::Grid grid(task);
      const int64_t first_slot = next_kernel_slot_ % step.tiling.slots;
      for (isa::Operand& operand : task.operands) {
        if (operand.staged() && operand.staging.space == Space::kernel)
          operand.first_slot = first_slot;
      }
      next_kernel_slot_ = first_slot + grid.steps() / grid.period(isa::Role::kernel);
    }
    push(std::move(task), 0);
    record_staging(step.layers[0], staging, footprint.sram, std::ssize(program_.tasks) - 1);
  }

  void emit_cascade(int index) {
    const Step& step = schedule_.steps[index];
    const Bands bands(network_, step);
    const int64_t first_task = std::ssize(program_.tasks);

    std::vector<isa::Task> next_tasks;
    Address sram = step.workspace;
    Address kernel;
    for (std::size_t member = 0; member < step.layers.size(); ++member) {
      isa::Task& task =
          next_tasks.emplace_back(placed_task(network_, schedule_, step.layers[member], index));
      const Footprint footprint = apply_band(task, {0, bands.most_rows(member)}, target_);
      place_staging(task, footprint, sram, kernel, Bytes(0));
      sram = sram + footprint.sram;
      kernel = kernel + footprint.kernel;
    }

    for (int64_t turn = 0; turn < bands.turns(); ++turn) {
      for (std::size_t member = 0; member < step.layers.size(); ++member) {
        if (bands.rows(turn, member).count() == 0) continue;
        isa::Task& task = next_tasks[member];
        apply_band(task, bands.rows(turn, member), target_);
        push(task, static_cast<int64_t>(member));
        for (isa::Operand& operand : task.operands) {
          if (!operand.staged()) continue;
          if (operand.staging.space == Space::kernel) operand.pieces.clear();
          operand.first_slot = (operand.first_slot + 1) % operand.slots;
        }
      }
    }
    record_staging(step.layers[0], step.workspace, sram - step.workspace, first_task);
    next_kernel_slot_ = 1;
  }

  const Network& network_;
  const Schedule& schedule_;
  const isa::Target& target_;
  isa::Program& program_;
  isa::HazardWindow window_;
  int64_t next_layer_ = 0;
  int64_t next_call_ = 0;
  int64_t next_kernel_slot_ = 0;
  bool stage_high_ = false;
};

}  // namespace

std::vector<int64_t> emit_tasks(const Network& network, const Schedule& schedule,
                                isa::Program& program) {
  TaskEmitter emitter(network, schedule, program);
  std::vector<int64_t> first_tasks{0};
  for (int step = 0; step < std::ssize(schedule.steps); ++step) {
    emitter.emit(step);
    first_tasks.push_back(std::ssize(program.tasks));
  }
  return first_tasks;
}

}  // namespace anesim::compiler
