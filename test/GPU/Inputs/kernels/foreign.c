void foreign(int n, int *cells) {
  for (int i = 0; i < n; i++)
    cells[i] = 0;
}
