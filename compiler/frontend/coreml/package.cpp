#include "anesim/compiler/frontend/coreml/package.hpp"

#include "anesim/compiler/frontend/coreml/zip_file.hpp"
#include "anesim/compiler/frontend/external_files.hpp"
#include "anesim/compiler/frontend/hub/json_file.hpp"

namespace anesim::compiler::coreml {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifest = "Manifest.json";

bool is_zip(const ModelFile& file) { return file.bytes.text().starts_with("PK\x03\x04"); }

/// The manifests, or else the plain models, or else the marks of compiled ones.
std::vector<fs::path> models_in(const ZipFile& zip) {
  const std::vector<fs::path> names = zip.names();
  std::vector<fs::path> found;
  for (const std::string_view mark :
       {kManifest, std::string_view(".mlmodel"), std::string_view("coremldata.bin")}) {
    std::ranges::copy_if(names, std::back_inserter(found), [&](const fs::path& name) {
      return name.filename() == mark || name.extension() == mark;
    });
    if (!found.empty()) break;
  }
  return found;
}

[[noreturn]] void refuse_compiled_model() {
  refuse(
      "it is a compiled Core ML model (.mlmodelc), whose format Apple does not publish; give the "
      ".mlpackage or .mlmodel that it was compiled from");
}

/// `find` takes paths from the folder of `root`, which is a manifest or a specification.
Package open_root(const fs::path& root, const Storage& bytes, const FileFinder& find) {
  const auto inside = [find](const fs::path& path) {
    const fs::path plain = path.lexically_normal();
    if (plain.is_absolute() || plain.empty() || *plain.begin() == "..")
      refuse("the path '{}' leaves the package", printable(path.string()));
    return find(plain.string());
  };
  if (root.filename() != kManifest) return {bytes, inside};
  const fs::path path = within(kManifest, [&] { return specification_path(bytes.text()); });
  const std::optional<Storage> specification = inside(path);
  if (!specification) refuse("the package lacks its model, '{}'", printable(path.string()));
  return {*specification,
          [=](const std::string& name) { return inside(path.parent_path() / name); }};
}

}  // namespace

std::string specification_path(std::string_view manifest) {
  const hub::Json json = hub::parse_object(manifest);
  const hub::Json& item = hub::object_at(hub::object_at(json, "itemInfoEntries"),
                                         hub::text_at(json, "rootModelIdentifier"));
  return fs::path("Data") / hub::text_at(item, "path");
}

bool is_core_ml(const ModelFile& file) {
  return file.path.filename() == kManifest ||
         lower_case(file.path.extension().string()) == ".mlmodel" ||
         (is_zip(file) && !models_in(ZipFile(file.bytes)).empty());
}

void refuse_compiled(const fs::path& folder) {
  std::error_code ignored;
  if (fs::exists(folder / "coremldata.bin", ignored) ||
      (folder / "").parent_path().extension() == ".mlmodelc")
    refuse_compiled_model();
}

Package open_package(const ModelFile& file) {
  const auto files = std::make_shared<std::vector<fs::path>>();
  Package package;
  if (is_zip(file)) {
    const auto zip = std::make_shared<ZipFile>(file.bytes);
    const std::vector<fs::path> models = models_in(*zip);
    if (models.empty()) refuse("the archive is damaged, or has no Core ML model");
    if (models[0].filename() == "coremldata.bin") refuse_compiled_model();
    if (models.size() > 1)
      refuse("the archive has {} models; unzip it, and give one", models.size());
    package = open_root(models[0], zip->read(models[0]).value_or(Storage()),
                        [zip, folder = models[0].parent_path()](const std::string& path) {
                          return zip->read(folder / path);
                        });
  } else {
    package = open_root(file.path, file.bytes, [files, root = file.path](const std::string& path) {
      auto found = root.empty() ? std::nullopt : open_beside(root, path);
      if (found) files->push_back(root.parent_path() / path);
      return found;
    });
  }
  package.files = files;
  return package;
}

}  // namespace anesim::compiler::coreml
