// The report, as a page with no script and no other file.
#include "Pictures.h"
#include "Wording.h"
#include "gpuopt/Explain/Explain.h"

using namespace mlir;
using llvm::formatv;

namespace gpuopt::explain {

constexpr char styleSheet[] = {
#pragma clang diagnostic ignored "-Wc23-extensions"
#embed "page.css" suffix(, 0)
};

/// Escapes a sentence, and sets what stands between its backquotes as code.
static std::string prose(StringRef sentence) {
  std::string result;
  for (auto [at, part] : llvm::enumerate(llvm::to_vector(llvm::split(sentence, '`'))))
    result += at % 2 ? "<code>" + escaped(part) + "</code>" : escaped(part);
  return result;
}

static void writeFacts(raw_ostream &os, const Facts &facts) {
  os << "<dl>\n";
  for (const auto &[label, text] : facts)
    os << "<dt>" << label << "</dt><dd>" << prose(text) << "</dd>\n";
  os << "</dl>\n";
}

static void writeSteps(raw_ostream &os, const Report &report) {
  if (report.steps.empty())
    return;
  os << "<h2 id=\"steps\">The loops after each line</h2>\n";
  for (const Step &step : report.steps) {
    os << formatv("<div class=\"step\"><small>{0}</small><pre class=\"command\">{1}</pre>\n",
                  escaped(step.place.brief()), escaped(step.command));
    os << (step.code.empty() ? "<small>The loops stay as they are.</small>"
                             : "<pre class=\"loops\">");
    for (const CodeLine &line : step.code) {
      StringRef tag = line.change == CodeLine::kept    ? "span"
                      : line.change == CodeLine::added ? "ins"
                                                       : "del";
      os << formatv("<{0}>{1} {2}\n</{0}>", tag, static_cast<char>(line.change),
                    escaped(line.text));
    }
    os << (step.code.empty() ? "" : "</pre>") << "</div>\n";
  }
  if (!report.plannedCode.empty())
    os << "<h3>With its buffers, copies and barriers</h3>\n<pre>" << escaped(report.plannedCode)
       << "</pre>\n";
}

static void writeTiles(raw_ostream &os, const KernelReport &kernel, int64_t warpSize) {
  os << "<h3>Blocks and threads</h3>\n<p class=\"faint\">The grid, and the elements that its first "
        "block touches. Each has the colour of the warp that touches it first: warp 0 is orange, "
        "and its thread 0 has the colour of this text. Only the start of a long loop or a large "
        "tile is drawn.</p>\n<div class=\"row\">\n<figure>";
  drawGrid(os, kernel);
  if (kernel.grid[2] > 1)
    os << "<figcaption>One of " << kernel.grid[2] << " layers along bz</figcaption>";
  os << "</figure>\n";
  for (const Tile &tile : kernel.tiles) {
    drawTile(os << "<figure><figcaption>" << prose(captionOf(tile)) << "</figcaption>", tile,
             warpSize);
    os << "</figure>\n";
  }
  os << "</div>\n";
}

static void writeAccesses(raw_ostream &os, const KernelReport &kernel) {
  os << "<h3>Accesses</h3>\n<table>\n<thead><tr>";
  for (StringRef heading : accessHeadings)
    os << "<th>" << heading << "</th>";
  os << "</tr></thead>\n<tbody>\n";
  for (const AccessReport &access : kernel.accesses) {
    StringRef grade = isInefficient(access)            ? "bad"
                      : access.traffic.excess() < 1.05 ? "good"
                                                       : "fair";
    os << "<tr>";
    for (auto [heading, cell] : llvm::zip(accessHeadings, cellsOf(access)))
      os << formatv("<td data-label=\"{0}\"><span{1}>{2}</span></td>", heading,
                    heading == accessHeadings.back() ? (" class=\"" + grade + "\"").str() : "",
                    prose(cell));
    os << "</tr>\n";
  }
  os << "</tbody>\n</table>\n";
}

static std::string anchorOf(const KernelReport &kernel, const TargetReport &target) {
  return escaped(kernel.symbol + "-" + target.target.getName().str());
}

static void printKernel(raw_ostream &os, const KernelReport &kernel, const TargetReport &target) {
  os << formatv("<h2 id=\"{0}\">Kernel <code>{1}</code> on {2} <small>{3}</small></h2>\n",
                anchorOf(kernel, target), escaped(kernel.name), target.target.getName().getValue(),
                escaped(kernel.symbol));
  writeFacts(os, launchFacts(kernel, target));
  if (kernel.blocks() > 1 || kernel.threads() > 1)
    writeTiles(os, kernel, target.target.getWarpSize());
  writeAccesses(os, kernel);
  drawRoofline(os << "<h3>Roofline</h3>\n<div class=\"row\">\n<figure>", kernel, target.product);
  os << "<figcaption>The dot counts the least DRAM traffic, and the ring all that the warps "
        "request. Both are limits, not measurements."
     << (kernel.flops() > 0 ? "" : " Without arithmetic, they lie off the left edge.")
     << "</figcaption></figure>\n";
  writeFacts(os, rooflineFacts(kernel, target.product));
  os << "</div>\n";
}

static void printAdvice(raw_ostream &os, const TargetReport &target) {
  os << "<h2>Advice for " << target.target.getName().getValue() << "</h2>\n";
  if (target.advice.empty())
    os << "<p class=\"good\">" << noAdvice << "</p>\n";
  for (const Advice &advice : target.advice) {
    os << formatv("<div class=\"advice\"><p>{0}</p><p class=\"faint\">{1}</p>",
                  prose(advice.summary), introductionOf(advice));
    if (!advice.effect.empty())
      os << "<pre>" << escaped(advice.lines) << "</pre><p>" << prose(advice.effect) << "</p>";
    os << "</div>\n";
  }
}

static void printHeader(raw_ostream &os, const Report &report) {
  std::string title = escaped(report.function.empty() ? llvm::sys::path::filename(report.recipe)
                                                      : StringRef(report.function));
  os << "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
     << "<title>" << title << " - gpuopt explain</title>\n<style>\n"
     << styleSheet << "</style>\n</head>\n<body>\n<h1>" << title
     << "</h1>\n<p class=\"faint\"><code>" << escaped(report.recipe) << "</code>. "
     << (report.targets.empty() ? "" : prose(argumentsOf(report))) << "</p>\n";
  if (!report.targets.empty()) {
    os << "<nav>";
    for (const TargetReport &target : report.targets)
      for (const KernelReport &kernel : target.kernels)
        os << formatv("<a href=\"#{0}\">{1} on {2}</a>", anchorOf(kernel, target),
                      escaped(kernel.name), target.target.getName().getValue());
    os << "<a href=\"#steps\">The loops after each line</a></nav>\n";
  }
  if (!report.diagnostics.empty())
    os << (report.isRefused ? "<div class=\"refusal\"><p class=\"bad\">The recipe is refused.</p>"
                            : "<div>")
       << "<pre class=\"messages\">" << escaped(report.diagnostics) << "</pre></div>\n";
}

void printHtml(const Report &report, raw_ostream &os) {
  std::string page;
  llvm::raw_string_ostream buffer(page);
  printHeader(buffer, report);
  if (!report.regions.empty())
    writeFacts(buffer << "<h2>Regions and host code</h2>\n", partitionFacts(report));
  for (const TargetReport &target : report.targets) {
    if (report.hasAdvice)
      printAdvice(buffer, target);
    for (const KernelReport &kernel : target.kernels)
      printKernel(buffer, kernel, target);
    for (StringRef note : target.notes)
      buffer << "<p class=\"faint\">" << prose(note) << "</p>\n";
  }
  writeSteps(buffer, report);
  os << printable(page) << "</body>\n</html>\n";
}

} // namespace gpuopt::explain
