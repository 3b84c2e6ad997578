// The JSON of a model hub's files, read with refusals that name the key.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace anesim::compiler::hub {

using Json = nlohmann::json;

/// Refuses text that is not a JSON object, or that passes the limits on size and nesting.
Json parse_object(std::string_view text);

/// Whether the object has the key, with a value other than null.
bool is_set(const Json& object, const std::string& key);

/// Each refuses a key that is not set, or whose value is of another kind.
int64_t count_at(const Json& object, const std::string& key, int64_t least = 1);
double positive_at(const Json& object, const std::string& key);
bool flag_at(const Json& object, const std::string& key);
std::string text_at(const Json& object, const std::string& key);
const Json& list_at(const Json& object, const std::string& key);
const Json& object_at(const Json& object, const std::string& key);

inline double positive_or(const Json& object, const std::string& key, double otherwise) {
  return is_set(object, key) ? positive_at(object, key) : otherwise;
}
inline int64_t count_or(const Json& object, const std::string& key, int64_t otherwise) {
  return is_set(object, key) ? count_at(object, key) : otherwise;
}

}  // namespace anesim::compiler::hub
