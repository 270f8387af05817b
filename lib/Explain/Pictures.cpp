#include "Pictures.h"

#include "Wording.h"

using namespace mlir;
using llvm::formatv;

namespace gpuopt::explain {

/// The style sheet has this many colours for warps.
constexpr int warpColours = 8;

std::string escaped(StringRef text) {
  std::string result;
  llvm::raw_string_ostream os(result);
  llvm::printHTMLEscaped(text, os);
  return result;
}

static void open(raw_ostream &os, double width, double height, StringRef description) {
  os << formatv(R"(<svg viewBox="0 0 {0:F0} {1:F0}" width="{0:F0}" role="img" aria-label="{2}">)",
                width, height, escaped(description));
}

static void label(raw_ostream &os, double x, double y, StringRef anchor, StringRef text) {
  os << formatv(R"(<text x="{0:F1}" y="{1:F1}" text-anchor="{2}">{3}</text>)", x, y, anchor,
                escaped(text));
}

/// A label that runs upwards, along the left edge.
static void sideLabel(raw_ostream &os, double y, StringRef text) {
  os << formatv(R"svg(<g transform="translate(12 {0:F1}) rotate(-90)">)svg", y);
  label(os, 0, 0, "middle", text);
  os << "</g>";
}

void drawGrid(raw_ostream &os, const KernelReport &kernel) {
  constexpr int64_t shown = 5, cell = 44, margin = 22, size = margin + shown * cell;
  auto title = [&](size_t axis) {
    StringRef loops = kernel.gridLoops[axis];
    return formatv("b{0}{1}{2}: {3}", "xy"[axis], loops.empty() ? "" : " = ", loops,
                   spellPlural(kernel.grid[axis], "block"))
        .str();
  };
  int64_t across = kernel.grid[0], down = kernel.grid[1];
  int64_t rows = std::min(shown, down);
  open(os, size, margin + rows * cell, "The blocks of the grid");
  label(os, margin, 14, "start", title(0));
  if (down > 1)
    sideLabel(os, margin + rows * cell / 2.0, rows < shown ? "by" : title(1));
  for (int64_t y : llvm::seq(rows)) {
    for (int64_t x : llvm::seq(std::min(shown, across))) {
      int64_t left = margin + x * cell, top = margin + y * cell;
      bool standsForMore = (x == shown - 1 && across > shown) || (y == shown - 1 && down > shown);
      if (!standsForMore)
        os << formatv(R"(<rect class="{0}" x="{1}" y="{2}" width="{3}" height="{3}" rx="3"/>)",
                      x == 0 && y == 0 ? "block first" : "block", left + 1, top + 1, cell - 3);
      label(os, left + cell / 2.0, top + cell / 2.0 + 4, "middle",
            standsForMore ? "…"
            : down > 1    ? formatv("{0},{1}", x, y).str()
                          : std::to_string(x));
    }
  }
  os << "</svg>";
}

void drawTile(raw_ostream &os, const Tile &tile, int64_t warpSize) {
  size_t rows = tile.threads.size(), columns = tile.threads.front().size();
  int cell = std::clamp<int>(256 / std::max(rows, columns), 2, 16);
  std::map<int64_t, std::string> warps;
  std::string own;
  for (auto [y, row] : llvm::enumerate(tile.threads)) {
    auto warpAt = [&](size_t x) { return llvm::divideFloorSigned(row[x], warpSize); };
    for (size_t x = 0, start = 0; x < columns; ++x) {
      if (row[x] == 0)
        own += formatv("M{0} {1}h1v1h-1z", x, y);
      if (x + 1 < columns && warpAt(x + 1) == warpAt(x))
        continue;
      if (row[x] >= 0)
        warps[warpAt(x)] += formatv("M{0} {1}h{2}v1h-{2}z", start, y, x + 1 - start);
      start = x + 1;
    }
  }
  open(os, columns * cell, rows * cell, "The elements of " + tile.array + ", coloured by warp");
  os << formatv(
      R"svg(<g transform="scale({0})"><rect class="untouched" width="{1}" height="{2}"/>)svg", cell,
      columns, rows);
  for (const auto &[warp, path] : warps)
    os << formatv(R"(<path class="warp{0}" d="{1}"><title>warp {2}</title></path>)",
                  warp == 0 ? 0 : 1 + (warp - 1) % (warpColours - 1), path, warp);
  os << R"(<path class="own" d=")" << own << R"("><title>thread 0</title></path>)";
  if (cell >= 4) {
    os << R"(<path class="cells" d=")";
    for (size_t x = 1; x < columns; ++x)
      os << formatv("M{0} 0v{1}", x, rows);
    for (size_t y = 1; y < rows; ++y)
      os << formatv("M0 {0}h{1}", y, columns);
    os << "\"/>";
  }
  os << "</g></svg>";
}

namespace {

/// Whole decades, laid between two coordinates.
struct LogScale {
  int lowest, highest;
  double from, to;

  double operator()(double value) const {
    double decade = std::clamp<double>(value > 0 ? std::log10(value) : lowest, lowest, highest);
    return from + (to - from) * (decade - lowest) / (highest - lowest);
  }
};

} // namespace

void drawRoofline(raw_ostream &os, const KernelReport &kernel, const Product &product) {
  constexpr double width = 420, height = 260, left = 62, right = width - 18, top = 12,
                   bottom = height - 40;
  Roofline roofline(kernel, product);
  auto roof = [&](double intensity) {
    return std::min(roofline.peak, intensity * roofline.bandwidth);
  };
  auto decade = [](double value) { return static_cast<int>(std::floor(std::log10(value))); };
  auto [least, most] =
      std::minmax({roofline.intensity, roofline.requestedIntensity, roofline.ridge()});
  LogScale x{decade(std::clamp(least > 0 ? least : 0.1, 1e-3, 0.1)),
             decade(std::min(most, 1e6)) + 2, left, right};
  double start = std::pow(10, x.lowest);
  LogScale y{decade(roof(start)), decade(roofline.peak * 2) + 1, bottom, top};

  open(os, width, height, "The kernel on the roofline of the " + product.name.str());
  for (int at = x.lowest; at <= x.highest; ++at) {
    double value = std::pow(10, at);
    os << formatv(R"(<path class="rule" d="M{0:F1} {1}V{2}"/>)", x(value), top, bottom);
    label(os, x(value), bottom + 15, "middle",
          at < 3 ? formatv("{0}", llvm::format("%g", value)).str() : spellQuantity(value, ""));
  }
  for (int at = y.lowest; at <= y.highest; ++at) {
    double value = std::pow(10, at);
    os << formatv(R"(<path class="rule" d="M{0} {1:F1}H{2}"/>)", left, y(value), right);
    label(os, left - 5, y(value) + 4, "end", spellQuantity(value, ""));
  }
  label(os, (left + right) / 2, height - 6, "middle", "flop for each byte");
  sideLabel(os, (top + bottom) / 2, "flop/s");
  os << formatv(R"(<path class="roof" d="M{0} {1:F1}L{2:F1} {3:F1}H{4}"/>)", left, y(roof(start)),
                x(roofline.ridge()), y(roofline.peak), right);
  label(os, right - 4, y(roofline.peak) - 9, "end", spellQuantity(roofline.peak, "flop/s"));
  for (auto [intensity, kind, radius] : {std::tuple(roofline.requestedIntensity, "requested", 7),
                                         std::tuple(roofline.intensity, "least", 4)})
    os << formatv(R"(<circle class="{0}" cx="{1:F1}" cy="{2:F1}" r="{3}"/>)", kind, x(intensity),
                  y(roof(std::max(intensity, start))), radius);
  os << "</svg>";
}

} // namespace gpuopt::explain
