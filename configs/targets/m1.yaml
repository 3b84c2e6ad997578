# Apple M1. Its few measurements decide no timing apart from its family's, but its rail draws more.
extends: h13

dram.installed: 8GiB                             # assumed: the least that it is sold with
energy.mac_pj: 2.16                              # fitted in 0.2..4

# Written by scripts/silicon/calibrate.py, for each result's confidence.
validation.networks: 2
validation.operators: 5
validation.median_error: 0.112
validation.p90_error: 0.351
validation.layer_kinds: [attention, conv, depthwise, elementwise, layer_norm, matmul, matvec, pool, reduce, softmax, transpose]
validation.fingerprint: fcd86716ddebc0e31
