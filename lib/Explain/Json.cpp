// The report, for programs. docs/explain.md describes the members.
#include "Wording.h"
#include "gpuopt/Explain/Explain.h"

using namespace mlir;
namespace json = llvm::json;

namespace gpuopt::explain {

constexpr int formatVersion = 1;

static json::Value text(StringRef value) {
  return json::isUTF8(value) ? value.str() : json::fixUTF8(value);
}

/// Whole numbers stay whole, however large.
static json::Value count(double value) {
  return value < 0x1p63 ? json::Value(std::llround(value)) : json::Value(value);
}

template <typename Range, typename Describe>
static json::Array each(const Range &range, Describe describe) {
  json::Array array;
  for (const auto &element : range)
    array.push_back(describe(element));
  return array;
}

static json::Object describeStep(const Step &step) {
  return json::Object{{"file", text(step.place.file)},
                      {"line", step.place.line},
                      {"command", text(step.command)},
                      {"loops", each(step.code, [](const CodeLine &line) {
                         return text(static_cast<char>(line.change) + line.text);
                       })}};
}

static json::Object describeAccess(const AccessReport &access) {
  return json::Object{{"file", text(access.place.file)},
                      {"line", access.place.line},
                      {"spelling", text(access.spelling)},
                      {"array", text(access.array)},
                      {"added_by", access.addedBy ? text(access.addedBy->brief()) : nullptr},
                      {"memory", nameOf(access.space)},
                      {"action", nameOf(access.action)},
                      {"width", access.width},
                      {"requests", count(access.traffic.requests)},
                      {unitOf(access.space), count(access.traffic.units)},
                      {"ideal", count(access.traffic.idealUnits)},
                      {"stride", access.stride.empty() ? nullptr : text(access.stride)},
                      {"depends_on_data", access.dependsOnData}};
}

static json::Object describeKernel(const KernelReport &kernel, const Product &product) {
  auto resource = [&](int64_t Resources::*member) {
    return kernel.resources ? json::Value(*kernel.resources.*member) : nullptr;
  };
  Roofline roofline(kernel, product);
  return json::Object{{"name", text(kernel.name)},
                      {"symbol", kernel.symbol},
                      {"launches", count(kernel.launches)},
                      {"grid", json::Array(kernel.grid)},
                      {"block", json::Array(kernel.block)},
                      {"registers", resource(&Resources::registers)},
                      {"spilled_bytes", resource(&Resources::spilledBytes)},
                      {"local_bytes", resource(&Resources::stackBytes)},
                      {"shared_bytes", kernel.sharedBytes},
                      {"occupancy", kernel.occupancy.share()},
                      {"accesses", each(kernel.accesses, describeAccess)},
                      {"flops", count(kernel.flops())},
                      {"requested_bytes", count(kernel.requestedBytes)},
                      {"dram_bytes", count(kernel.dramBytes())},
                      {"bound", roofline.isMemoryBound() ? "memory" : "compute"},
                      {"least_seconds", roofline.leastSeconds}};
}

static json::Object describeAdvice(const Advice &advice) {
  return json::Object{{"kernel", text(advice.kernel)},
                      {"summary", text(advice.summary)},
                      {"lines", text(advice.lines)},
                      {"replaces_recipe", advice.replacesRecipe},
                      {"effect", advice.effect.empty() ? nullptr : text(advice.effect)}};
}

static json::Object describeTarget(const TargetReport &target) {
  return json::Object{
      {"target", target.target.getName().getValue()},
      {"product", target.product.name},
      {"exact", target.isExact},
      {"kernels",
       each(target.kernels, [&](auto &kernel) { return describeKernel(kernel, target.product); })},
      {"notes", each(target.notes, text)},
      {"advice", each(target.advice, describeAdvice)}};
}

static json::Object describeRegion(const RegionReport &region) {
  return json::Object{{"name", text(region.name)},
                      {"file", text(region.place.file)},
                      {"line", region.place.line},
                      {"arguments", text(region.arguments)},
                      {"kernels", each(region.kernels, text)}};
}

static json::Object describeHostLoop(const HostLoop &loop) {
  return json::Object{{"file", text(loop.place.file)},
                      {"line", loop.place.line},
                      {"cause", text(loop.cause)},
                      {"holds_region", loop.holdsRegion}};
}

void printJson(const Report &report, raw_ostream &os) {
  json::Object all{{"version", formatVersion},
                   {"recipe", text(report.recipe)},
                   {"function", text(report.function)},
                   {"arguments", text(report.arguments)},
                   {"refused", report.isRefused},
                   {"diagnostics", text(report.diagnostics)},
                   {"regions", each(report.regions, describeRegion)},
                   {"host_loops", each(report.hostLoops, describeHostLoop)},
                   {"steps", each(report.steps, describeStep)},
                   {"targets", each(report.targets, describeTarget)}};
  os << llvm::formatv("{0:2}\n", json::Value(std::move(all)));
}

} // namespace gpuopt::explain
