# Gives libFuzzer its coverage counters in the code that reads files. They slow inner loops
# severalfold, so the rest, which the tests of the same build spend their time in, goes without.
foreach(library base isa compiler)
  get_target_property(sources anesim_${library} SOURCES)
  list(FILTER sources EXCLUDE REGEX "/compiler/(passes|schedule|emit)/|/compiler/eval/linear\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "/base/(fmt_instances|hash|strided_copy)\\.cpp$|bundled\\.cpp$")
  set_property(SOURCE ${sources} TARGET_DIRECTORY anesim_${library}
    APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endforeach()
