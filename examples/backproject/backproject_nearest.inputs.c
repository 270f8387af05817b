#include "backproject_linear.inputs.c"
