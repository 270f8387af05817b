"""Random pairs of products, of which the second multiplies what the first has made."""

import random

# Rows, columns, and the terms of the first product. The large ones suit asynchronous products.
TILES = ((32, 32, 16), (32, 24, 16), (64, 32, 64), (64, 64, 64), (64, 64, 64), (128, 64, 64))


def random_chain(
    rng: random.Random, factor: str, total: str, precision: str | None
) -> tuple[str, str]:
    """A program and its recipe. If a row's sum scales the middle matrix, that is computed twice."""
    is_scaled = rng.random() < 0.4
    first = rng.choice(["B[j][k]", "Bt[k][j]"])
    second = rng.choice(["W[j][c]", "Wt[c][j]"])
    terms = rng.choice(["j = 0; j < n"] * 4 + ["j = 0; j < n && j <= i", "j = 0; j < n - 2"])
    columns = rng.choice(["c = 0; c < width"] * 3 + ["c = 0; c < width && c <= i"])
    sign = rng.choice(["+=", "+=", "-="]) if total != "int" else "+="
    middle = rng.choice(["middle[j]"] * 3 + ["(middle[j] + 1)"] * (factor == total))
    program = f"""void f(int m, int n, int depth, int width, const {factor} A[m][depth],
       const {factor} B[n][depth], const {factor} Bt[depth][n], const {factor} W[n][width],
       const {factor} Wt[width][n], {total} C[m][width]) {{
  for (int i = 0; i < m; i++) {{
    {factor} middle[n];
    {total} scale = 1;
    for (int j = 0; j < n; j++) {{
      {total} s = 0;
      for (int k = 0; k < depth; k++)
        s += ({total})A[i][k] * ({total}){first};
      middle[j] = s / 8;
      {"scale += s / 64;" * is_scaled}
    }}
    {"for (int j = 0; j < n; j++) middle[j] *= scale;" * is_scaled}
    for (int {columns}; c++) {{
      {total} sum = {rng.choice(["0", "C[i][c]"])};
      for (int {terms}; j++)
        sum {sign} ({total}){middle} * ({total}){second};
      C[i][c] = sum;
    }}
  }}
}}
"""
    rows, edge, depth = rng.choice(TILES)
    # The middle matrix may exceed the range of a half.
    precision = "bf16" if precision == "f16" else precision
    options = f'{{precision = "{precision}"}}' if precision else "{}"
    last = 5 + is_scaled
    sizes = f"{{{edge}}}"
    commands = [f'known("depth <= {depth} && width <= {edge}")', "local products = {2}"]
    if is_scaled:
        commands += [
            'local clear, again, keep = recompute(4, "j", "middle")',
            'fuse({clear, again, keep, 4}, "j") reduce(3, "j") products[2] = again',
            f'tile_by_index(4, {{"j"}}, {sizes}, {{l1_control = "jj"}}, {{"i", "jj", "j"}})',
        ]
    commands += [
        f'tile_by_index(2, {{"j"}}, {sizes}, {{l1_control = "jj"}}, {{"i", "jj", "j"}})',
        f'tile_by_index({last}, {{"j"}}, {sizes}, {{l1_control = "jj", l1_tile = "term"}},'
        ' {"i", "jj", "c", "term"})',
        f'fuse({{products[#products], {last}}}, "jj")',
        f'tile_by_index(2, {{"i"}}, {{{rows}}}, {{l1_control = "ii"}}, {{"ii", "i"}})',
        'cudaize(2, "chain", {}, {block = {"ii"}})',
        f'for _, s in ipairs(products) do tensorize(s, {{"i", "j", "k"}}, {options}) end',
        f'tensorize({last}, {{"i", "c", "term"}}, {options})',
    ]
    return program, f'init("kernel.c", "f")\n{" ".join(commands)}\n'
