init("lfc_integrate.c", "lfc_integrate_complex")

local schedule = require("schedule")
schedule(2, tunable("blocks", {3, 2, 4}))
