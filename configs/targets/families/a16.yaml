# The A16 engine family. The sources are those of a13.yaml.
extends: a14

engine.clock: 2.26GHz                            # fitted in 1.9GHz..2.5GHz
dram.bandwidth: 67.8GB/s                         # fitted in 50GB/s..120GB/s
weights.decoders: [int8, blockwise, lut4, mask]  # published [B 7]
envelope.max_height: 65536                       # published [B 22]
envelope.max_width: 65536                        # published [B 22]
envelope.validator_rejects: [product_reduction, scatter] # published [B 22]
numerics.slice_hazard: false                     # assumed; [B 3] finds it on M1 and M2
