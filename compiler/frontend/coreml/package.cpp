#include "anesim/compiler/frontend/coreml/package.hpp"

#include <zip.h>

#include "anesim/base/limits.hpp"
#include "anesim/compiler/frontend/external_files.hpp"
#include "anesim/compiler/frontend/hub/json_file.hpp"

namespace anesim::compiler::coreml {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifest = "Manifest.json";

class ZipFile {
 public:
  explicit ZipFile(Storage bytes) : bytes_(std::move(bytes)) {
    zip_source_t* source = zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, nullptr);
    archive_.reset(source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!archive_) zip_source_free(source);
  }

  /// A damaged archive has none. The shadow copies that macOS adds are left out.
  std::vector<fs::path> names() const {
    std::vector<fs::path> found;
    const int64_t count = archive_ ? zip_get_num_entries(archive_.get(), 0) : 0;
    if (count > kMostZipEntries) refuse("it has more than the limit of {} files", kMostZipEntries);
    for (int64_t i = 0; i < count; ++i) {
      const char* name = zip_get_name(archive_.get(), i, 0);
      if (name != nullptr && !std::string_view(name).starts_with("__MACOSX"))
        found.emplace_back(name);
    }
    return found;
  }

  std::optional<Storage> read(const std::string& name) {
    zip_stat_t status;
    if (zip_stat(archive_.get(), name.c_str(), 0, &status) != 0) return std::nullopt;
    if (status.size > static_cast<std::uint64_t>(room_))
      refuse("it unpacks to more than the limit of {} bytes; unzip it first", kMostUnpackedBytes);
    const Storage bytes = Storage::zeros(static_cast<int64_t>(status.size));
    room_ -= bytes.size();
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen(archive_.get(), name.c_str(), 0), zip_fclose);
    // The checksum is compared only once a read meets the end.
    char beyond = 0;
    if (!file || zip_fread(file.get(), bytes.data(), status.size) != bytes.size() ||
        zip_fread(file.get(), &beyond, 1) != 0)
      refuse("its file '{}' is damaged, or needs a password", printable(name));
    return bytes;
  }

 private:
  Storage bytes_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
  int64_t room_ = kMostUnpackedBytes;
};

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
