-- The automatic schedule, with the sizes that only the data can tell.
init("lfc_integrate.c", "lfc_integrate_complex")
auto_schedule({sizes = require("sizes")})
