#include "anesim/base/tensor.hpp"

#include "anesim/base/strided_copy.hpp"

namespace anesim {

Tensor::Tensor(DType dtype, Shape shape)
    : storage_(Storage::zeros(checked_mul(element_count(shape), size_of(dtype)))),
      shape_(std::move(shape)),
      strides_(dense_strides(shape_)),
      dtype_(dtype) {}

Tensor::Tensor(Storage storage, DType dtype, Shape shape, Shape strides, int64_t offset,
               Device device)
    : storage_(std::move(storage)),
      shape_(std::move(shape)),
      strides_(std::move(strides)),
      offset_(offset),
      dtype_(dtype),
      device_(device) {
  if (shape_.size() != strides_.size() ||
      std::ranges::any_of(shape_, [](auto n) { return n < 0; })) {
    refuse("{} with {} strides is not a tensor layout", format_shape(shape_), strides_.size());
  }
  if (size() == 0) {
    offset_ = 0;
    return;
  }
  int64_t first = offset_;
  int64_t last = offset_;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    int64_t& end = strides_[axis] < 0 ? first : last;
    end = checked_add(end, checked_mul(shape_[axis] - 1, strides_[axis]));
  }
  if (first < 0 || last >= storage_.size() / size_of(dtype_)) {
    refuse("a {} tensor of {} does not fit its {} bytes of data", name_of(dtype_),
           format_shape(shape_), storage_.size());
  }
}

Tensor Tensor::over(const Storage& storage, DType dtype, const Shape& shape) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(storage.data()) % size_of(dtype) == 0;
  if (dtype == DType::boolean) return over(storage, DType::u8, shape).cast(dtype);
  return {aligned ? storage : Storage::copy_of(storage.text()), dtype, shape, dense_strides(shape)};
}

bool Tensor::is_dense() const {
  int64_t expected = 1;
  for (int64_t axis = rank() - 1; axis >= 0; --axis) {
    if (shape_[axis] != 1 && strides_[axis] != expected) return size() == 0;
    expected *= shape_[axis];
  }
  return true;
}

Storage Tensor::bytes() const {
  const Tensor flat = dense();
  return flat.storage_.slice(flat.offset_ * size_of(dtype_), size() * size_of(dtype_));
}

Tensor Tensor::transpose(const Shape& order) const {
  expect(std::ranges::is_permutation(order, axis_range(0, rank())), "not a permutation");
  return {storage_, dtype_, permuted(shape_, order), permuted(strides_, order), offset_, device_};
}

Tensor Tensor::slice(int64_t axis, int64_t start, int64_t count, int64_t step) const {
  const auto inside = [&](int64_t index) { return index >= 0 && index < shape_.at(axis); };
  expect(count == 0 || (inside(start) && inside(start + (count - 1) * step)), "slice out of range");
  Shape shape = shape_;
  Shape strides = strides_;
  shape.at(axis) = count;
  if (count > 1) strides[axis] *= step;
  return {storage_, dtype_, shape, strides, offset_ + start * strides_[axis], device_};
}

Tensor Tensor::expand(const Shape& shape) const {
  if (broadcast_shapes(shape_, shape) != shape) {
    refuse("{} does not expand to {}", format_shape(shape_), format_shape(shape));
  }
  Shape strides(shape.size(), 0);
  for (int64_t axis = 0; axis < rank(); ++axis) {
    if (shape_[axis] != 1) strides[shape.size() - rank() + axis] = strides_[axis];
  }
  return {storage_, dtype_, shape, strides, offset_, device_};
}

Tensor Tensor::reshape(const Shape& shape) const {
  if (element_count(shape) != size()) {
    refuse("{} does not reshape to {}", format_shape(shape_), format_shape(shape));
  }
  const Tensor flat = dense();
  return {flat.storage_, dtype_, shape, dense_strides(shape), flat.offset_, device_};
}

Tensor Tensor::dense() const {
  if (is_dense()) return *this;
  Tensor result(dtype_, shape_);
  result.assign(*this);
  return result;
}

Tensor Tensor::cast(DType dtype) const {
  if (dtype == dtype_) return dense();
  expect(device_ == Device::cpu, "only a CPU tensor can be converted");
  const Tensor source = dense();
  Tensor result(dtype, shape_);
  visit_dtype(dtype_, [&]<class From>(From) {
    visit_dtype(dtype, [&]<class To>(To) {
      std::ranges::transform(source.elements<From>(), reinterpret_cast<To*>(result.data()),
                             [](From value) { return convert<To>(value); });
    });
  });
  return result;
}

void Tensor::assign(const Tensor& source) const {
  expect(device_ == Device::cpu && source.device_ == Device::cpu, "only CPU tensors can be copied");
  const Tensor from = (source.dtype_ == dtype_ ? source : source.cast(dtype_)).expand(shape_);
  const int64_t element = size_of(dtype_);
  std::vector<CopyLoop> loops;
  loops.reserve(shape_.size());
  for (int64_t axis = 0; axis < rank(); ++axis) {
    loops.push_back({shape_[axis], strides_[axis] * element, from.strides_[axis] * element});
  }
  strided_copy(data(), from.data(), loops, element);
}

}  // namespace anesim
