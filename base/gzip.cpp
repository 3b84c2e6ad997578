#include "anesim/base/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>

#include "anesim/base/error.hpp"
#include "anesim/base/limits.hpp"

namespace anesim {

std::string gunzip(std::string_view bytes) {
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  constexpr std::size_t kStep = 1 << 16;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOnly) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ends(&stream, inflateEnd);
  std::string unpacked;
  for (int status = Z_OK; status != Z_STREAM_END || is_gzip(bytes);) {
    // A file may be several compressed parts in a row.
    if (status == Z_STREAM_END) inflateReset(&stream);
    if (std::ssize(unpacked) > kMostUnpackedBytes)
      refuse("it unpacks to more than the limit of {} bytes", kMostUnpackedBytes);
    unpacked.resize(unpacked.size() + kStep);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = std::min(bytes.size(), kStep);
    stream.next_out = reinterpret_cast<Bytef*>(&unpacked[unpacked.size() - kStep]);
    stream.avail_out = kStep;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      refuse("its gzip data is damaged or cut short; download it again");
    bytes.remove_prefix(reinterpret_cast<const char*>(stream.next_in) - bytes.data());
    unpacked.resize(unpacked.size() - stream.avail_out);
  }
  return unpacked;
}

}  // namespace anesim
