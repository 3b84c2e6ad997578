# The A17 engine family. The sources are those of a13.yaml.
extends: a16

engine.clock: 2.05GHz                            # fitted in 1.89GHz..2.6GHz
engine.winograd_speedup: 1.68                    # fitted in 1..2.25
sram.size: 4608KiB                               # published [B]: the measured working set of 4.72 MB
dram.bandwidth: 150GB/s                          # published [B]: the rate of the weight stream
dram.tile_efficiency: 0.544                      # fitted in 0.4..1
weights.decoders: [int8, blockwise, lut4, lut8, mask] # published [B 7]
numerics.mac_subnormals: true                    # published [B 3]
weights.scan_rate: 76.8                          # fitted in 16..256
