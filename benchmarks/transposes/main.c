// One launch, for the profiler. ROWS and COLS come from the command line.
#include "transpose.h"

static float a[ROWS][COLS], b[COLS][ROWS];

int main(void) {
  a[0][COLS - 1] = 1;
  transpose(ROWS, COLS, a, b);
  return b[COLS - 1][0] != 1;
}
