// Which directives vouch for their loops. None needs -fopenmp.
// RUN: gpuopt-translate --import-c %s | FileCheck %s --implicit-check-not=c.parallel

void loops(int n, int safe, const int *to, int *a, int *b) {
  int own[8], *row;
  // CHECK: } {c.parallel, gpuopt.name = "inner"
  // CHECK: } {c.parallel, gpuopt.name = "outer"
#pragma omp parallel for collapse(2) if (n > 100)
  for (int outer = 0; outer < n; outer++)
    for (int inner = 0; inner < n; inner++)
      for (int deeper = 0; deeper < 2; deeper++)
        a[to[outer] + to[inner]] += deeper;

#pragma omp parallel private(row)
  {
    // CHECK: } {c.parallel, gpuopt.name = "shared"
#pragma omp for
    for (int shared = 0; shared < n; shared++) {
      row = a + to[shared];
      *row = 1;
    }
    int scratch[8];
#pragma omp for
    for (int i = 0; i < n; i++) {
      scratch[to[i]] = i;
      b[i] = scratch[to[i]];
    }
  }

  // CHECK: } {c.parallel, gpuopt.name = "lane"
#pragma omp simd
  for (int lane = 0; lane < n; lane++)
    a[to[lane]] += b[lane];
#pragma omp simd
  for (int i = 1; i < n; i++) {
    a[to[i]] = i;
    b[i] = a[to[i - 1]];
  }

#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    a[to[i]]++;
  }
#pragma omp parallel for reduction(+ : a[0 : 8])
  for (int i = 0; i < n; i++)
    a[to[i]]++;
#pragma omp parallel for private(own)
  for (int i = 0; i < n; i++) {
    own[to[i]] = i;
    b[i] = own[to[i]];
  }
#pragma omp parallel for if (safe)
  for (int i = 0; i < n; i++)
    a[to[i]]++;
#pragma omp for
  for (int i = 0; i < n; i++)
    a[to[i]]++;
}
