#include "Space.h"

#include "llvm/Support/xxhash.h"

#include <chrono>

using namespace mlir;

namespace gpuopt::tuner {

std::string spell(const Settings &settings) {
  auto assignment = [](const auto &setting) { return setting.first + "=" + setting.second; };
  return llvm::join(llvm::map_range(settings, assignment), " ");
}

size_t Wish::pick(const std::string &name, ArrayRef<std::string> choices) const {
  if (auto wanted = values.find(name); wanted != values.end())
    if (const auto *found = llvm::find(choices, wanted->second); found != choices.end())
      return found - choices.begin();
  return seed == 0 ? 0 : llvm::xxh3_64bits(std::to_string(seed) + name) % choices.size();
}

TunableHooks Trace::record(const Wish &wish) {
  auto choose = [this, &wish](StringRef name, ArrayRef<std::string> values) {
    Tunable &tunable = tunables.emplace_back(name.str());
    for (const std::string &value : values)
      if (!llvm::is_contained(tunable.values, value))
        tunable.values.push_back(value);
    return tunable.chosen = tunable.values[wish.pick(tunable.name, tunable.values)];
  };
  return {choose, [this] { isExcluded = true; }};
}

Settings Trace::settings(Settings fixed) const {
  for (const Tunable &tunable : tunables)
    fixed[tunable.name] = tunable.chosen;
  return fixed;
}

bool Space::Node::isOpen() const {
  return children.empty() ? !isTaken
                          : llvm::any_of(children, [](const Node &node) { return node.isOpen(); });
}

std::optional<Claim> Space::claim(const Wish &wish, bool exact) {
  if (isExhausted())
    return std::nullopt;
  Claim claim{wish, {}};
  Node *node = &root;
  while (!node->children.empty()) {
    size_t index = wish.pick(node->name, node->values);
    if (exact && wish.values.contains(node->name) && !node->children[index].isOpen())
      return std::nullopt;
    while (!node->children[index].isOpen())
      index = (index + 1) % node->children.size();
    claim.wish.values[node->name] = claim.prefix[node->name] = node->values[index];
    node = &node->children[index];
  }
  node->isTaken = true;
  return claim;
}

void Space::learn(const Trace &trace, bool isTaken) {
  Node *node = &root;
  for (const Tunable &tunable : trace.tunables) {
    if (node->children.empty()) {
      node->name = tunable.name;
      node->values = tunable.values;
      node->children.resize(tunable.values.size());
    }
    // A recipe that reads the clock, say, need not declare the same tunables twice.
    if (node->name != tunable.name || node->values != tunable.values)
      return;
    std::vector<std::string> &known = offered[tunable.name];
    for (const std::string &value : tunable.values)
      if (!llvm::is_contained(known, value))
        known.push_back(value);
    node = &node->children[llvm::find(node->values, tunable.chosen) - node->values.begin()];
  }
  node->isTaken = isTaken;
}

ArrayRef<std::string> Space::valuesOf(const std::string &name) const {
  auto found = offered.find(name);
  return found == offered.end() ? ArrayRef<std::string>() : ArrayRef(found->second);
}

static FailureOr<Sample> runWith(const TunedRecipe &recipe, const Wish &wish, Space &space) {
  Trace trace;
  FailureOr<RecipeResult> result = recipe.run(trace.record(wish));
  space.learn(trace);
  if (failed(result))
    return failure();
  return Sample{std::move(*result), std::move(trace)};
}

FailureOr<Sample> findSample(const TunedRecipe &recipe) {
  // A fault that no values mend must not cost a walk through the whole space.
  auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  Space space;
  {
    ScopedDiagnosticHandler silence(recipe.location.getContext(), [](Diagnostic &) {});
    for (uint64_t seed = 0; std::chrono::steady_clock::now() < deadline; ++seed) {
      std::optional<Claim> claim = space.claim({{}, seed});
      if (!claim)
        break;
      if (FailureOr<Sample> sample = runWith(recipe, claim->wish, space); succeeded(sample))
        return sample;
    }
  }
  return runWith(recipe, {}, space);
}

} // namespace gpuopt::tuner
