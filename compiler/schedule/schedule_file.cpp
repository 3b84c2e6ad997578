#include "anesim/compiler/schedule/schedule_file.hpp"

#include <yaml-cpp/yaml.h>

#include <set>

#include "anesim/base/encoding.hpp"
#include "anesim/isa/target/yaml_documents.hpp"

namespace anesim::compiler {
namespace {

using isa::Placement;

/// A layer's name as the file spells it. A name that an editor or a YAML reader might change is
/// written with every byte outside plain ASCII as `\xNN`.
std::string spelt_name(const Network& network, int layer) {
  const std::string& name = network.name_of_layer(layer);
  constexpr auto kChanged = names("\xc2", "\xe2\x80", "\xef");
  const auto holds = [&](std::string_view bytes) { return name.find(bytes) != std::string::npos; };
  if (name != "<<" && is_utf8(name) && printable(name) == name &&
      std::ranges::none_of(kChanged, holds))
    return name;
  std::string spelt;
  for (const unsigned char byte : name)
    spelt += std::isprint(byte) != 0 && byte != '<' ? std::string(1, static_cast<char>(byte))
                                                    : fmt::format("\\x{:02x}", byte);
  return spelt;
}

template <class Range>
YAML::Node flow_list(const Range& values) {
  YAML::Node list(YAML::NodeType::Sequence);
  list.SetStyle(YAML::EmitterStyle::Flow);
  for (const auto& value : values) list.push_back(value);
  return list;
}

void add_placement(const Network& network, const Schedule& schedule, int layer, YAML::Node& entry) {
  const BufferPlan& plan = schedule.buffers[output_buffer(network, layer)];
  entry["placement"] = std::string(name_of(plan.placement));
  if (plan.placement != Placement::streamed && plan.in_dram)
    entry["until"] = spelt_name(network, schedule.groups[plan.last_group].layers.back());
}

/// Refuses a value that is neither word.
bool is_second_of(const YAML::Node& value, const char* first, const char* second) {
  return choose(lower_case(value.Scalar()), names(first, second)) == 1;
}

class PinReader {
 public:
  explicit PinReader(const Network& network) {
    for (int layer = 0; layer < std::ssize(network.layers); ++layer)
      layers_[network.name_of_layer(layer)] = layers_[spelt_name(network, layer)] = layer;
  }

  Pins read(const YAML::Node& root) {
    Pins pins;
    for_each_key(
        root, names("layers", "cascades", "order", "weights", "allocation", "split", "engines"),
        [&](std::string_view key, const YAML::Node& value) {
          if (key == "order") pins.order = layer_list(value);
          if (key == "weights") pins.prefetches = is_second_of(value, "halves", "ring");
          if (key == "allocation")
            pins.allocates_longest_first = is_second_of(value, "largest", "longest");
          if (key == "split") pins.split = parse_enum<SplitKind>(lower_case(value.Scalar()));
          if (key == "engines") pins.engines = size(value);
          if (key == "cascades") pins.cascades = cascades(value);
          if (key != "layers" || value.IsNull()) return;
          if (!value.IsMap()) refuse("it must map each layer's name to its pins");
          for (const auto& entry : value) {
            if (!pins.layers
                     .emplace(layer(entry.first),
                              within(entry.first.Scalar(), [&] { return layer_pin(entry.second); }))
                     .second) {
              refuse("'{}' is pinned twice", entry.first.Scalar());
            }
          }
        });
    return pins;
  }

 private:
  template <class Visit>
  static void for_each_key(const YAML::Node& map, std::span<const std::string_view> known,
                           Visit visit) {
    if (!map.IsMap())
      refuse("line {}: it must be a mapping with keys of: {}", map.Mark().line + 1,
             join(known, ", "));
    std::set<std::string> seen;
    for (const auto& entry : map) {
      const std::string key = lower_case(trim(entry.first.Scalar()));
      if (!seen.insert(key).second)
        refuse("line {}: {} is set twice", entry.first.Mark().line + 1, key);
      if (std::ranges::count(known, key) == 0)
        refuse("line {}: unknown key '{}'; did you mean '{}'?", entry.first.Mark().line + 1, key,
               nearest(key, known));
      within(key, [&] { visit(key, entry.second); });
    }
  }

  static int64_t size(const YAML::Node& node) {
    const int64_t value = parse_integer(node.Scalar());
    if (value < 1 || value > INT32_MAX) refuse("{} is outside 1 to {}", value, INT32_MAX);
    return value;
  }

  /// The other placements follow from the cascades, and cannot be pinned.
  static Placement placement(const YAML::Node& node) {
    constexpr auto kPinnable = names("streamed", "resident", "in_place");
    return parse_enum<Placement>(kPinnable.at(choose(lower_case(node.Scalar()), kPinnable)));
  }

  static TileOrder tile_order(const YAML::Node& node) {
    TileOrder order;
    if (node.IsSequence()) {
      for (const YAML::Node& name : node) {
        const auto loop = parse_enum<isa::Loop>(lower_case(name.Scalar()));
        if (std::ranges::count(order.outer_loops, loop) > 0)
          refuse("{} is listed twice", name_of(loop));
        order.outer_loops.push_back(loop);
      }
      return order;
    }
    const auto named = find_enum<isa::LoopOrder>(lower_case(node.Scalar()));
    if (!named) {
      refuse("'{}' is not one of: {}, or a list of loops such as [depth, height], of: {}",
             node.Scalar(), join(kNames<isa::LoopOrder>, ", "), join(kNames<isa::Loop>, ", "));
    }
    return {*named};
  }

  int layer(const YAML::Node& name) const {
    if (const auto found = layers_.find(name.Scalar()); found != layers_.end())
      return found->second;
    std::vector<std::string_view> known;
    for (const auto& entry : layers_) known.push_back(entry.first);
    refuse("line {}: there is no layer '{}'; did you mean '{}'?", name.Mark().line + 1,
           name.Scalar(), nearest(name.Scalar(), known));
  }

  std::vector<int> layer_list(const YAML::Node& list) const {
    if (!list.IsSequence()) refuse("it must be a list of layers");
    std::vector<int> found;
    for (const YAML::Node& name : list) found.push_back(layer(name));
    return found;
  }

  LayerPin layer_pin(const YAML::Node& map) const {
    LayerPin pin;
    for_each_key(map, names("tile", "depth_tile", "order", "placement", "until", "helpers"),
                 [&](std::string_view key, const YAML::Node& value) {
                   if (key == "depth_tile") pin.depth_tile = size(value);
                   if (key == "order") pin.order = tile_order(value);
                   if (key == "placement") pin.placement = placement(value);
                   if (key == "until") pin.until = layer(value);
                   if (key == "helpers") pin.has_helpers = is_second_of(value, "false", "true");
                   if (key != "tile") return;
                   if (!value.IsSequence() || value.size() != isa::kAxes)
                     refuse("it needs five sizes: [batch, groups, channels, height, width]");
                   std::transform(value.begin(), value.end(), pin.tile.emplace().begin(), size);
                 });
    return pin;
  }

  std::vector<LayerGroup> cascades(const YAML::Node& list) const {
    if (!list.IsSequence()) refuse("it must be a list; [] for none");
    std::vector<LayerGroup> groups;
    for (const YAML::Node& map : list) {
      LayerGroup& group = groups.emplace_back();
      for_each_key(map, names("layers", "band", "strips", "batches", "halos", "skewed"),
                   [&](std::string_view key, const YAML::Node& value) {
                     if (key == "layers") group.layers = layer_list(value);
                     if (key == "halos") group.keeps_halos = is_second_of(value, "fetch", "keep");
                     if (key == "skewed") group.is_skewed = is_second_of(value, "false", "true");
                     if (key == "band") group.band = size(value);
                     if (key == "strips") group.strips = size(value);
                     if (key == "batches") group.batches = size(value);
                   });
      if (!group.is_cascade() || group.band == 0)
        refuse("line {}: a cascade needs at least two layers and a band", map.Mark().line + 1);
    }
    return groups;
  }

  std::map<std::string, int> layers_;
};

}  // namespace

std::string format_schedule(const Network& network, const Schedule& schedule) {
  YAML::Node root(YAML::NodeType::Map);
  if (schedule.prefetches) root["weights"] = "ring";
  if (schedule.allocates_longest_first) root["allocation"] = "longest";
  if (network.target.system.engines > 1) {
    root["split"] = std::string(name_of(schedule.split));
    root["engines"] = schedule.engines;
  }
  root["layers"] = YAML::Node(YAML::NodeType::Map);
  root["cascades"] = YAML::Node(YAML::NodeType::Sequence);
  root["order"] = YAML::Node(YAML::NodeType::Sequence);
  for (const LayerGroup& group : schedule.groups) {
    std::vector<std::string> members;
    for (const int layer : group.layers)
      root["order"].push_back(members.emplace_back(spelt_name(network, layer)));
    if (network.layers[group.layers[0]].is_standalone()) continue;

    YAML::Node entry(YAML::NodeType::Map);
    entry.SetStyle(YAML::EmitterStyle::Flow);
    if (group.is_cascade()) {
      YAML::Node cascade;
      cascade["layers"] = flow_list(members);
      cascade["band"] = group.band;
      cascade["strips"] = group.strips;
      cascade["batches"] = group.batches;
      cascade["halos"] = group.keeps_halos ? "keep" : "fetch";
      if (group.is_skewed) cascade["skewed"] = true;
      root["cascades"].push_back(cascade);
    } else {
      entry["tile"] = flow_list(group.tiling.tile);
      entry["depth_tile"] = group.tiling.depth_tile;
      entry["order"] = YAML::Load(describe(group.tiling.order));
      if (group.omits_helpers) entry["helpers"] = false;
    }
    add_placement(network, schedule, group.layers.back(), entry);
    root["layers"].force_insert(members.back(), entry);
  }
  return "# A tile is [batch, groups, channels, height, width]. What is left out is chosen "
         "again.\n" +
         YAML::Dump(root) + '\n';
}

Pins parse_pins(const Network& network, const std::string& yaml) {
  std::optional<Pins> pins;
  isa::for_each_document(yaml, [&](const YAML::Node& document) {
    if (pins) refuse("line {}: a schedule is one YAML document", document.Mark().line + 1);
    pins = PinReader(network).read(document);
  });
  return pins.value_or(Pins{});
}

}  // namespace anesim::compiler
