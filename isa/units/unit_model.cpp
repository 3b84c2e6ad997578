// The list of unit models.
#include "anesim/isa/units/unit_model.hpp"

#include <map>
#include <mutex>
#include <stdexcept>

#include "anesim/isa/units/array_model.hpp"

namespace anesim::isa {

// Each is defined in the file of the same name.
const ArrayModel& mac_array();
const ArrayModel& systolic_array();
const UnitModel& planar_engine();
const UnitModel& dma();
const UnitModel& sparse_product();

namespace {

/// No model is ever removed, so a reference to one stays valid without the lock.
struct ArrayRegistry {
  std::mutex mutex;
  std::map<std::string, const ArrayModel*, std::less<>> named{
      {std::string(kAneArray), &mac_array()}, {std::string(kSystolicArray), &systolic_array()}};
  std::vector<std::shared_ptr<const ArrayModel>> owned;
};

ArrayRegistry& array_registry() {
  static ArrayRegistry registry;
  return registry;
}

const ArrayModel& find_array(const std::string& name) {
  ArrayRegistry& registry = array_registry();
  const std::scoped_lock lock(registry.mutex);
  std::vector<std::string_view> known;
  for (const auto& entry : registry.named) known.emplace_back(entry.first);
  const std::size_t index = within("engine.array", [&] { return choose(lower_case(name), known); });
  return *registry.named.find(known[index])->second;
}

}  // namespace

const ArrayModel& array_model(const Target& target) {
  // Callers ask about one array for tile after tile, so the last answer spares them the lock.
  thread_local std::string last_name;
  thread_local const ArrayModel* last_answer = nullptr;
  if (last_answer == nullptr || target.engine.array != last_name) {
    last_answer = &find_array(target.engine.array);
    last_name = target.engine.array;
  }
  return *last_answer;
}

void add_array_model(std::string_view name, std::shared_ptr<const ArrayModel> model) {
  if (model == nullptr) refuse("the model is a null pointer");
  ArrayRegistry& registry = array_registry();
  const std::scoped_lock lock(registry.mutex);
  if (!registry.named.emplace(name, model.get()).second) refuse("an array has this name already");
  registry.owned.push_back(std::move(model));
}

std::vector<InnerLoop> UnitModel::inner_loops(const Task& task, const Tile& tile,
                                              const Target& /*target*/) const {
  const Dims& extent = tile.out.extent;
  return {{"N", extent[kN]},
          {"G", extent[kG]},
          {"K", extent[kC]},
          {"P", extent[kH]},
          {"Q", extent[kW]},
          {"C", tile.depth_extent},
          {"R", task.window.kernel[0]},
          {"S", task.window.kernel[1]}};
}

const UnitModel& unit_model(Unit unit, const Target& target) {
  switch (unit) {
    case Unit::mac: return array_model(target);
    case Unit::planar: return planar_engine();
    // The cost functions accept any task, and take one that no unit runs for a copy.
    case Unit::host:
    case Unit::none:
    case Unit::dma: return dma();
  }
  throw std::logic_error("a unit has no model");
}

const UnitModel& unit_model(const Task& task, const Target& target) {
  return task.form() == Form::sparse ? sparse_product() : unit_model(task.unit(), target);
}

}  // namespace anesim::isa
