// The options that raise the limits of docs/guarantees.md.

#ifndef GPUOPT_TOOLS_LIMITOPTIONS_H
#define GPUOPT_TOOLS_LIMITOPTIONS_H

#include "gpuopt/Limits/Limits.h"
#include "llvm/Support/CommandLine.h"

namespace gpuopt {

class LimitOptions {
public:
  LimitOptions(llvm::cl::SubCommand &command, llvm::cl::OptionCategory &category, bool runsRecipes)
      : command(command), category(category),
        trust("trust-input", llvm::cl::location(limits.trustsInput),
              llvm::cl::desc("Let the input run programs, load native code and write files"),
              llvm::cl::sub(command), llvm::cl::cat(category)) {
    add("time-limit", limits.seconds, "seconds",
        "Processor time for each stage of the compiler (default: 120)");
    add("memory-limit", limits.megabytes, "MB", "Memory for the compiler (default: 4096)");
    if (!runsRecipes)
      return;
    add("recipe-time-limit", limits.recipeSeconds, "seconds",
        "Processor time for the recipe's Lua (default: 5)");
    add("recipe-memory-limit", limits.recipeMegabytes, "MB",
        "Memory for the recipe's Lua (default: 512)");
  }

private:
  struct PositiveParser : llvm::cl::parser<unsigned> {
    using parser::parser;
    static bool parse(llvm::cl::Option &option, llvm::StringRef, llvm::StringRef text,
                      unsigned &value) {
      return (text.getAsInteger(10, value) || value == 0) &&
             option.error("'" + text + "' is not a positive whole number");
    }
  };
  using Limit = llvm::cl::opt<unsigned, /*ExternalStorage=*/true, PositiveParser>;

  void add(llvm::StringRef name, unsigned &limit, llvm::StringRef unit, llvm::StringRef help) {
    options.push_back(std::make_unique<Limit>(name, llvm::cl::location(limit),
                                              llvm::cl::value_desc(unit), llvm::cl::desc(help),
                                              llvm::cl::sub(command), llvm::cl::cat(category)));
  }

  llvm::cl::SubCommand &command;
  llvm::cl::OptionCategory &category;
  llvm::cl::opt<bool, /*ExternalStorage=*/true> trust;
  std::vector<std::unique_ptr<Limit>> options;
};

} // namespace gpuopt

#endif
