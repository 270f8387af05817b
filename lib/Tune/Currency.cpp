#include "Currency.h"

using namespace mlir;

namespace gpuopt::tuner {

TunableHooks hooksFor(Settings settings) {
  TunableHooks hooks;
  hooks.choose = [settings = std::move(settings)](StringRef name, ArrayRef<std::string>) {
    auto found = settings.find(name.str());
    return found == settings.end() ? std::nullopt : std::optional(found->second);
  };
  return hooks;
}

bool Currency::dropStale(Search &search) {
  ScopedDiagnosticHandler silence(recipe.location.getContext(), [](Diagnostic &) {});
  return std::erase_if(search.results, [&](const Result &result) {
           // The recipe cannot be run with values that `--set` rules out.
           if (!agrees(result.settings, recipe.fixed))
             return false;
           auto [verdict, isNew] = isCurrent.try_emplace(result.loaded);
           if (isNew) {
             FailureOr<RecipeResult> now = recipe.run(hooksFor(result.settings));
             verdict->second = succeeded(now) && now->loaded == result.loaded;
           }
           return !verdict->second;
         }) != 0;
}

} // namespace gpuopt::tuner
