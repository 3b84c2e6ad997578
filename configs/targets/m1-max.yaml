# Apple M1 Max. The family's values were fitted mostly to its rows.
extends: a13
