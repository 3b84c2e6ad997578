title: Context length against cache format
models: [llama-3.2-1b]
target: m4
set: {weight_format: lut4, new_tokens: 64}
space:
  prompt_tokens: [500, 2000, 7000, 30000]
  kv_format: [fp16, fp8, int8, int4]
baseline: {kv_format: fp16}
objectives: [max tokens_per_second, kv_cache_bytes]
