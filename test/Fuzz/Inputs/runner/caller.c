// The rest of a program whose function `f` has random host code. Its callbacks use memory that `f`
// does not pass to them.

#include <stdio.h>
#include <stdlib.h>

unsigned f(int n, unsigned *a, unsigned *b, unsigned *c, void (*hook)(void));

static unsigned *arrays[3], *remembered;
static int size, hooks;

unsigned blend(unsigned x, unsigned y) { return x < y ? (x * 5) + y : x ^ y; }

void remember(unsigned *scalar) { remembered = scalar; }

unsigned inspect(unsigned *array, int n) {
  unsigned hash = 0;
  for (int i = 0; i <= n; i++)
    hash = (hash * 31) + array[i];
  array[n / 3] += ++hooks;
  return hash;
}

static void hook(void) { *remembered += inspect(arrays[hooks % 3], size); }

int main(void) {
  static const int sizes[] = {0, 1, 7, 64, 301, 301};
  for (unsigned call = 0; call < sizeof sizes / sizeof *sizes; call++) {
    size = sizes[call];
    unsigned *cells = malloc(sizeof *cells * 3 * (size + 1));
    for (int i = 0; i < 3 * (size + 1); i++)
      cells[i] = (i + call) * 2654435761U >> 7;
    for (long k = 0; k < 3; k++)
      arrays[k] = cells + (k * (size + 1));
    // The last call passes one array twice.
    unsigned result = f(size, arrays[0], arrays[1], arrays[call == 5 ? 0 : 2], hook);
    printf("n=%d: %u %u\n", size, result, inspect(cells, (3 * size) + 2));
    free(cells);
  }
  return 0;
}
