// What a program says about itself. The man page and the completion scripts are written from the
// option tables that parse its command line, so they cannot drift from it.

#ifndef GPUOPT_TOOLS_HELP_MANUAL_H
#define GPUOPT_TOOLS_HELP_MANUAL_H

#include "../Example.h"
#include "llvm/Support/CommandLine.h"

namespace gpuopt {

struct Flag {
  enum class Takes : uint8_t { nothing, choice, folder, file, text };

  std::string spelling; ///< With its dashes.
  llvm::StringRef description;
  Takes takes = Takes::nothing;
  llvm::StringRef valueName;
  std::vector<llvm::StringRef> choices;
};

/// A program, or one of its subcommands.
struct Usage {
  llvm::StringRef name, summary, operands;
  std::vector<Flag> flags;
  llvm::ArrayRef<Example> examples;
};

struct Manual {
  Usage program;
  std::vector<Usage> commands;
};

/// Describes an option by its name, or returns an empty string to leave it out.
using Describe = llvm::function_ref<llvm::StringRef(llvm::StringRef, const llvm::cl::Option &)>;

/// The description of an option of gpuopt's own, or of `--help`.
llvm::StringRef describeOwnOption(llvm::StringRef name, const llvm::cl::Option &option);

/// Reads the options of `command`, in the order of their names. A `value_desc` says what completes
/// a value: `chip`, `dir`, `path`, `file` with any extension, or words with `|` between them.
std::vector<Flag> listFlags(llvm::cl::SubCommand &command, Describe describe = describeOwnOption);

/// The section that ends a `--help`.
std::string formatExamples(llvm::ArrayRef<Example> examples);

/// Gives the program its `--version`, and `--generate`, which prints a form of the manual and
/// exits.
void registerManual(Manual (*write)());

void printManPage(llvm::raw_ostream &os, const Manual &manual);
void printBashCompletion(llvm::raw_ostream &os, const Manual &manual);
void printZshCompletion(llvm::raw_ostream &os, const Manual &manual);
void printFishCompletion(llvm::raw_ostream &os, const Manual &manual);

} // namespace gpuopt

#endif
