#include "anesim/base/npy.hpp"

#include <bit>

#include "anesim/base/limits.hpp"

namespace anesim {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

std::string type_code(DType dtype) {
  return fmt::format("{}{}", dtype == DType::boolean ? 'b' : name_of(dtype).front(),
                     size_of(dtype));
}

DType dtype_from_code(std::string_view code) {
  for (const DType dtype : all_of<DType>()) {
    if (is_in_numpy(dtype) && type_code(dtype) == code) return dtype;
  }
  refuse("its dtype '{}' is not a plain float, integer or bool; convert it with astype()", code);
}

/// The text between `open` and `close` that follows `key` in the header's dictionary.
std::string_view header_value(std::string_view header, std::string_view key, char open,
                              char close) {
  const auto at = header.find(fmt::format("'{}'", key));
  const auto first = at == std::string_view::npos ? at : header.find(open, at + key.size() + 2);
  const auto last = first == std::string_view::npos ? first : header.find(close, first + 1);
  if (last == std::string_view::npos) refuse("its .npy header has no '{}'", key);
  return header.substr(first + 1, last - first - 1);
}

Storage swap_bytes(const Storage& data, int64_t element) {
  Storage swapped = Storage::copy_of(data.text());
  for (int64_t at = 0; at < swapped.size(); at += element) {
    std::reverse(swapped.data() + at, swapped.data() + at + element);
  }
  return swapped;
}

}  // namespace

bool is_npy(const Storage& file) { return file.text().starts_with(kMagic); }

Tensor parse_npy(const Storage& file) {
  if (!is_npy(file)) refuse("it is not a .npy file; write it with numpy.save()");
  const int64_t length_size = file.slice(6, 1).text()[0] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, file.slice(8, length_size).data(), length_size);
  const std::string_view header = file.slice(8 + length_size, length).text();

  const std::string_view descr = header_value(header, "descr", '\'', '\'');
  const DType dtype = dtype_from_code(descr.substr(std::min<std::size_t>(1, descr.size())));
  Shape shape;
  for (const auto size : split(header_value(header, "shape", '(', ')'), ',')) {
    if (!trim(size).empty()) shape.push_back(parse_integer(trim(size)));
  }
  check_tensor_size(shape);

  Storage data =
      file.slice(8 + length_size + length, checked_mul(element_count(shape), size_of(dtype)));
  if (descr.front() == '>') data = swap_bytes(data, size_of(dtype));
  if (!trim(header_value(header, "fortran_order", ':', ',')).starts_with("True")) {
    return Tensor::over(data, dtype, shape);
  }
  Shape reversed = axis_range(0, std::ssize(shape));
  std::ranges::reverse(reversed);
  return Tensor::over(data, dtype, permuted(shape, reversed)).transpose(reversed);
}

std::string format_npy(const Tensor& tensor) {
  if (!is_in_numpy(tensor.dtype())) return format_npy(tensor.cast(DType::f32));
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(tensor.dtype()) == 1 ? '|' : '<', type_code(tensor.dtype()),
                  join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
  constexpr int64_t kPreamble = 10;
  header.resize(round_up(kPreamble + std::ssize(header) + 1, 64) - kPreamble - 1, ' ');
  header += '\n';

  std::string file(kMagic);
  file += {'\x01', '\x00', static_cast<char>(header.size() & 0xffU),
           static_cast<char>(header.size() >> 8U)};
  file += header;
  file += tensor.bytes().text();
  return file;
}

}  // namespace anesim
