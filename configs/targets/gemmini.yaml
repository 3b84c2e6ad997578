# Gemmini's default 16x16 array, on a Rocket system with an L2 cache.
# scripts/systolic/gemmini.py rewrites each value marked "fitted in LOW..HIGH"; see docs/design/systolic.md.
# What is not stated here is generic's assumption.
# [G] H. Genc et al., "Gemmini: Enabling Systematic Deep-Learning Architecture Evaluation via Full-Stack
#     Integration", DAC 2021, and the default configuration in ucb-bar/gemmini (BSD).
# [D] C. Hong, Q. Huang, G. Dinh, M. Subedar and Y. S. Shao, "DOSA", MICRO 2023 (ucb-bar/dosa).
extends: generic

engine:
  array: systolic
  clock: 1GHz                  # assumed; the measurements are of cycles
  cores: 1                     # published [G]
  rows: 16                     # published [G]
  columns: 16                  # published [G]
  dataflow: weight-stationary  # published [D]
  overlap_loads: true          # published [G]: each cell holds two weights
  packs_taps: false            # published [D]: only input channels are spread over the rows
  instruction_length: 16       # published [G]: an instruction multiplies by at most 16 rows
  instruction_cycles: 8.44     # fitted in 2..16
  task_overhead: 6240          # fitted in 100..20000
  kernel_memory: 0B            # published [G]: one scratchpad holds inputs and weights
  accumulator_memory: 64KiB    # published [G]
  formats: [int8]              # published [G]
  int8_rate: 1                 # published [G]

layout:                        # published [G]: its library takes NHWC images and HWIO weights
  channels_last: true
  filters_last: true

weights.decoders: []           # published [G]
planar.lanes: 16               # assumed: one for each column

sram:
  size: 256KiB                 # published [G]
  banks: 4                     # published [G]
  bank_width: 16B              # published [G]: a row of the array
  row_alignment: 1B            # assumed

dram:
  bandwidth: 6.92GB/s          # fitted in 2GB/s..16GB/s
  latency: 100ns               # assumed
  burst: 64B                   # published [G]: a line of the cache
  run_overhead: 27             # fitted in 1..200
  write_cost: 3                # fitted in 1..4

cache:
  size: 512KiB                 # published [G]
  share: 1                     # assumed
  bandwidth: 37.4GB/s          # fitted in 4GB/s..64GB/s

dma.width: 16B                 # published [G]: the bus has 128 bits
