#include "tests/support/files.hpp"

#include <sys/wait.h>

#include <cstdlib>

#include "anesim/base/error.hpp"
#include "anesim/base/file.hpp"

namespace anesim::test {

std::filesystem::path source_dir() { return ANESIM_SOURCE_DIR; }

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "anesim-XXXXXX";
  expect(mkdtemp(pattern.data()) != nullptr, "cannot make a scratch folder");
  folder_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  write_file(path(name), bytes);
  return path(name);
}

std::string Scratch::read(const std::string& name) const {
  return std::string(read_file(path(name)).text());
}

Outcome Scratch::anesim(const std::string& arguments, const std::string& before) const {
  const std::string command = fmt::format("cd '{}' && {} '{}' >.out 2>.err {}", folder_.string(),
                                          before, ANESIM_PROGRAM, arguments);
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
}

}  // namespace anesim::test
