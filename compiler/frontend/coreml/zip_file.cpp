#include "anesim/compiler/frontend/coreml/zip_file.hpp"

#include <unzip.h>

#include <climits>
#include <cstdio>

#include "anesim/base/error.hpp"
#include "anesim/base/text.hpp"

namespace anesim::compiler::coreml {
namespace {

unzFile open_archive(const Storage& bytes) {
  zlib_filefunc64_def functions;
  fill_fopen64_filefunc(&functions);
  functions.zopen64_file = [](void*, const void* opened, int) -> void* {
    const auto& archive = *static_cast<const Storage*>(opened);
    return fmemopen(archive.data(), archive.size(), "r");
  };
  return unzOpen2_64(&bytes, &functions);
}

/// Returns whether the current file filled `bytes` and matched its checksum.
bool unpack_current(unzFile archive, const Storage& bytes) {
  if (unzOpenCurrentFile(archive) != UNZ_OK) return false;
  int64_t done = 0;
  for (int count = 1; done < bytes.size() && count > 0; done += std::max(count, 0)) {
    count = unzReadCurrentFile(archive, bytes.data() + done,
                               std::min<int64_t>(bytes.size() - done, INT_MAX));
  }
  return unzCloseCurrentFile(archive) == UNZ_OK && done == bytes.size();
}

}  // namespace

ZipFile::ZipFile(Storage bytes)
    : bytes_(std::move(bytes)), archive_(open_archive(bytes_), unzClose) {
  if (archive_) list_entries();
}

void ZipFile::list_entries() {
  // The format gives a name's length 16 bits.
  std::string name(UINT16_MAX, '\0');
  int status = unzGoToFirstFile(archive_.get());
  for (int64_t count = 0; status == UNZ_OK; status = unzGoToNextFile(archive_.get())) {
    if (++count > kMostZipEntries)
      refuse("it has more than the limit of {} files", kMostZipEntries);
    unz_file_info64 info;
    if (unzGetCurrentFileInfo64(archive_.get(), &info, name.data(), name.size(), nullptr, 0,
                                nullptr, 0) != UNZ_OK)
      break;
    entries_.emplace(name.substr(0, info.size_filename),
                     Entry{unzGetOffset64(archive_.get()), info.uncompressed_size});
  }
  if (status != UNZ_END_OF_LIST_OF_FILE) entries_.clear();
}

std::vector<std::filesystem::path> ZipFile::names() const {
  std::vector<std::filesystem::path> found;
  for (const auto& [name, entry] : entries_) {
    if (!name.starts_with("__MACOSX")) found.emplace_back(name);
  }
  return found;
}

std::optional<Storage> ZipFile::read(const std::string& name) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  const auto [offset, size] = found->second;
  if (size > static_cast<std::uint64_t>(room_))
    refuse("it unpacks to more than the limit of {} bytes; unzip it first", kMostUnpackedBytes);
  const Storage bytes = Storage::zeros(static_cast<int64_t>(size));
  room_ -= bytes.size();
  if (unzSetOffset64(archive_.get(), offset) != UNZ_OK || !unpack_current(archive_.get(), bytes)) {
    refuse("its file '{}' is damaged, needs a password, or is not compressed with deflate",
           printable(name));
  }
  return bytes;
}

}  // namespace anesim::compiler::coreml
