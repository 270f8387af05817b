init("lfc_integrate.c", "lfc_integrate_real")

local schedule = require("schedule")
schedule(4, tunable("blocks", {2, 3}))
