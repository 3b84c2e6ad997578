#include "anesim/traces/result/findings.hpp"

#include "anesim/base/table.hpp"
#include "anesim/isa/units/array_model.hpp"
#include "anesim/traces/result/training.hpp"

namespace anesim::traces {
namespace {

using isa::Unit;

using LayerMeasure = std::function<double(const LayerResult&)>;

/// One way in which a run spends time. All of them together make up its latency.
struct Expense {
  std::string_view what;
  std::string_view remedy;
  LayerMeasure layer_us;
  double total_us = 0;
};

constexpr std::string_view kWaitingForActivations = "waiting for activations to and from DRAM";

std::vector<Expense> expenses_of(const Result& result) {
  const isa::Target& target = result.target;
  std::vector<Expense> expenses{
      {"dispatch",
       "give each call more work, such as a larger batch, and keep operators off the host",
       [](const LayerResult&) { return 0.0; }, result.dispatch_us}};
  const auto add = [&](std::string_view what, std::string_view remedy, LayerMeasure layer_us) {
    double total_us = 0;
    for (const LayerResult& layer : result.layers) total_us += layer_us(layer);
    expenses.push_back({what, remedy, std::move(layer_us), total_us});
  };
  const auto lost_to = [&](auto... causes) {
    return [&, causes...](const LayerResult& layer) {
      return target.microseconds((layer.causes[causes] + ...));
    };
  };
  for (const Unit unit : all_of<Unit>()) {
    if (!is_on_engine(unit)) continue;
    const isa::UnitAdvice advice = isa::unit_model(unit, target).advice();
    add(advice.activity, advice.remedy, [&target, unit](const LayerResult& layer) {
      return layer.info.unit == unit ? target.microseconds(layer.causes[Cause::compute]) : 0;
    });
  }
  add("waiting for weights",
      "compress the weights with --weight-format, use a larger batch, or raise dram.bandwidth",
      lost_to(Cause::weights));
  add(kWaitingForActivations, "try --policy best, or raise sram.size or dram.bandwidth",
      lost_to(Cause::input, Cause::output, Cause::dram, Cause::buffer, Cause::dependency));
  add("SRAM bank conflicts",
      "raise sram.banks, or avoid transposes whose rows are a power of two long",
      lost_to(Cause::bank_conflict));
  add("setting up tasks", "use fewer and larger layers", lost_to(Cause::overhead));
  add("operators on the host", "'anesim check' gives the remedy for each", &LayerResult::host_us);
  return expenses;
}

std::string list_names(const Result& result, const std::vector<int64_t>& layers) {
  constexpr std::size_t kWidth = 48;
  std::vector<std::string> parts;
  parts.reserve(layers.size());
  for (const int64_t layer : layers)
    parts.push_back(shorten(result.layers[layer].info.name, kWidth));
  return join(parts, ", ");
}

/// How many layers a finding names.
constexpr std::size_t kNamed = 3;

double mac_microseconds(const Result& result) {
  return result.target.microseconds(result.modules[Module::mac][Cause::compute]);
}

double dram_microseconds(const Result& result) {
  const isa::Target& target = result.target;
  const double cycles = result.cache_miss_bytes().real() / target.dram_bytes_per_cycle() +
                        result.cache_hit_bytes().real() / target.peak_bytes_per_cycle();
  return cycles / target.engine.clock * 1e6;
}

/// The speed-up from infinitely many cores: the MAC time vanishes, but the DRAM traffic remains.
double gain_from_cores(const Result& result) {
  const double floor = result.dispatch_us + result.host_us + dram_microseconds(result);
  return result.latency_us() / std::max(result.latency_us() - mac_microseconds(result), floor);
}

Finding bottleneck(const Result& result) {
  const double latency = result.latency_us();
  std::vector<Expense> expenses = expenses_of(result);
  const auto find = [&](std::string_view what) -> Expense& {
    return *std::ranges::find(expenses, what, &Expense::what);
  };
  // A cycle is charged to the oldest task. While that one only stores its result, the array may
  // already work on the next, so such cycles count as arithmetic here and not as waiting.
  Expense& arithmetic = find(isa::array_model(result.target).advice().activity);
  Expense& waiting = find(kWaitingForActivations);
  const double hidden =
      std::clamp(mac_microseconds(result) - arithmetic.total_us, 0.0, waiting.total_us);
  arithmetic.total_us += hidden;
  waiting.total_us -= hidden;
  if (gain_from_cores(result) < 1.5)
    arithmetic.remedy =
        result.count(Counter::int8_macs) > 0
            ? "DRAM is nearly as busy, so more multipliers gain little without more dram.bandwidth"
            : "DRAM is nearly as busy, so cut both: use int8 activations or sparse weights";
  std::ranges::stable_sort(expenses, std::greater{}, &Expense::total_us);

  const Expense& first = expenses[0];
  Finding finding{
      "bottleneck",
      fmt::format("The largest share of the latency, {} or {}, goes to {}.",
                  format_percent(first.total_us, latency), format_time(first.total_us), first.what),
      std::string(first.remedy), largest_layers(result, first.layer_us, kNamed)};
  std::vector<std::string> others;
  for (const Expense& other : std::span(expenses).subspan(1)) {
    if (other.total_us >= 0.05 * latency)
      others.push_back(fmt::format("{} ({})", other.what, format_percent(other.total_us, latency)));
  }
  if (!others.empty()) finding.text += fmt::format(" Then: {}.", join(others, ", "));
  return finding;
}

Finding headroom(const Result& result) {
  const double latency = result.latency_us();
  return {"headroom",
          fmt::format("MAC arithmetic is {} of the latency, and DRAM is busy for {} of it. With "
                      "this traffic, no number of cores gives more than about {:.1f}x the speed.",
                      format_percent(mac_microseconds(result), latency),
                      format_percent(dram_microseconds(result), latency), gain_from_cores(result))};
}

Finding utilisation(const Result& result) {
  const auto busy = [](const LayerResult& layer) {
    return layer.info.unit == Unit::mac ? layer.causes[Cause::compute].real() : 0;
  };
  const isa::ArrayModel& array = isa::array_model(result.target);
  const auto multipliers = static_cast<double>(array.multipliers(result.target));
  const auto unfilled = [&](const LayerResult& layer) {
    return busy(layer) - array.multiplier_cycles(layer.counters, result.target) / multipliers;
  };
  const double working = result.modules[Module::mac][Cause::compute].real();
  const double filled = result.utilisation() * result.engine_cycles.real();
  Finding finding{"utilisation", fmt::format("The MAC array reaches {} of its peak: it works in {} "
                                             "of the engine's cycles, with {} of its lanes filled.",
                                             format_percent(result.utilisation(), 1),
                                             format_percent(working, result.engine_cycles.real()),
                                             format_percent(filled, working))};
  if (filled < 0.7 * working) {
    finding.layers = largest_layers(result, unfilled, kNamed);
    const bool is_sparse =
        std::ranges::count(result.layers, isa::LayerKind::sparse_matrix, &LayerResult::kind) > 0;
    finding.remedy =
        is_sparse
            ? "each column of x fills one position of the array; multiply several vectors at once"
            : array.underfilled_remedy();
  }
  return finding;
}

Finding traffic(const Result& result) {
  const Bytes moved = result.dram_read_bytes() + result.dram_write_bytes();
  const double ratio = moved.real() / result.compulsory_bytes.real();
  Finding finding{"traffic", fmt::format("The engine moves {}, which is {:.2f}x the compulsory {}.",
                                         moved, ratio, result.compulsory_bytes)};
  if (ratio < 1.25) return finding;
  finding.layers = largest_layers(
      result,
      [](const LayerResult& layer) {
        return static_cast<double>(layer.counters[Counter::dram_read_bytes] +
                                   layer.counters[Counter::dram_write_bytes] -
                                   layer.info.weight_bytes.count);
      },
      kNamed);
  finding.text += fmt::format(" Beyond their weights, these layers move most: {}.",
                              list_names(result, finding.layers));
  finding.remedy = "try --policy best, or raise sram.size or engine.kernel_memory";
  return finding;
}

Finding host_fallbacks(const Result& result) {
  const auto count = std::ranges::count(result.layers, Unit::host,
                                        [](const LayerResult& layer) { return layer.info.unit; });
  if (count == 0) return {"host", "No operator falls back to the host."};
  Finding finding{"host", "", "'anesim check' gives the remedy for each",
                  largest_layers(result, &LayerResult::host_us, kNamed)};
  finding.text =
      fmt::format("{} on the host for {}, led by {}.",
                  count == 1 ? "One operator runs" : fmt::format("{} operators run", count),
                  format_time(result.host_us), list_names(result, finding.layers));
  if (result.segments > 1)
    finding.text += fmt::format(" The engine is dispatched {} times, which takes {}.",
                                result.segments, format_time(result.dispatch_us));
  return finding;
}

/// A format that was asked for and had no effect should not need --explain to be noticed.
void add_unused_formats(const Result& result, std::vector<Finding>& findings) {
  const auto unused = [](const isa::Remark& remark) {
    return remark.rule == "expanded" || remark.rule == "integer-weights";
  };
  const auto first = std::ranges::find_if(result.remarks, unused);
  if (first == result.remarks.end()) return;
  const auto count = std::ranges::count_if(result.remarks, unused);
  findings.push_back(
      {"weights",
       fmt::format("The weight format has no effect on the traffic of {}. For {}, {}.",
                   count == 1 ? "one layer" : fmt::format("{} layers", count),
                   join(first->nodes, ", "), first->message),
       first->remedy});
}

void add_balance(const Result& result, std::vector<Finding>& findings) {
  for (int64_t i = 0; i < std::ssize(result.layers); ++i) {
    const LayerResult& layer = result.layers[i];
    if (layer.core_nonzeros.empty()) continue;
    const auto [least, most] = std::ranges::minmax(layer.core_nonzeros);
    findings.push_back({"balance",
                        fmt::format("The cores get from {} to {} non-zeros. In a tile, the busiest "
                                    "has {:.2f}x the average.",
                                    least, most, layer.core_imbalance()),
                        layer.core_imbalance() > 1.5 && layer.compute_cycles * 4 > layer.cycles()
                            ? "a few long rows keep the other cores waiting; split or spread them"
                            : "",
                        {i}});
  }
}

void add_phases(const Result& result, std::vector<Finding>& findings) {
  const EnumArray<isa::StepPhase, double> us = layer_microseconds_by_phase(result);
  if (us[isa::StepPhase::backward] == 0) return;
  const auto share = [&](isa::StepPhase phase) {
    return format_percent(us[phase], result.latency_us() - result.dispatch_us);
  };
  findings.push_back(
      {"phases", fmt::format("Without dispatches, the forward pass takes {} of the step, the "
                             "backward pass {} and the update {}. The layers of the last two have "
                             "names that start with backward/ and update/.",
                             share(isa::StepPhase::forward), share(isa::StepPhase::backward),
                             share(isa::StepPhase::update))});
}

}  // namespace

std::string format_percent(double part, double whole) {
  return whole > 0 ? fmt::format("{:.0f}%", 100 * part / whole) : "-";
}

std::vector<int64_t> largest_layers(const Result& result,
                                    const std::function<double(const LayerResult&)>& measure,
                                    std::size_t most) {
  std::vector<std::pair<double, int64_t>> ranked;
  for (int64_t i = 0; i < std::ssize(result.layers); ++i) {
    if (const double size = measure(result.layers[i]); size > 0) ranked.emplace_back(-size, i);
  }
  std::ranges::sort(ranked);
  std::vector<int64_t> layers;
  for (const auto& entry : std::span(ranked).first(std::min(most, ranked.size())))
    layers.push_back(entry.second);
  return layers;
}

std::vector<Finding> findings_of(const Result& result) {
  if (result.latency_us() == 0)
    return {{"bottleneck", "Nothing runs: every node is folded or is a view."}};
  std::vector<Finding> findings{bottleneck(result)};
  if (result.count(Counter::macs) > 0) {
    findings.push_back(headroom(result));
    findings.push_back(utilisation(result));
  }
  if (result.compulsory_bytes > Bytes(0)) findings.push_back(traffic(result));
  add_balance(result, findings);
  add_unused_formats(result, findings);
  findings.push_back(host_fallbacks(result));
  add_phases(result, findings);
  return findings;
}

}  // namespace anesim::traces
