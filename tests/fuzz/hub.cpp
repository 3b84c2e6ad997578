// The targets that read a model hub's files.
#include "anesim/compiler/frontend/hub/decoder.hpp"
#include "tests/fuzz/targets.hpp"

namespace anesim::fuzz {

/// A model of few layers and experts is built too, with the inputs of its first call.
void hub_config(std::string_view bytes) {
  const compiler::hub::LanguageModel model{compiler::hub::parse_config(bytes)};
  const compiler::hub::Config& config = model.config;
  if (std::ssize(config.layers) * std::max<int64_t>(config.experts.count, 8) > 64 ||
      config.head_size > 1024)
    return;
  const compiler::hub::Call call{.tokens = 2, .context = 4, .capacities = {8, 4}};
  compiler::Remarks remarks;
  compiler::verify_graph(build_decoder(model, call, {}, remarks));
  position_inputs(config, call, {});
}

void safetensors_file(std::string_view bytes) {
  for (const auto& [name, tensor] : compiler::hub::parse_safetensors(Storage::copy_of(bytes))) {
    if (const auto dtype = tensor.float_dtype())
      Tensor::over(tensor.bytes, *dtype, tensor.shape).cast(DType::f32);
  }
}

}  // namespace anesim::fuzz
