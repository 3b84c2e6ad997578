# Apple M4.
extends: a16

host.dispatch.firmware: 10us                     # fitted in 10us..120us
host.copy_in_bandwidth: 11.8GB/s                 # fitted in 4GB/s..60GB/s
host.copy_out_bandwidth: 6.83GB/s                # fitted in 2GB/s..60GB/s
energy.mac_pj: 1.18                              # fitted in 0.2..4
