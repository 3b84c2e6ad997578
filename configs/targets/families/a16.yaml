# The A16 engine family. The sources are those of a13.yaml.
extends: a14

engine.clock: 2.28GHz                            # fitted in 1.9GHz..2.5GHz
dram.bandwidth: 90GB/s                           # assumed: between the streams of M2 Pro and M5 Pro
weights.decoders: [int8, blockwise, lut4, mask]  # published [B 7]
envelope.max_height: 65536                       # published [B 22]
envelope.max_width: 65536                        # published [B 22]
envelope.validator_rejects: [product_reduction, scatter] # published [B 22]
numerics.slice_hazard: false                     # assumed; [B 3] finds it on M1 and M2
dram.tile_efficiency: 0.689                      # fitted in 0.4..1
host.dispatch.firmware: 16.6us                   # fitted in 5us..60us
