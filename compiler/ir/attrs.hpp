// The named attributes of a node.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "anesim/base/shape.hpp"

namespace anesim::compiler {

struct Attr {
  std::string name;
  std::variant<int64_t, double, std::string, Shape> value;

  bool operator==(const Attr&) const = default;
};

/// The getters refuse an attribute that is absent or of another type.
class Attrs {
 public:
  Attrs() = default;
  Attrs(std::initializer_list<Attr> attrs) : attrs_(attrs) {}

  bool has(std::string_view name) const { return find(name) != nullptr; }
  int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  const std::string& word(std::string_view name) const;
  const Shape& list(std::string_view name) const;

  int64_t integer(std::string_view name, int64_t absent) const {
    return has(name) ? integer(name) : absent;
  }
  double real(std::string_view name, double absent) const {
    return has(name) ? real(name) : absent;
  }
  std::string word(std::string_view name, const std::string& absent) const {
    return has(name) ? word(name) : absent;
  }
  Shape list(std::string_view name, const Shape& absent) const {
    return has(name) ? list(name) : absent;
  }

  void set(Attr attr);

  auto begin() const { return attrs_.begin(); }
  auto end() const { return attrs_.end(); }
  bool operator==(const Attrs&) const = default;

 private:
  const Attr* find(std::string_view name) const;

  template <class T>
  const T& get(std::string_view name, std::string_view kind) const;

  std::vector<Attr> attrs_;
};

}  // namespace anesim::compiler
