#include <stdio.h>

extern void defined_nowhere(void);

/* Only this function and what it calls may reach the library. */
static void window(int first, int n, int step, const int *a, int *b) {
  for (int i = first; i < n; i++)
    b[i * step] = a[i] + 1;
}

int main(void) {
  defined_nowhere();
  window(0, 0, 1, 0, 0);
  return puts("the source's own main");
}
