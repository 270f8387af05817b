#include "Results.h"

#include "gpuopt/Limits/InputFile.h"
#include "gpuopt/Support/Outputs.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace gpuopt::tuner {

constexpr int64_t formatVersion = 1;
/// The parser recurses, and no valid file comes near this.
constexpr int maxNesting = 64;

bool agrees(const Settings &settings, const Settings &fixed) {
  return std::ranges::includes(settings, fixed);
}

bool Search::hasKeyOf(const Search &other) const {
  return identity == other.identity && target == other.target && gpu == other.gpu &&
         arguments == other.arguments;
}

bool Search::isOnGpu(StringRef partOfName) const {
  return StringRef(gpu).contains_insensitive(partOfName);
}

const Result *Search::find(const Settings &settings) const {
  auto found = std::ranges::find(results, settings, &Result::settings);
  return found == results.end() ? nullptr : &*found;
}

std::vector<const Result *> Search::ranking(const Settings &fixed) const {
  std::vector<const Result *> ranking;
  for (const Result &result : results)
    if (result.passed() && agrees(result.settings, fixed))
      ranking.push_back(&result);
  std::ranges::sort(ranking, {}, [](const Result *r) { return std::pair(r->medianMs, r); });
  return ranking;
}

static bool fromJSON(const json::Value &value, Result &result, json::Path path) {
  json::ObjectMapper object(value, path);
  if (!object || !object.map("settings", result.settings) || !object.map("status", result.status) ||
      !object.mapOptional("loaded", result.loaded))
    return false;
  if (!result.passed()) {
    if (is_contained({"wrong", "failed", "crashed", "hung"}, StringRef(result.status)))
      return object.mapOptional("message", result.message);
    path.field("status").report("expected ok, wrong, failed, crashed or hung");
    return false;
  }
  if (!object.map("median_ms", result.medianMs))
    return false;
  if (result.medianMs < 0 || !std::isfinite(result.medianMs)) {
    path.field("median_ms").report("expected a time");
    return false;
  }
  return object.mapOptional("checked_at_timed_size", result.checkedAtTimedSize);
}

/// Reads the members that a search and a runner's file have in common.
static bool mapSearch(json::ObjectMapper &object, Search &search) {
  Identity &identity = search.identity;
  return object && object.map("function", identity.function) &&
         object.map("source_sha256", identity.sourceHash) &&
         object.map("recipe_sha256", identity.recipeHash) &&
         object.mapOptional("defines", identity.defines) &&
         object.map("arguments", search.arguments) && object.map("results", search.results);
}

static bool fromJSON(const json::Value &value, Search &search, json::Path path) {
  json::ObjectMapper object(value, path);
  return mapSearch(object, search) && object.map("target", search.target) &&
         object.map("gpu", search.gpu);
}

static bool isTooDeep(StringRef text) {
  int depth = 0;
  bool isQuoted = false;
  for (size_t at = 0; at < text.size() && depth <= maxNesting; ++at) {
    char c = text[at];
    if (c == '\\')
      ++at;
    else if (c == '"')
      isQuoted = !isQuoted;
    else if (!isQuoted)
      depth += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
  }
  return depth > maxNesting;
}

static Error malformed(StringRef path, StringRef kind, const Twine &cause) {
  return createStringError("'" + path + "' is not " + kind + ": " + cause);
}

/// Returns an object whose version this release reads.
static Expected<json::Value> readVersioned(StringRef path, StringRef kind) {
  Expected<std::string> file = readText(path);
  if (!file)
    return file.takeError();
  StringRef text = *file;
  if (text.trim().empty() || isTooDeep(text))
    return malformed(path, kind, text.trim().empty() ? "it is empty" : "it is nested too deeply");
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return malformed(path, kind, "invalid JSON at " + toString(value.takeError()));
  const json::Object *object = value->getAsObject();
  int64_t version = object ? object->getInteger("version").value_or(0) : 0;
  if (version < 1)
    return malformed(path, kind, "it has no valid \"version\"");
  if (version > formatVersion)
    return createStringError("'" + path + "' has format version " + Twine(version) +
                             ", and this gpuopt reads up to version " + Twine(formatVersion) +
                             "; use a newer gpuopt");
  return value;
}

Expected<std::vector<Search>> readTuningFile(StringRef path) {
  StringRef kind = "a tuning file";
  Expected<json::Value> value = readVersioned(path, kind);
  if (!value)
    return value.takeError();
  if (value->getAsObject()->get("results"))
    return malformed(path, kind, "it is from a pack; take it in with `gpuopt tune --read`");
  json::Path::Root root("file");
  std::vector<Search> searches;
  if (!json::ObjectMapper(*value, root).map("searches", searches))
    return malformed(path, kind, toString(root.getError()));
  return searches;
}

Expected<std::vector<Search>> readRunnerFile(StringRef path) {
  StringRef kind = "a file of a pack's results";
  Expected<json::Value> value = readVersioned(path, kind);
  if (!value)
    return value.takeError();
  json::Path::Root root("file");
  json::ObjectMapper object(*value, root);
  Search all;
  std::vector<std::string> targets;
  bool isChecked = false;
  if (!mapSearch(object, all) || !object.map("targets", targets) ||
      !object.mapOptional("checked_at_timed_size", isChecked))
    return malformed(path, kind, toString(root.getError()));
  if (targets.size() != 1)
    return createStringError("'" + path + "' is not from a pack for one target");

  std::vector<Search> searches;
  for (auto [result, entry] : zip_equal(all.results, *value->getAsObject()->getArray("results"))) {
    std::optional<StringRef> gpu = entry.getAsObject()->getString("gpu");
    if (!gpu)
      return malformed(path, kind, "a result names no \"gpu\"");
    auto search = std::ranges::find(searches, gpu->str(), &Search::gpu);
    if (search == searches.end())
      search = searches.insert(search, {all.identity, targets[0], gpu->str(), all.arguments, {}});
    result.checkedAtTimedSize |= isChecked;
    search->results.push_back(result);
  }
  return searches;
}

/// One line, so that a committed file gives short diffs.
static void printResult(raw_ostream &os, const Result &result) {
  json::OStream stream(os);
  stream.object([&] {
    stream.attributeObject("settings", [&] {
      for (const auto &[name, value] : result.settings)
        stream.attribute(name, value);
    });
    stream.attribute("status", result.status);
    if (result.passed()) {
      stream.attributeBegin("median_ms");
      stream.rawValue([&](raw_ostream &raw) { raw << format("%.6g", result.medianMs); });
      stream.attributeEnd();
      stream.attribute("checked_at_timed_size", result.checkedAtTimedSize);
    } else {
      stream.attribute("message", result.message);
    }
    if (!result.loaded.empty())
      stream.attribute("loaded", result.loaded);
  });
}

static void printSearch(json::OStream &stream, const Search &search) {
  stream.attribute("function", search.identity.function);
  stream.attribute("source_sha256", search.identity.sourceHash);
  stream.attribute("recipe_sha256", search.identity.recipeHash);
  stream.attribute("defines", search.identity.defines);
  stream.attribute("target", search.target);
  stream.attribute("gpu", search.gpu);
  stream.attribute("arguments", search.arguments);
  stream.attributeArray("results", [&] {
    for (const Result &result : search.results)
      stream.rawValue([&](raw_ostream &os) { printResult(os, result); });
  });
}

static void merge(std::vector<Search> &searches, const Search &addition) {
  auto found = find_if(searches, [&](const Search &other) { return other.hasKeyOf(addition); });
  if (found == searches.end())
    searches.push_back({addition.identity, addition.target, addition.gpu, addition.arguments, {}});
  else
    std::rotate(found, found + 1, searches.end());
  std::vector<Result> &results = searches.back().results;
  for (const Result &result : addition.results) {
    auto earlier = find_if(results, [&](const Result &other) {
      return other.settings == result.settings && other.loaded == result.loaded;
    });
    if (earlier == results.end())
      results.push_back(result);
    else if (earlier->passed() && !result.passed())
      *earlier = result; // A variant that fails only at times is not to be used.
  }
}

Expected<std::vector<Search>> addToTuningFile(StringRef path, ArrayRef<Search> additions) {
  // Writers take turns. The file is replaced by a rename, so it is the folder that they lock.
  SmallString<128> folder = sys::path::parent_path(path);
  sys::path::append(folder, ".");
  int lock = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  flock(lock, LOCK_EX);
  scope_exit unlock([&] { close(lock); });

  Expected<std::vector<Search>> searches =
      sys::fs::exists(path) ? readTuningFile(path) : std::vector<Search>();
  if (!searches || additions.empty())
    return searches;
  erase_if(*searches, [](const Search &search) { return search.results.empty(); });
  for (const Search &addition : additions)
    merge(*searches, addition);
  std::string text;
  raw_string_ostream os(text);
  json::OStream stream(os, /*IndentSize=*/2);
  stream.object([&] {
    stream.attribute("version", formatVersion);
    stream.attributeArray("searches", [&] {
      for (const Search &search : *searches)
        stream.object([&] { printSearch(stream, search); });
    });
  });
  Outputs outputs;
  outputs.add(FileKind::tuning, path, text + '\n');
  if (Error error = outputs.commit())
    return error;
  return searches;
}

} // namespace gpuopt::tuner
