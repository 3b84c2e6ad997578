# No real chip: an M1 that has every weight format and number format, for trying new ones.
extends: m1

dram.installed: 0B
engine.formats: [fp16, int8, bf16, fp8-e4m3, fp8-e5m2, int4, mxfp8, mxfp4, mxint8]

weights:
  decoders: [int8, blockwise, lut4, lut8, mask, sparse]
  mask_min_zeros: 0
  scan_rate: 4096

validation: {networks: 0, operators: 0}
