#include "anesim/driver/matrix_formats.hpp"

#include <cmath>

namespace anesim {

std::vector<FormatTrial> try_formats(const Imported& imported, isa::Target target,
                                     compiler::CompileOptions how,
                                     std::span<const isa::WeightFormat> formats) {
  constexpr Bytes kAlwaysTried{int64_t{64} << 20};
  constexpr int64_t kMostMore = 3;
  how.weights = false;
  how.after_pass = nullptr;
  std::vector<FormatTrial> trials;
  for (const isa::WeightFormat& format : formats) trials.push_back({format.name()});
  // CSR suits any matrix, so it sets the first limit.
  std::vector<FormatTrial*> order;
  for (FormatTrial& trial : trials)
    order.insert(trial.format == "csr" ? order.begin() : order.end(), &trial);
  for (FormatTrial* trial : order) {
    how.weight_choices.model.format = trial->format;
    try {
      const isa::Program program = compiler::compile(imported.graph, target, how).program;
      trial->result = simulator::simulate(program);
      target.dram.size =
          std::min(target.dram.size,
                   program.dram_size + std::max(program.weight_bytes * kMostMore, kAlwaysTried));
    } catch (const Error& error) {
      trial->refusal = error.what();
    }
  }
  return trials;
}

std::string fastest_format(Imported& imported, const isa::Target& target,
                           const compiler::CompileOptions& how) {
  std::vector<isa::WeightFormat> formats = isa::named_formats();
  std::erase_if(formats, [&](const isa::WeightFormat& format) {
    return format.kind() != isa::WeightFormat::Kind::dense &&
           (!format.is_lossless() || !target.weights.decoders[format.decoder()]);
  });
  const std::vector<FormatTrial> trials = try_formats(imported, target, how, formats);
  const auto cost = [](const FormatTrial& trial) {
    return trial.result ? std::pair(trial.result->latency_us(), trial.result->weight_bytes)
                        : std::pair(HUGE_VAL, Bytes(0));
  };
  // If all were refused, compiling the first again gives its refusal.
  const FormatTrial& fastest = *std::ranges::min_element(trials, {}, cost);
  std::vector<std::string> times;
  times.reserve(trials.size());
  for (const FormatTrial& trial : trials)
    times.push_back(
        fmt::format("{} {}", trial.format,
                    trial.result ? format_time(trial.result->latency_us()) : "too large"));
  imported.remarks.begin_pass("sparse-matrices");
  imported.remarks.applied(
      "weight-format", {"A"},
      {fmt::format("{} is the fastest in simulation: {}", fastest.format, join(times, ", "))});
  if (!target.weights.decoders[isa::Decoder::sparse])
    imported.remarks.warn(
        fmt::format("{} has no sparse decoder, so the matrix is stored as {}; add sparse to "
                    "weights.decoders, or use --target research",
                    target.name, fastest.format));
  return fastest.format;
}

}  // namespace anesim
