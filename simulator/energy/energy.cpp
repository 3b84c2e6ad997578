#include "anesim/simulator/energy/energy.hpp"

#include <cmath>

#include "anesim/isa/units/array_model.hpp"

namespace anesim::simulator {
namespace {

using traces::Consumer;
using traces::Counter;

double mebibytes(Bytes size) { return size.real() / (1024 * 1024); }

}  // namespace

double area_mm2(const isa::Target& target) {
  isa::UnitArea sum{.control_mm2 = target.area.fixed_mm2, .memory = target.sram.size};
  for (const isa::Unit unit : all_of<isa::Unit>()) {
    if (!is_on_engine(unit)) continue;
    const isa::UnitArea area = isa::unit_model(unit, target).area(target);
    sum.logic_um2 += area.logic_um2;
    sum.control_mm2 += area.control_mm2;
    sum.memory += area.memory;
  }
  return sum.control_mm2 + sum.logic_um2 * 1e-6 +
         mebibytes(sum.memory) * target.area.memory_mm2_per_mib;
}

double static_watts(const isa::Target& target) {
  return area_mm2(target) * target.energy.static_mw_per_mm2 * 1e-3;
}

traces::Energy dynamic_energy(const traces::Counters& counters, const isa::Target& target) {
  const isa::Target::Energy& table = target.energy;
  const auto count = [&](Counter counter) { return static_cast<double>(counters[counter]); };
  // The energy of an access grows with the length of the wires, and so with the memory's side.
  const auto byte_pj = [&](Bytes size) { return table.sram_pj * std::sqrt(mebibytes(size)); };

  traces::Energy energy;
  for (const isa::Unit unit : all_of<isa::Unit>()) {
    if (is_on_engine(unit)) isa::unit_model(unit, target).add_energy(counters, target, energy);
  }
  energy[Consumer::sram] = count(Counter::sram_bytes) * byte_pj(target.sram.size);
  energy[Consumer::kernel_memory] =
      count(Counter::kernel_memory_bytes) * byte_pj(isa::array_model(target).weight_memory(target));
  energy[Consumer::accumulator] =
      count(Counter::accumulator_bytes) * byte_pj(target.engine.accumulator_memory);
  const double hits = count(Counter::cache_read_hit_bytes) + count(Counter::cache_write_hit_bytes);
  energy[Consumer::cache] = hits * table.cache_pj;
  energy[Consumer::dram] =
      (count(Counter::dram_read_bytes) + count(Counter::dram_write_bytes) - hits) * table.dram_pj;
  for (double& picojoules : energy.values) picojoules *= 1e-6;
  return energy;
}

void add_update_energy(const isa::Program& program, traces::Result& result) {
  for (const isa::Task& task : program.tasks) {
    if (task.op != isa::Opcode::host || program.layers[task.layer].phase != isa::StepPhase::update)
      continue;
    const double microjoules =
        program.calls[task.call].bytes.real() * program.target.energy.dram_pj * 1e-6;
    result.layers[task.layer].energy[Consumer::dram] += microjoules;
    result.energy[Consumer::dram] += microjoules;
  }
}

void add_energy_and_area(traces::Result& result) {
  const isa::Target& target = result.target;
  const double watts = static_watts(target);
  result.area_mm2 = area_mm2(target);
  result.energy[Consumer::leakage] = watts * result.dispatch_us;
  for (traces::LayerResult& layer : result.layers) {
    layer.energy = dynamic_energy(layer.counters, target);
    layer.energy[Consumer::leakage] = watts * target.microseconds(layer.cycles());
    for (const Consumer consumer : all_of<Consumer>())
      result.energy[consumer] += layer.energy[consumer];
  }
}

}  // namespace anesim::simulator
