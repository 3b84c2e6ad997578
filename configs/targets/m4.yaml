# Apple M4. Its rows are too long to show the dispatch, which it shares with M5 Pro.
extends: a16

host.copy_in_bandwidth: 11.7GB/s                 # fitted in 4GB/s..60GB/s
host.copy_out_bandwidth: 6.72GB/s                # fitted in 2GB/s..60GB/s
energy.mac_pj: 1.17                              # fitted in 0.2..4
