#include "anesim/simulator/datapath/instruction_set.hpp"

namespace anesim::simulator {

InstructionSet widest_instruction_set() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw"))
    return InstructionSet::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2"))
    return InstructionSet::avx2;
  if (__builtin_cpu_supports("sse4.2")) return InstructionSet::sse4;
#endif
  return InstructionSet::baseline;
}

InstructionSet& instruction_set() {
  static InstructionSet in_use = widest_instruction_set();
  return in_use;
}

}  // namespace anesim::simulator
