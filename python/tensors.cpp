// Tensors cross in both directions as views, which keep their owner alive.
#include <nanobind/ndarray.h>

#include "anesim/base/tensor.hpp"
#include "bindings.hpp"

namespace anesim::python {
namespace {

using Array = nb::ndarray<nb::ro, nb::device::cpu>;

nb::dlpack::dtype dlpack_type(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = is_signed(dtype) ? Code::Int : Code::UInt;
  if (is_float(dtype)) code = dtype == DType::bf16 ? Code::Bfloat : Code::Float;
  if (dtype == DType::boolean) code = Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

Tensor view_of(const Array& array) {
  constexpr auto kTypes = all_of<DType>();
  const auto* dtype = std::ranges::find(kTypes, array.dtype(), dlpack_type);
  if (dtype == kTypes.end()) refuse("its dtype is not a float, an integer or bool");
  const Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  if (element_count(shape) == 0) return {*dtype, shape};

  // With a negative stride, the first element is not the lowest in memory.
  Shape strides;
  int64_t before = 0;
  int64_t after = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(array.stride(axis));
    (strides[axis] < 0 ? before : after) += (shape[axis] - 1) * std::abs(strides[axis]);
  }
  const int64_t width = size_of(*dtype);
  auto* first = static_cast<std::byte*>(const_cast<void*>(array.data()));
  Storage storage({first - before * width, first + (after + 1) * width},
                  std::make_shared<Array>(array));
  if (reinterpret_cast<std::uintptr_t>(first) % width != 0)
    storage = Storage::copy_of(storage.text());
  return {storage, *dtype, shape, strides, before};
}

/// NumPy has no bfloat16, so that is widened.
nb::ndarray<nb::numpy> to_numpy(const Tensor& tensor) {
  auto* kept = new Tensor(is_in_numpy(tensor.dtype()) ? tensor : tensor.cast(DType::f32));
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  const std::vector<std::size_t> shape(kept->shape().begin(), kept->shape().end());
  return {kept->data(), shape.size(),           shape.data(),
          owner,        kept->strides().data(), dlpack_type(kept->dtype())};
}

}  // namespace

void bind_tensors(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def("__init__", [](Tensor* self, const Array& array) { new (self) Tensor(view_of(array)); })
      .def("numpy", to_numpy);
}

}  // namespace anesim::python
