// Scratch folders, the checkout, and the command line as a user runs it.
#pragma once

#include <filesystem>
#include <string>

namespace anesim::test {

std::filesystem::path source_dir();

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// A folder that is removed with its contents.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name) const { return folder_ / name; }
  std::string write(const std::string& name, std::string_view bytes) const;
  std::string read(const std::string& name) const;

  /// Runs `BEFORE anesim ARGUMENTS` through the shell, in this folder.
  Outcome anesim(const std::string& arguments, const std::string& before = "") const;

 private:
  std::filesystem::path folder_;
};

}  // namespace anesim::test
