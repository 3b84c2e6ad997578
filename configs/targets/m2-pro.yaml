# Apple M2 Pro. Its rows copy too little to tell the two copy rates apart, so one is inherited.
extends: a14

host.dispatch.firmware: 59.8us                   # fitted in 20us..120us
host.copy_out_bandwidth: 20.1GB/s                # fitted in 2GB/s..60GB/s
energy.mac_pj: 0.512                             # fitted in 0.2..4
energy.static_mw_per_mm2: 526                    # fitted in 30..600
