// The words and figures of a report, which the terminal and the page share.

#ifndef GPUOPT_LIB_EXPLAIN_WORDING_H
#define GPUOPT_LIB_EXPLAIN_WORDING_H

#include "gpuopt/Explain/Report.h"

namespace gpuopt::explain {

/// `65,536`, and from ten million on `33.6 M`.
std::string spellCount(double count);
/// `1 block`, `2 blocks`.
std::string spellPlural(double count, llvm::StringRef noun);
/// Three digits and a decimal prefix: `3.35 TB/s`.
std::string spellQuantity(double value, llvm::StringRef unit);
std::string spellShare(double share);
/// Valid UTF-8, without the control characters that a terminal would act on.
std::string printable(llvm::StringRef text);

llvm::StringRef nameOf(Space space);
llvm::StringRef nameOf(Action action);
llvm::StringRef participleOf(Action action);
/// What serves a request there, in the plural.
llvm::StringRef unitOf(Space space);
llvm::StringRef limitOf(const Occupancy &occupancy);

bool isInefficient(const AccessReport &access);
/// Whether neighbouring threads are a known number of elements apart, and more than one.
bool hasStride(const AccessReport &access);
/// `coalesced`, `32-way bank conflicts` and the like.
std::string verdictOn(const AccessReport &access);

inline constexpr std::array<llvm::StringLiteral, 6> accessHeadings = {
    "Line", "Access", "Memory", "Requests", "For each request", "Pattern"};
std::array<std::string, accessHeadings.size()> cellsOf(const AccessReport &access);

/// Sentences, each with its label.
using Facts = std::vector<std::pair<llvm::StringRef, std::string>>;
Facts partitionFacts(const Report &report);
Facts launchFacts(const KernelReport &kernel, const TargetReport &target);
Facts rooflineFacts(const KernelReport &kernel, const Product &product);

std::string captionOf(const Tile &tile);
std::string introductionOf(const Advice &advice);
std::string argumentsOf(const Report &report);

inline constexpr llvm::StringLiteral noAdvice = "Nothing to advise at these sizes.";

} // namespace gpuopt::explain

#endif
