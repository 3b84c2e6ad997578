#include "anesim/compiler/frontend/hub/safetensors.hpp"

#include <bit>
#include <cstring>
#include <set>

#include "anesim/base/encoding.hpp"
#include "anesim/base/file.hpp"
#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/hub/json_file.hpp"

namespace anesim::compiler::hub {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSingleFile = "model.safetensors";
constexpr const char* kIndexFile = "model.safetensors.index.json";

Shape sizes_at(const Json& entry, const std::string& key) {
  Shape sizes;
  for (const Json& size : list_at(entry, key)) {
    if (!size.is_number_unsigned() || size.get<std::uint64_t>() > INT64_MAX)
      refuse("its {} are not sizes", key);
    sizes.push_back(size);
  }
  return sizes;
}

StoredTensor stored_tensor(const Json& entry, const Storage& data) {
  StoredTensor tensor{text_at(entry, "dtype"), sizes_at(entry, "shape")};
  check_tensor_size(tensor.shape);
  const Shape range = sizes_at(entry, "data_offsets");
  if (range.size() != 2 || range[0] > range[1]) refuse("its data_offsets are not a range");
  if (range[1] > data.size())
    refuse("the file ends {} bytes before it does; download the file again",
           range[1] - data.size());
  tensor.bytes = data.slice(range[0], range[1] - range[0]);
  if (const auto dtype = tensor.float_dtype();
      dtype && element_count(tensor.shape) * size_of(*dtype) != tensor.bytes.size())
    refuse("its {} bytes are not {} {}", tensor.bytes.size(), tensor.dtype,
           format_shape(tensor.shape));
  return tensor;
}

std::set<std::string> shards_in(const Json& index) {
  const Json& places = object_at(index, "weight_map");
  std::set<std::string> shards;
  for (const auto& entry : places.items()) {
    const std::string shard = text_at(places, entry.key());
    if (fs::path(shard).filename() != shard)
      refuse("its shard '{}' is not in the model's folder", shard);
    shards.insert(shard);
  }
  return shards;
}

/// A single file wins over an index, as it does in Transformers.
std::set<std::string> files_in(const fs::path& folder) {
  std::error_code ignored;
  // A link whose file is gone still says that there should be one.
  if (fs::exists(fs::symlink_status(folder / kSingleFile, ignored))) return {kSingleFile};
  const fs::path index = folder / kIndexFile;
  if (!fs::is_regular_file(index, ignored)) {
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      if (matches_pattern("model-*.safetensors", entry.path().filename().string()))
        refuse("the folder has shards and no {}; download it", kIndexFile);
    }
    return {};
  }
  const Storage bytes = read_file(index);
  return within(index.filename().string(),
                [&] { return shards_in(parse_object(decode_text(bytes.text()))); });
}

}  // namespace

std::optional<DType> StoredTensor::float_dtype() const {
  const std::optional<DType> found = find_enum<DType>(lower_case(dtype));
  return found && is_float(*found) && !is_fp8(*found) ? found : std::nullopt;
}

StoredTensors parse_safetensors(const Storage& file) {
  if (is_git_lfs_pointer(file.text())) refuse("it is a Git LFS pointer; run 'git lfs pull'");
  std::uint64_t length = 0;
  constexpr int64_t kStart = sizeof length;
  if (file.size() >= kStart) std::memcpy(&length, file.data(), kStart);
  if (file.size() < kStart || length > static_cast<std::uint64_t>(file.size() - kStart))
    refuse("it is cut short, or is no safetensors file; download it again");
  const int64_t end = kStart + static_cast<int64_t>(length);
  const Json header =
      within("its header", [&] { return parse_object(file.text().substr(kStart, length)); });
  const Storage data = file.slice(end, file.size() - end);
  StoredTensors tensors;
  for (const auto& entry : header.items()) {
    if (entry.key() == "__metadata__") continue;
    within(fmt::format("the tensor '{}'", entry.key()),
           [&] { tensors[entry.key()] = stored_tensor(entry.value(), data); });
  }
  return tensors;
}

std::string format_safetensors(const std::map<std::string, Tensor>& tensors) {
  Json header{{"__metadata__", {{"format", "pt"}}}};
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const std::size_t start = data.size();
    data += tensor.cast(DType::f32).bytes().text();
    header[name] = {
        {"dtype", "F32"}, {"shape", tensor.shape()}, {"data_offsets", {start, data.size()}}};
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  // Spaces align the data.
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{text.size()});
  return std::string(length.begin(), length.end()) + text + data;
}

Checkpoint open_checkpoint(const fs::path& folder) {
  Checkpoint checkpoint;
  try {
    for (const std::string& name : files_in(folder)) {
      std::error_code ignored;
      if (!fs::is_regular_file(folder / name, ignored)) refuse("{} is missing; download it", name);
      const Storage file = read_file(folder / name);
      checkpoint.tensors.merge(within(name, [&] { return parse_safetensors(file); }));
      checkpoint.files.push_back(folder / name);
    }
    if (!checkpoint.files.empty() && checkpoint.files[0].filename() != kSingleFile)
      checkpoint.files.push_back(folder / kIndexFile);
  } catch (const Error& error) {
    return {.damage = error.what()};
  }
  return checkpoint;
}

}  // namespace anesim::compiler::hub
