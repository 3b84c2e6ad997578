# Script mode: writes OUTPUT, a C++ source that names this version and a hash of its SOURCES.
set(hashes "")
foreach(source IN LISTS SOURCES)
  file(SHA256 "${source}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING "${hash}" 0 16 hash)
file(WRITE "${OUTPUT}" "#include \"anesim/driver/version.hpp\"
std::string_view anesim::version() { return \"${VERSION}\"; }
std::string_view anesim::build_hash() { return \"${hash}\"; }
")
