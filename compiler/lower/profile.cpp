#include "anesim/compiler/lower/profile.hpp"

#include "anesim/compiler/frontend/hub/json_file.hpp"
#include "anesim/compiler/lower/network.hpp"

namespace anesim::compiler {
namespace {

constexpr int kProfileVersion = 1;

float share_of(const hub::Json& value) {
  if (!value.is_number() || value < 0 || value > 1) refuse("a share is a number from 0 to 1");
  return value;
}

isa::ZeroGroups groups_at(const hub::Json& layer, const std::string& key) {
  isa::ZeroGroups groups{};
  if (!hub::is_set(layer, key)) return groups;
  const hub::Json& list = hub::list_at(layer, key);
  if (list.size() != groups.size()) refuse("{} must have {} shares", key, groups.size());
  std::transform(list.begin(), list.end(), groups.begin(), share_of);
  return groups;
}

LayerZeros parse_layer(const hub::Json& layer) {
  return {parse_shape(hub::text_at(layer, "shape")),
          share_of(layer.value("output", hub::Json())),
          {groups_at(layer, "positions"), groups_at(layer, "terms")}};
}

/// JSON holds only UTF-8, so other names are looked up as the file has them.
std::string as_in_json(const std::string& name) {
  return hub::Json::parse(
      hub::Json(name).dump(-1, ' ', false, hub::Json::error_handler_t::replace));
}

}  // namespace

Profile parse_profile(std::string_view text) {
  const hub::Json json = hub::parse_object(text);
  if (!hub::is_set(json, "profile")) refuse("it is not a profile; make one with --save-profile");
  if (hub::count_at(json, "profile") > kProfileVersion)
    refuse("a later release of anesim wrote it");
  Profile profile{hub::text_at(json, "model"), hub::text_at(json, "model_hash")};
  const hub::Json& layers = hub::object_at(json, "layers");
  for (const auto& entry : layers.items()) {
    profile.layers[entry.key()] = within(
        printable(entry.key()), [&] { return parse_layer(hub::object_at(layers, entry.key())); });
  }
  return profile;
}

std::string format_profile(const Profile& profile) {
  const auto text = [](const hub::Json& json) {
    return json.dump(-1, ' ', false, hub::Json::error_handler_t::replace);
  };
  std::vector<std::string> lines;
  for (const auto& [name, zeros] : profile.layers) {
    std::string line = fmt::format(R"(  {}: {{"shape": "{}", "output": {})", text(name),
                                   format_shape(zeros.shape), zeros.output);
    for (const isa::Lanes lanes : all_of<isa::Lanes>()) {
      if (zeros.input == isa::InputZeros{}) break;
      std::vector<std::string> shares;
      for (const float share : zeros.input.along(lanes)) shares.push_back(fmt::format("{}", share));
      line += fmt::format(R"(, "{}": [{}])", name_of(lanes), join(shares, ", "));
    }
    lines.push_back(line + '}');
  }
  return fmt::format(
      "{{\"profile\": {}, \"model\": {}, \"model_hash\": {}, \"layers\": {{\n{}\n}}}}\n",
      kProfileVersion, text(profile.model), text(profile.model_hash), join(lines, ",\n"));
}

void apply_profile(const std::optional<Profile>& profile, Network& network, Remarks& remarks) {
  remarks.begin_pass("profile");
  if (!profile) {
    if (network.target.engine.activation_skipping || network.target.dma.compress_activations)
      remarks.warn(
          "engine.activation_skipping and dma.compress_activations save nothing without a profile; "
          "make one with --save-profile, and give it with --profile");
    return;
  }
  std::vector<float> outputs(network.layers.size());
  std::vector<std::string> missing;
  std::vector<std::string> resized;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Layer& layer = network.layers[i];
    if (layer.task.form() == isa::Form::sparse)
      remarks.warn("--profile changed nothing: a sparse product uses only the zeros of its matrix");
    if (layer.is_standalone()) continue;
    const auto found = profile->layers.find(as_in_json(layer.name));
    if (found == profile->layers.end()) {
      missing.push_back(layer.name);
      continue;
    }
    const auto& [shape, output, input] = found->second;
    if (element_count(shape) != network.graph[layer.node].size()) resized.push_back(layer.name);
    outputs[i] = output;
    if (layer.task.form() != isa::Form::conv) continue;
    layer.task.zeros = input;
    remarks.applied(
        "zeros", {layer.name},
        {fmt::format("{:.1f}% of its products have a zero activation", 100 * input.single())});
  }
  for (Buffer& buffer : network.buffers) {
    if (buffer.needs_dram || buffer.writers.empty()) continue;
    buffer.zeros = outputs[std::ranges::min(buffer.writers, {}, [&](int i) { return outputs[i]; })];
  }
  const auto warn = [&](const std::vector<std::string>& layers, std::string_view what) {
    if (layers.empty()) return;
    remarks.warn(
        fmt::format("--profile {} for {} of the layers, such as '{}'; save it with this "
                    "run's target and options",
                    what, layers.size(), layers[0]));
  };
  warn(missing, "has no zeros");
  warn(resized, "was measured at another shape");
}

}  // namespace anesim::compiler
