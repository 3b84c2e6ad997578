// The results of a sweep in SQLite, each kept as soon as it is known.
#pragma once

#include <filesystem>
#include <optional>

#include "anesim/driver/sweep/job.hpp"

struct sqlite3;

namespace anesim::sweep {

class Store {
 public:
  struct Entry {
    std::string key;
    std::string model;
    std::string model_hash;
    std::string build;
    std::string job;
    Outcome outcome;
  };

  /// Makes the file if there is none. Refuses one that is no store, or a newer version's.
  explicit Store(std::filesystem::path path);

  std::optional<Outcome> find(const std::string& key) const;
  void put(const Entry& entry);

 private:
  using Row = std::vector<std::string>;

  /// The first row of the result, if it has one.
  std::optional<Row> execute(const char* sql, const Row& arguments = {}) const;

  std::filesystem::path path_;
  std::shared_ptr<sqlite3> database_;
};

}  // namespace anesim::sweep
