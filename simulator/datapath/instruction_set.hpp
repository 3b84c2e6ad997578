// Which version of the vector loops runs. Highway's own dispatch lives in a shared library that
// calibrates a timer as it loads, which would add 5 ms to every command.
#pragma once

#include <cstdint>

namespace anesim::simulator {

/// From the narrowest to the widest. `baseline` is what the compiler's flags assume.
enum class InstructionSet : std::uint8_t { baseline, sse4, avx2, avx512 };

/// The widest that this processor has.
InstructionSet widest_instruction_set();

/// The one in use. It starts as the widest, and a test may lower it between runs.
InstructionSet& instruction_set();

}  // namespace anesim::simulator
