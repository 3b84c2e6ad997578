// The weights of a hub folder: one safetensors file, or several shards with an index. The files are
// mapped, so a tensor takes memory only once it is read.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "anesim/base/tensor.hpp"

namespace anesim::compiler::hub {

struct StoredTensor {
  std::string dtype;  ///< As the file spells it.
  Shape shape;
  Storage bytes;

  /// It is empty unless the dtype is a float that anesim reads.
  std::optional<DType> float_dtype() const;
};

using StoredTensors = std::map<std::string, StoredTensor>;

/// Refuses a file that is damaged or cut short.
StoredTensors parse_safetensors(const Storage& file);

/// The bytes of a file that holds the tensors in fp32.
std::string format_safetensors(const std::map<std::string, Tensor>& tensors);

struct Checkpoint {
  StoredTensors tensors;
  std::vector<std::filesystem::path> files;
  /// What is wrong with a file, if anything is. The model can then still be timed.
  std::string damage;
};

/// It has no tensors if the folder has no safetensors.
Checkpoint open_checkpoint(const std::filesystem::path& folder);

}  // namespace anesim::compiler::hub
