#include "anesim/compiler/frontend/hub/weights.hpp"

namespace anesim::compiler::hub {

Weights::Weights(const Checkpoint& checkpoint, std::string_view tokens,
                 std::optional<std::uint64_t> seed)
    : checkpoint_(checkpoint), seed_(seed), fault_(checkpoint.damage) {
  const std::string table = fmt::format("{}.weight", tokens);
  for (const auto& [name, tensor] : checkpoint.tensors) {
    if (name.ends_with(table)) prefix_ = name.substr(0, name.size() - table.size());
  }
}

Constant Weights::get(const std::string& name, const Shape& shape, WeightUse use, int64_t fan_in) {
  used_.insert(name);
  std::string fault = checkpoint_.damage;
  if (has(name)) {
    const StoredTensor& stored = checkpoint_.tensors.at(name);
    if (const auto dtype = stored.float_dtype(); dtype && stored.shape == shape)
      return Constant::deferred(
          [stored, type = *dtype] { return Tensor::over(stored.bytes, type, stored.shape); });
    fault = fmt::format("the checkpoint has {} as {} {}, and config.json calls for {} floats", name,
                        stored.dtype, format_shape(stored.shape), format_shape(shape));
  } else if (!checkpoint_.tensors.empty()) {
    fault = fmt::format("the checkpoint has no {}", name);
  }
  if (fault_.empty()) fault_ = fault;
  if (seed_) return seeded_weight(name, {DType::f32, shape}, use, fan_in, *seed_);
  return Constant::missing(
      name, fault.empty() ? "there is no model.safetensors beside its config.json" : fault);
}

std::vector<std::string> Weights::unused() const {
  // Old checkpoints store masks and angles, and some have a part that reads images.
  constexpr auto kNoWeights = names("*.attn.bias", "*.attn.masked_bias", "*.inv_freq",
                                    "*vision_tower.*", "*multi_modal_projector.*");
  std::vector<std::string> found;
  for (const auto& entry : checkpoint_.tensors) {
    const auto matches = [&](auto pattern) { return matches_pattern(pattern, entry.first); };
    if (!used_.contains(entry.first) && std::ranges::none_of(kNoWeights, matches))
      found.push_back(entry.first);
  }
  return found;
}

Constant viewed(const Constant& whole, std::function<Tensor(const Tensor&)> view) {
  if (!whole.has_value()) return whole;
  return Constant::deferred([whole, view = std::move(view)] { return view(whole.value()); },
                            !whole.is_known());
}

Constant stacked(std::vector<Constant> parts) {
  if (const auto absent = std::ranges::find(parts, false, &Constant::has_value);
      absent != parts.end())
    return *absent;
  const bool seeded = !std::ranges::all_of(parts, &Constant::is_known);
  const auto stack = [parts = std::move(parts)] {
    const Tensor first = parts.front().value();
    Shape shape = first.shape();
    shape.insert(shape.begin(), std::ssize(parts));
    Tensor all(first.dtype(), shape);
    for (int64_t i = 0; i < std::ssize(parts); ++i) all.slice(0, i, 1).assign(parts[i].value());
    return all;
  };
  return Constant::deferred(stack, seeded);
}

}  // namespace anesim::compiler::hub
