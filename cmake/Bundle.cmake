# Script mode: writes OUTPUT, a C++ source that holds each of FILES as a BundledFile.
set(arrays "")
set(entries "")
set(index 0)
foreach(file IN LISTS FILES)
  cmake_path(GET file STEM LAST_ONLY name)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  if(file MATCHES "\\.yaml$")
    # Most of a target's text is comments, which yaml-cpp would scan at the start of every run.
    file(READ "${file}" text)
    string(REGEX REPLACE "(^|\n| +)#[^\n]*" "\\1" text "${text}")
    string(REGEX REPLACE " +\n" "\n" text "${text}")
    string(HEX "${text}" hex)
  else()
    file(READ "${file}" hex HEX)
  endif()
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  string(APPEND arrays "const char k${index}[] = \"${escaped}\";\n")
  string(APPEND entries "  {\"${folder}\", \"${name}\", {k${index}, sizeof k${index} - 1}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"anesim/base/bundled.hpp\"
namespace {
${arrays}
constexpr anesim::BundledFile kFiles[] = {
${entries}};
}
std::span<const anesim::BundledFile> anesim::bundled_files() { return kFiles; }
")
