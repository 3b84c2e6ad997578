#include "anesim/compiler/frontend/hub/rotary.hpp"

#include <cmath>
#include <numbers>

#include "anesim/compiler/frontend/hub/json_file.hpp"

namespace anesim::compiler::hub {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// What every scaling starts from.
struct Unscaled {
  double theta = 0;
  double pairs = 0;
  double longest = 0;  ///< The length of sequence that the model takes.
  double trained = 0;  ///< The length that it had before it was scaled.

  double frequency(int64_t pair) const {
    return std::pow(theta, -static_cast<double>(pair) / pairs);
  }
};

void plain(const Json& /*keys*/, const Unscaled& base, Rotary& rotary) {
  rotary.frequency = [=](int64_t pair, int64_t) { return base.frequency(pair); };
}

void linear(const Json& keys, const Unscaled& base, Rotary& rotary) {
  rotary.frequency = [base, factor = positive_at(keys, "factor")](int64_t pair, int64_t) {
    return base.frequency(pair) / factor;
  };
}

/// Theta grows with a sequence that is longer than the model's.
void dynamic(const Json& keys, const Unscaled& base, Rotary& rotary) {
  rotary.frequency = [base, factor = positive_at(keys, "factor")](int64_t pair, int64_t length) {
    Unscaled grown = base;
    const double excess = std::max(static_cast<double>(length) / base.longest - 1, 0.0);
    grown.theta *= std::pow(1 + factor * excess, base.pairs / (base.pairs - 1));
    return grown.frequency(pair);
  };
}

/// Pairs that turn often within the trained length stay as they are, and slow ones are stretched.
void llama3(const Json& keys, const Unscaled& base, Rotary& rotary) {
  const double factor = positive_at(keys, "factor");
  const double few = positive_at(keys, "low_freq_factor");
  const double many = positive_at(keys, "high_freq_factor");
  rotary.frequency = [=](int64_t pair, int64_t) {
    const double turns = base.trained * base.frequency(pair) / kTurn;
    const double kept = turns >= many ? 1 : std::max((turns - few) / (many - few), 0.0);
    return base.frequency(pair) * std::lerp(1 / factor, 1.0, kept);
  };
}

/// The same idea, with a ramp over the pairs' indices and a gain.
void yarn(const Json& keys, const Unscaled& base, Rotary& rotary) {
  const double factor = positive_or(keys, "factor", base.longest / base.trained);
  const auto gain = [&](double weight) {
    return 1 + 0.1 * weight * std::log(std::max(factor, 1.0));
  };
  const auto is_given = [&](const char* key) { return is_set(keys, key) && keys.at(key) != 0; };
  rotary.gain = positive_or(
      keys, "attention_factor",
      is_given("mscale") && is_given("mscale_all_dim")
          ? gain(positive_at(keys, "mscale")) / gain(positive_at(keys, "mscale_all_dim"))
          : gain(1));
  const auto pair_that_turns = [&](double times) {
    return base.pairs * std::log(base.trained / (times * kTurn)) / std::log(base.theta);
  };
  double first = pair_that_turns(positive_or(keys, "beta_fast", 32));
  double last = pair_that_turns(positive_or(keys, "beta_slow", 1));
  if (!is_set(keys, "truncate") || flag_at(keys, "truncate")) {
    first = std::floor(first);
    last = std::ceil(last);
  }
  first = std::max(first, 0.0);
  last = std::min(last, 2 * base.pairs - 1);
  const double width = last == first ? 0.001 : last - first;
  rotary.frequency = [=](int64_t pair, int64_t) {
    const double stretched = std::clamp((static_cast<double>(pair) - first) / width, 0.0, 1.0);
    return base.frequency(pair) * std::lerp(1.0, 1 / factor, stretched);
  };
}

/// Each pair has a factor for short sequences, and another for long ones.
void longrope(const Json& keys, const Unscaled& base, Rotary& rotary) {
  const auto factors = [&](const char* key) {
    const Json& list = list_at(keys, key);
    if (std::ssize(list) != rotary.pairs ||
        !std::ranges::all_of(list, [](const Json& each) { return each.is_number() && each > 0; }))
      refuse("{} must have {} numbers above 0", key, rotary.pairs);
    return list.get<std::vector<double>>();
  };
  const double factor = std::max(positive_or(keys, "factor", base.longest / base.trained), 1.0);
  rotary.gain = positive_or(keys, "attention_factor",
                            std::sqrt(1 + std::log(factor) / std::log(base.trained)));
  rotary.frequency = [base, brief = factors("short_factor"), lengthy = factors("long_factor")](
                         int64_t pair, int64_t length) {
    return base.frequency(pair) /
           (static_cast<double>(length) > base.trained ? lengthy : brief)[pair];
  };
}

struct Scaling {
  std::string_view name;
  std::string_view keys;  ///< The parameters that it reads, with spaces between them.
  void (*apply)(const Json& keys, const Unscaled& base, Rotary& rotary);
};

constexpr auto kScalings = std::to_array<Scaling>({
    {"default", "", plain},
    {"linear", "", linear},
    {"dynamic", "", dynamic},
    {"llama3", "low_freq_factor high_freq_factor", llama3},
    {"yarn", "attention_factor beta_fast beta_slow mscale mscale_all_dim truncate finetuned", yarn},
    {"longrope", "attention_factor short_factor long_factor", longrope},
});

constexpr std::string_view kCommonKeys =
    "rope_type type rope_theta partial_rotary_factor factor original_max_position_embeddings ";

const Scaling& scaling_of(const Json& parameters) {
  const std::string key = is_set(parameters, "rope_type") ? "rope_type" : "type";
  const std::string name = is_set(parameters, key) ? text_at(parameters, key) : "default";
  std::vector<std::string_view> known;
  known.reserve(kScalings.size());
  for (const Scaling& scaling : kScalings) known.push_back(scaling.name);
  const Scaling& scaling = kScalings.at(within(key, [&] { return choose(name, known); }));
  const std::string keys = fmt::format("{}{}", kCommonKeys, scaling.keys);
  for (const auto& entry : parameters.items()) {
    if (!entry.value().is_null() && std::ranges::count(split(keys, ' '), entry.key()) == 0)
      refuse("anesim does not know what {} does to the scaling '{}'", entry.key(), name);
  }
  return scaling;
}

}  // namespace

std::pair<Tensor, Tensor> Rotary::tables(int64_t first, int64_t count, int64_t length) const {
  const Tensor cosines(DType::f32, {1, count, pairs});
  const Tensor sines(DType::f32, {1, count, pairs});
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const double step = frequency(pair, length);
    for (int64_t i = 0; i < count; ++i) {
      const double angle = step * static_cast<double>(first + i);
      cosines.elements<float>()[i * pairs + pair] = static_cast<float>(gain * std::cos(angle));
      sines.elements<float>()[i * pairs + pair] = static_cast<float>(gain * std::sin(angle));
    }
  }
  return {cosines, sines};
}

Rotary read_rotary(const Json& parameters, int64_t head_size, int64_t max_positions) {
  const double rotated =
      static_cast<double>(head_size) * positive_or(parameters, "partial_rotary_factor", 1);
  if (rotated < 2 || rotated > static_cast<double>(head_size) ||
      static_cast<int64_t>(rotated) % 2 != 0)
    refuse("it cannot rotate {} of a head's {} elements in pairs", rotated, head_size);
  Rotary rotary{.pairs = static_cast<int64_t>(rotated) / 2};
  const auto longest = static_cast<double>(max_positions);
  scaling_of(parameters)
      .apply(parameters,
             {positive_at(parameters, "rope_theta"), static_cast<double>(rotary.pairs), longest,
              positive_or(parameters, "original_max_position_embeddings", longest)},
             rotary);
  return rotary;
}

}  // namespace anesim::compiler::hub
