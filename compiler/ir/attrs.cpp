#include "anesim/compiler/ir/attrs.hpp"

#include <algorithm>

#include "anesim/base/limits.hpp"

namespace anesim::compiler {

const Attr* Attrs::find(std::string_view name) const {
  const auto found = std::ranges::find(attrs_, name, &Attr::name);
  return found == attrs_.end() ? nullptr : &*found;
}

template <class T>
const T& Attrs::get(std::string_view name, std::string_view kind) const {
  const Attr* attr = find(name);
  if (attr == nullptr) refuse("the attribute '{}' is missing", name);
  const T* value = std::get_if<T>(&attr->value);
  if (value == nullptr) refuse("the attribute '{}' must be {}", name, kind);
  return *value;
}

int64_t Attrs::integer(std::string_view name) const { return get<int64_t>(name, "an integer"); }
const std::string& Attrs::word(std::string_view name) const {
  return get<std::string>(name, "text");
}
const Shape& Attrs::list(std::string_view name) const {
  return get<Shape>(name, "a list of integers");
}

double Attrs::real(std::string_view name) const {
  const Attr* attr = find(name);
  if (attr != nullptr && std::holds_alternative<int64_t>(attr->value))
    return static_cast<double>(integer(name));
  return get<double>(name, "a number");
}

void Attrs::set(Attr attr) {
  const auto found = std::ranges::find(attrs_, attr.name, &Attr::name);
  if (found != attrs_.end()) {
    *found = std::move(attr);
    return;
  }
  if (attrs_.size() >= kMostAttributes)
    refuse("a node has more than the limit of {} attributes", kMostAttributes);
  attrs_.push_back(std::move(attr));
}

}  // namespace anesim::compiler
