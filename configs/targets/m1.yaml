# Apple M1. Its few rows decide no timing apart from its family's, but its rail draws more.
extends: a13

energy.mac_pj: 2.15                              # fitted in 0.2..4
