# The A14 engine family. The sources are those of a13.yaml.
extends: a13

engine.clock: 1.66GHz                            # fitted in 1.6GHz..2.1GHz
engine.winograd_speedup: 1.17                    # fitted in 1..2.25
dram.bandwidth: 54GB/s                           # published [B]: the rate of the weight stream
weights.decoders: [int8, lut4, mask]             # published [B 7]
envelope.validator_rejects: [product_reduction, scatter, sin_cos] # published [B 22]
