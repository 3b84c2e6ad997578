#include "anesim/compiler/frontend/other_formats.hpp"

namespace anesim::compiler {
namespace {

struct OtherFormat {
  std::string_view name;
  std::string_view extensions;  ///< With spaces between them.
  std::size_t offset;
  std::string_view magic;   ///< The bytes at `offset`. If it is empty, the extension decides.
  std::string_view member;  ///< For a zip archive, part of the name of one of its first files.
  std::string_view remedy;
};

constexpr std::string_view kZip = "PK\x03\x04";
constexpr std::string_view kFromTorch = "load it in PyTorch and export it with torch.onnx.export";
constexpr std::string_view kFromHub =
    "export the model that it belongs to with 'optimum-cli export onnx'";
constexpr std::string_view kFromKeras =
    "load it in Keras and save it with model.export('model.onnx', format='onnx')";
constexpr std::string_view kSaveAsCsv = "save the sheet as CSV";
constexpr std::string_view kUseSource = "give the ONNX file that it was made from";
constexpr std::string_view kUnpack = "unpack it, and give the model that is in it";

// clang-format off
constexpr auto kOtherFormats = std::to_array<OtherFormat>({
  {"a TensorFlow Lite model", ".tflite", 4, "TFL3", "", "convert it with 'python -m tf2onnx.convert --tflite FILE --output model.onnx'"},
  {"a GGUF file of weights", ".gguf", 0, "GGUF", "", kFromHub},
  {"a safetensors file of weights", ".safetensors", 8, "{\"", "", "give the folder that has it and its config.json"},
  {"a PyTorch checkpoint", ".pt .pth .pt2 .ckpt", 0, kZip, "data.pkl", kFromTorch},
  {"a Python pickle, such as an older PyTorch checkpoint", ".pkl .pickle", 0, "\x80\x02", "", kFromTorch},
  {"an ExecuTorch program", ".pte", 4, "ET12", "", kFromTorch},
  {"a Keras or HDF5 file", ".h5 .hdf5 .keras", 0, "\x89HDF", "", kFromKeras},
  {"a model in ONNX Runtime's own format", ".ort", 4, "ORTM", "", kUseSource},
  {"a TensorRT engine", ".engine .plan .trt", 0, "ftrt", "", kUseSource},
  {"an Excel spreadsheet", ".xlsx .xlsm", 0, kZip, "xl/", kSaveAsCsv},
  {"an Excel spreadsheet", ".xls", 0, "\xd0\xcf\x11\xe0", "", kSaveAsCsv},
  {"a spreadsheet", ".ods .numbers", 0, kZip, "opendocument.spreadsheet", kSaveAsCsv},
  {"a NumPy array", ".npy .npz", 0, "\x93NUMPY", "", "give a model first, and an array with --input NAME=FILE"},
  {"a web page", ".html .htm", 0, "<!DOCTYPE html", "", "download the raw file and not the page that shows it"},
  {"a YAML file", ".yaml .yml", 0, "", "", "give a target with --target, and a sweep to 'anesim sweep'"},
  {"a zip archive", ".zip", 0, kZip, "", kUnpack},
  {"a compressed archive", ".gz .tgz .xz .bz2 .tar", 0, "\x1f\x8b", "", kUnpack},
});
// clang-format on

bool has_magic(const OtherFormat& format, std::string_view bytes) {
  constexpr std::size_t kSearched = 1 << 16;
  // Text at an offset could be a cell of a layer table, but these formats have a zero before it.
  const bool is_binary = format.offset == 0 || bytes.substr(0, format.offset).ends_with('\0');
  return !format.magic.empty() && bytes.size() > format.offset && is_binary &&
         bytes.substr(format.offset).starts_with(format.magic) &&
         bytes.substr(0, kSearched).find(format.member) != std::string_view::npos;
}

}  // namespace

void refuse_other_format(const ModelFile& file) {
  const std::string extension = lower_case(file.path.extension().string());
  const std::string_view bytes = file.bytes.text();
  const auto* found = std::ranges::find_if(kOtherFormats, [&](const OtherFormat& format) {
    return std::ranges::count(split(format.extensions, ' '), extension) > 0;
  });
  // An ONNX file starts with the byte 8, and is read whatever it is called.
  if (bytes.starts_with('\x08')) return;
  if (found == kOtherFormats.end())
    found = std::ranges::find_if(kOtherFormats, [&](auto& f) { return has_magic(f, bytes); });
  if (found != kOtherFormats.end())
    refuse("it is {}, which anesim does not read; {}", found->name, found->remedy);
}

}  // namespace anesim::compiler
