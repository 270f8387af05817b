void lookup(int h, int w, const float table[h][w], const int column[h], float out[h]) {
  for (int y = 0; y < h; y++)
    out[y] = table[y][column[y]];
}
