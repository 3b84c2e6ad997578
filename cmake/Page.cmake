# Script mode: writes OUTPUT, a C++ source whose FUNCTION, declared in HEADER, returns one page.
# The page is the HTML file in FILES, with the style sheets and scripts in FILES inlined in order.
set(text.css "")
set(text.js "")
foreach(file IN LISTS FILES)
  cmake_path(GET file EXTENSION LAST_ONLY kind)
  file(READ "${file}" text)
  string(APPEND text${kind} "${text}")
endforeach()
string(REPLACE "/*STYLES*/" "${text.css}" page "${text.html}")
string(REPLACE "/*SCRIPTS*/" "${text.js}" page "${page}")
string(HEX "${page}" hex)
string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
file(WRITE "${OUTPUT}" "#include \"${HEADER}\"
std::string_view ${FUNCTION}() { return \"${escaped}\"; }
")
