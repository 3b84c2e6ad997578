#include "anesim/compiler/frontend/hub/hub.hpp"

#include "anesim/base/encoding.hpp"
#include "anesim/base/file.hpp"
#include "anesim/compiler/frontend/hub/decoder.hpp"

namespace anesim::compiler {
namespace {

bool is_hub_config(const ModelFile& file) {
  return lower_case(file.path.extension().string()) == ".json";
}

/// The shape of `input_ids`, on which all the options that give it must agree.
Shape shape_of_ids(const ImportOptions& options, int64_t max_positions) {
  std::vector<Shape> given;
  const auto take = [&](const char* flag, const std::string& name, const Shape& shape) {
    if (name != "input_ids" || shape.size() != 2)
      refuse("{} {}: the model's one input is input_ids, as [batch, sequence]", flag, name);
    given.push_back(shape);
  };
  for (const auto& [name, shape] : options.shapes) take("--shape", name, shape);
  for (const auto& [name, tensor] : options.inputs) {
    take("--input", name, tensor.shape());
    check_input_dtype(name, DType::i64, tensor);
  }
  std::map<std::string, int64_t> dims = hub::default_dims();
  dims["sequence"] = std::min(dims["sequence"], max_positions);
  if (!given.empty()) dims = {{"batch", given[0][0]}, {"sequence", given[0][1]}};
  for (const auto& [name, size] : options.dims) {
    if (!dims.contains(name))
      refuse("--dim {}: the model's dimensions are batch and sequence", name);
    dims[name] = size;
  }
  Shape shape{dims["batch"], dims["sequence"]};
  for (const Shape& other : given) {
    if (other != shape)
      refuse("input_ids cannot be both {} and {}", format_shape(other), format_shape(shape));
  }
  if (std::ranges::min(shape) < 1) refuse("input_ids, {}, has no tokens", format_shape(shape));
  return shape;
}

LoadedModel load_hub_folder(const ModelFile& file) {
  auto model = std::make_shared<hub::LanguageModel>();
  if (is_git_lfs_pointer(file.bytes.text())) refuse("it is a Git LFS pointer; run 'git lfs pull'");
  model->config = hub::parse_config(decode_text(file.bytes.text()));
  if (!file.path.empty()) model->checkpoint = hub::open_checkpoint(file.path.parent_path());
  const auto import = [model](const ImportOptions& options, Remarks& remarks) {
    const Shape ids = shape_of_ids(options, model->config.max_positions);
    hub::check_length(model->config, ids[1], remarks);
    return build_decoder(*model, {.batch = ids[0], .tokens = ids[1], .context = ids[1]}, options,
                         remarks);
  };
  return {import,
          model->checkpoint.files,
          true,
          {{"batch", "sequence"}, {"input_ids"}, {"input_ids"}},
          model};
}

}  // namespace

const FrontEnd kHubFrontEnd{is_hub_config, load_hub_folder};

std::map<std::string, int64_t> hub::default_dims() { return {{"batch", 1}, {"sequence", 128}}; }

}  // namespace anesim::compiler
