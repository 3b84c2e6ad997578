#include "anesim/traces/text/mappings.hpp"

#include "anesim/base/table.hpp"
#include "anesim/traces/result/loop_nest.hpp"

namespace anesim::traces {
namespace {

std::string format_accesses(const isa::AccessCounts& accesses) {
  std::vector<TableRow> rows{{"operand", "memory", "elements read", "elements written"}};
  for (const isa::OperandKind kind : all_of<isa::OperandKind>()) {
    for (const isa::Space space : all_of<isa::Space>()) {
      if (const isa::AccessCount& count = accesses[kind][space]; count != isa::AccessCount{})
        rows.push_back({std::string(name_of(kind)), std::string(name_of(space)),
                        std::to_string(count.reads), std::to_string(count.writes)});
    }
  }
  return format_table(rows, "llrr");
}

}  // namespace

std::string format_mappings(const Result& result) {
  std::vector<std::string> parts;
  for (const LayerResult& layer : result.layers) {
    if (layer.loop_nest.empty()) continue;
    parts.push_back(
        fmt::format("{}: {} on {}, in tiles of {}\n\n{}\n{}", printable(layer.info.name),
                    printable(layer.info.op), name_of(layer.info.unit), layer.tiling,
                    format_loop_nest(layer.loop_nest), format_accesses(layer.accesses)));
  }
  return join(parts, "\n");
}

}  // namespace anesim::traces
