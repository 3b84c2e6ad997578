#include "anesim/traces/text/scale_sim_reports.hpp"

#include "anesim/isa/units/array_model.hpp"

namespace anesim::traces {
namespace {

using isa::OperandKind;
using isa::Space;
using isa::Stage;

/// The accesses to one of SCALE-Sim's three operands in one memory.
struct Traffic {
  CycleRange span;
  int64_t words = 0;
};

/// In the order of the reports' columns: IFMAP, filter and OFMAP in SRAM, and then in DRAM.
std::array<Traffic, 6> traffic_of(const LayerResult& layer) {
  const auto count = [&](OperandKind kind, bool in_dram, int64_t isa::AccessCount::*direction) {
    int64_t sum = 0;
    for (const Space space : all_of<Space>())
      sum += (space == Space::dram) == in_dram ? layer.accesses[kind][space].*direction : 0;
    return sum;
  };
  const auto reads = [&](OperandKind kind, bool in_dram) {
    return count(kind, in_dram, &isa::AccessCount::reads);
  };
  const auto writes = [&](bool in_dram) {
    return count(OperandKind::outputs, in_dram, &isa::AccessCount::writes) +
           count(OperandKind::partial_sums, in_dram, &isa::AccessCount::writes);
  };
  // SCALE-Sim counts each layer's cycles from its first arithmetic.
  const auto span = [&](Stage stage) {
    const CycleRange& own = layer.spans[stage];
    const Cycles origin = layer.spans[Stage::work].start;
    return own.end == Cycles(0) ? CycleRange{} : CycleRange{own.start - origin, own.end - origin};
  };
  // Spilled sums that are loaded again are written to SRAM too, but not by the array.
  const int64_t reloaded = reads(OperandKind::partial_sums, true);
  return {{{span(Stage::work), reads(OperandKind::inputs, false)},
           {span(Stage::work), reads(OperandKind::weights, false)},
           {span(Stage::work), writes(false) - reloaded},
           {span(Stage::input), reads(OperandKind::inputs, true)},
           {span(Stage::kernel), reads(OperandKind::weights, true)},
           {span(Stage::output), writes(true)}}};
}

/// These include the first load and the last store, where no other layer hides them. The array may
/// start on a layer while the one before it is still being stored, and those cycles count for both.
Cycles cycles_with_prefetch(const LayerResult& layer) {
  return std::max(layer.cycles(), layer.compute_cycles);
}

/// From the first arithmetic to the last, without the other layers of a cascade.
Cycles total_cycles(const LayerResult& layer) {
  const CycleRange& work = layer.spans[Stage::work];
  return std::clamp(work.end - work.start, layer.compute_cycles, cycles_with_prefetch(layer));
}

double per_cycle(double amount, Cycles cycles) { return amount / std::max(cycles.real(), 1.0); }

std::string compute_cells(const LayerResult& layer, const isa::Target& target) {
  const Cycles total = total_cycles(layer);
  const isa::ArrayModel& array = isa::array_model(target);
  const double percent = 100 * array.multiplier_cycles(layer.counters, target) /
                         static_cast<double>(array.multipliers(target));
  return fmt::format(" {}, {}, {}, {}, {}, {},", cycles_with_prefetch(layer).count, total.count,
                     (total - layer.compute_cycles).count, per_cycle(percent, total),
                     100 * layer.filled_share, per_cycle(percent, layer.compute_cycles));
}

std::string bandwidth_cells(const LayerResult& layer, const isa::Target& /*target*/) {
  std::string cells;
  for (const Traffic& traffic : traffic_of(layer))
    cells +=
        fmt::format(" {},", per_cycle(static_cast<double>(traffic.words), total_cycles(layer)));
  return cells;
}

std::string access_cells(const LayerResult& layer, const isa::Target& /*target*/) {
  std::string cells;
  for (const auto& [span, words] : traffic_of(layer))
    cells += fmt::format(" {}, {}, {},", span.start.count, span.end.count, words);
  return cells;
}

std::string access_header() {
  std::string header;
  for (const char* memory : {"SRAM", "DRAM"}) {
    for (const auto& [operand, verb] :
         {std::pair("IFMAP", "Reads"), std::pair("Filter", "Reads"), std::pair("OFMAP", "Writes")})
      header += fmt::format(" {0} {1} Start Cycle, {0} {1} Stop Cycle, {0} {1} {2},", memory,
                            operand, verb);
  }
  return header;
}

}  // namespace

std::vector<ReportFile> scale_sim_reports(const Result& result) {
  const auto report = [&](const char* name, const std::string& header, auto cells) {
    ReportFile file{name, fmt::format("LayerID,{}\n", header)};
    int64_t id = 0;
    for (const LayerResult& layer : result.layers) {
      if (layer.info.unit == isa::Unit::mac)
        file.text += fmt::format("{},{}\n", id++, cells(layer, result.target));
    }
    return file;
  };
  return {report("COMPUTE_REPORT.csv",
                 " Total Cycles (incl. prefetch), Total Cycles, Stall Cycles, Overall Util %, "
                 "Mapping Efficiency %, Compute Util %,",
                 compute_cells),
          report("BANDWIDTH_REPORT.csv",
                 " Avg IFMAP SRAM BW, Avg FILTER SRAM BW, Avg OFMAP SRAM BW, Avg IFMAP DRAM BW, "
                 "Avg FILTER DRAM BW, Avg OFMAP DRAM BW,",
                 bandwidth_cells),
          report("DETAILED_ACCESS_REPORT.csv", access_header(), access_cells)};
}

}  // namespace anesim::traces
