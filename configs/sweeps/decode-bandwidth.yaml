# One decode step, with the KV cache as state. The research target streams every format.
title: Bandwidth against weight format for LLM decode
models: [llama-decode]
target: research
set:
  state.past.*: present.*
space:
  weight_format: [fp16, int8, int4-block, lut4]
  dram.bandwidth: [12.5GB/s, 25GB/s, 50GB/s, 100GB/s, 200GB/s, 400GB/s]
baseline: {weight_format: fp16}
objectives: [latency_us, energy_uj]
