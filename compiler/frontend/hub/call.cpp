#include "anesim/compiler/frontend/hub/call.hpp"

#include <cmath>

namespace anesim::compiler::hub {
namespace {

/// It is added to the scores: 0 for a row that a token sees, and minus infinity for the others.
Tensor attention_mask(const Config& config, const Call& call, const Place& place, Span span) {
  const int64_t rows = call.rows_read(span);
  const int64_t ring = call.has_cache() ? call.capacity(span) : rows;
  Tensor mask(DType::f32, {call.tokens, rows});
  const std::span<float> values = mask.elements<float>();
  std::ranges::fill(values, -INFINITY);
  for (int64_t token = 0; token < call.tokens; ++token) {
    const int64_t own = place.first + token;
    const int64_t oldest =
        span == Span::sliding ? std::max<int64_t>(own - config.window + 1, 0) : 0;
    for (int64_t seen = oldest; seen <= own; ++seen) values[token * rows + seen % ring] = 0;
  }
  return mask;
}

}  // namespace

std::string input_name(std::string_view stem, Span span) {
  return fmt::format("{}{}", stem, span == Span::sliding ? ".sliding" : "");
}

std::map<std::string, Tensor> position_inputs(const Config& config, const Call& call,
                                              const Place& place) {
  expect(place.first + call.tokens <= call.context,
         "the call's context is too short for its place");
  std::map<std::string, Tensor> inputs;
  for (const Span span : all_of<Span>()) {
    if (!config.has(span)) continue;
    inputs[input_name("mask", span)] = attention_mask(config, call, place, span);
    std::tie(inputs[input_name("cos", span)], inputs[input_name("sin", span)]) =
        config.rotary[span].tables(place.first, call.tokens, place.length);
  }
  // Padding repeats the last position, since a table of positions may end there.
  Shape positions = axis_range(place.first, place.first + place.used);
  positions.resize(call.tokens, positions.back());
  inputs["position_ids"] = Tensor::of({call.tokens}, positions);
  std::vector<float> last(call.tokens);
  last.at(place.used - 1) = 1;
  inputs["last_token"] = Tensor::of({1, call.tokens}, last);
  return inputs;
}

}  // namespace anesim::compiler::hub
