// Compares the sizes of a model's weights across formats, and shows how one layer's is stored.
#pragma once

#include "anesim/driver/anesim.hpp"

namespace anesim {

struct LayerFormats {
  std::string name;
  int64_t rows = 0;
  int64_t columns = 0;
  double density = 1;
  bool estimated = false;    ///< The model has no values, so the stated density stands in.
  std::vector<Bytes> bytes;  ///< For each format, with the whole matrix as one tile.
  /// For a sparse matrix, the bytes are those of its real tiles, and these are the latencies of its
  /// product. Both are 0 for a format that is too large to try.
  std::vector<double> latencies_us;
  std::string pattern;
};

struct FormatComparison {
  std::vector<std::string> formats;
  std::vector<LayerFormats> layers;
};

/// Every named format, and any other that the options name, after the options' pruning.
FormatComparison compare_formats(const Model& model, const Options& options = {});
std::string format_comparison(const FormatComparison& comparison);
std::string format_json(const FormatComparison& comparison);

/// The non-zero pattern of the layer's weight, and its arrays in the format that the options
/// choose for it; in CSR if they choose none. Each array shows up to `most` elements.
std::string describe_storage(const Model& model, const std::string& layer, const Options& options,
                             std::size_t most);

}  // namespace anesim
