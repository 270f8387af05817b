/* Calls window_host once, and prints what came of it. */
#include "window.h"

#include <stdio.h>

int main(void) {
  int a[4] = {0, 10, 20, 30}, b[4] = {7, 7, 7, 7};
  int status = window_host(1, 4, 1, a, b);
  printf("status=%d b=%d,%d,%d,%d error=%s\n", status, b[0], b[1], b[2], b[3], window_last_error());
}
