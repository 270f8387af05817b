#ifndef GPUOPT_POLYHEDRAL_MEMO_H
#define GPUOPT_POLYHEDRAL_MEMO_H

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringMap.h"

namespace gpuopt::poly {

/// The result of `compute`, which must depend on `texts` alone. A nest keeps its sets and maps as
/// text and is asked the same questions after each edit, so each caller's answers are kept.
template <typename Compute>
auto memoized(std::initializer_list<llvm::StringRef> texts, Compute compute) {
  constexpr unsigned maxEntries = 1 << 14;
  thread_local llvm::StringMap<decltype(compute())> answers;
  llvm::SmallString<1024> key;
  for (llvm::StringRef text : texts)
    key.append({text, llvm::StringRef("\0", 1)});
  if (auto found = answers.find(key); found != answers.end())
    return found->second;
  auto answer = compute();
  if (answers.size() == maxEntries)
    answers.clear();
  answers.try_emplace(key, answer);
  return answer;
}

} // namespace gpuopt::poly

#endif
