init("lfc_integrate.c", "lfc_integrate_complex")

local schedule = require("schedule")
schedule(tunable("vectors", {2, 1}), tunable("warps", {6, 4, 8}))
