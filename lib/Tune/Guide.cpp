#include "Guide.h"

using namespace llvm;

namespace gpuopt::tuner {

// In percent.
constexpr unsigned explorationChance = 15, crossoverChance = 25, smallStepChance = 60,
                   bestParentChance = 50;
constexpr int attemptsNearParents = 32;
/// Against the fastest variant.
constexpr double maxParentSlowdown = 1.5;

const Settings &Guide::pickParent(ArrayRef<const Result *> ranking) {
  double slowest = maxParentSlowdown * ranking.front()->medianMs;
  while (ranking.size() > 1 && ranking[1]->medianMs <= slowest && !chance(bestParentChance))
    ranking = ranking.drop_front();
  return ranking.front()->settings;
}

/// Changes one value; a number, mostly, to the next larger or smaller.
void Guide::mutate(Settings &settings) {
  if (settings.empty())
    return;
  auto &[name, value] = *std::next(settings.begin(), static_cast<long>(random() % settings.size()));
  std::vector<std::string> values = space.valuesOf(name).vec();
  if (values.size() < 2)
    return;
  std::ranges::sort(values, {}, [](const std::string &text) {
    double number = 0;
    return std::pair(to_float(text, number) && !std::isnan(number) ? number : 0, text);
  });
  size_t count = values.size(), at = find(values, value) - values.begin();
  if (at == count || !chance(smallStepChance))
    at = (at + 1 + random() % (count - 1)) % count;
  else
    at = at == 0 || (at + 1 < count && chance(50)) ? at + 1 : at - 1;
  value = values[at];
}

std::optional<Claim> Guide::next(ArrayRef<const Result *> ranking) {
  if (std::exchange(isFirst, false))
    return space.claim({});
  bool explores = ranking.empty() || chance(explorationChance);
  for (int attempt = 0; !explores && attempt < attemptsNearParents; ++attempt) {
    Wish wish{pickParent(ranking), random()};
    if (chance(crossoverChance)) {
      for (const auto &[name, value] : pickParent(ranking))
        if (chance(50))
          wish.values[name] = value;
    } else {
      // Once the nearest neighbours are used up, look further.
      for (int changes = 0; changes <= attempt / 12; ++changes)
        mutate(wish.values);
    }
    if (std::optional<Claim> claim = space.claim(wish, /*exact=*/true))
      return claim;
  }
  return space.claim({{}, random()});
}

} // namespace gpuopt::tuner
