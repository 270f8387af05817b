#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPECT(condition)                                                                          \
  ((condition) ? (void)0                                                                           \
               : (fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition), exit(1)))

#define PAGE_INTS ((int)(sysconf(_SC_PAGESIZE) / sizeof(int)))

/* Whole pages of ints that count from 0, between two pages that cannot be touched. */
static inline int *fenced(int pages) {
  size_t page = PAGE_INTS * sizeof(int);
  int *all = (int *)mmap(NULL, (pages + 2) * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int *cells = all + PAGE_INTS;
  EXPECT(all != MAP_FAILED && mprotect(cells, pages * page, PROT_READ | PROT_WRITE) == 0);
  for (int i = 0; i < pages * PAGE_INTS; i++)
    cells[i] = i;
  return cells;
}
