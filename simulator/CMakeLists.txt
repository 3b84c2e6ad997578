anesim_library(simulator PUBLIC anesim::traces PRIVATE PkgConfig::SystemC hwy::hwy Threads::Threads)
# The SystemC library is built as C++17 and checks at link time that its users say so too.
target_compile_definitions(anesim_simulator PRIVATE SC_CPLUSPLUS=201703L)
