#include "Manual.h"

#include "../InputOptions.h"
#include "gpuopt/Chips/Chips.h"
#include "gpuopt/Driver/Registration.h"

using namespace gpuopt;
using llvm::StringRef;
namespace cl = llvm::cl;

StringRef gpuopt::describeOwnOption(StringRef name, const cl::Option &option) {
  if (name == "help")
    return "Show the options and some examples";
  if (name == "version")
    return "Show the versions of gpuopt, LLVM and isl";
  return llvm::is_contained(option.Categories, &optionCategory()) ? option.HelpStr : "";
}

static void describeValue(Flag &flag, StringRef name) {
  flag.valueName = name.empty() ? "value" : name;
  if (name == "chip")
    llvm::append_range(flag.choices, llvm::make_first_range(listChips()));
  else if (name.contains('|'))
    llvm::append_range(flag.choices, llvm::split(name, '|'));

  if (!flag.choices.empty())
    flag.takes = Flag::Takes::choice;
  else if (name == "dir")
    flag.takes = Flag::Takes::folder;
  else if (name == "path" || name.starts_with("file"))
    flag.takes = Flag::Takes::file;
  else
    flag.takes = Flag::Takes::text;
}

std::vector<Flag> gpuopt::listFlags(cl::SubCommand &command, Describe describe) {
  const auto &options = cl::getRegisteredOptions(command);
  auto names = llvm::to_vector(options.keys());
  llvm::sort(names, [](StringRef lhs, StringRef rhs) { return lhs.compare_insensitive(rhs) < 0; });
  std::vector<Flag> flags;
  for (StringRef name : names) {
    const cl::Option &option = *options.lookup(name);
    StringRef description = describe(name, option);
    if (description.empty() || option.getOptionHiddenFlag() != cl::NotHidden)
      continue;
    Flag &flag = flags.emplace_back();
    flag.spelling = ((name.size() == 1 ? "-" : "--") + name).str();
    flag.description = description;
    if (option.getValueExpectedFlag() == cl::ValueRequired)
      describeValue(flag, option.ValueStr);
  }
  return flags;
}

std::string gpuopt::formatExamples(llvm::ArrayRef<Example> examples) {
  std::string text = "\nEXAMPLES:\n";
  for (const Example &example : examples)
    text += ("\n  # " + example.purpose + "\n  " + example.line + "\n").str();
  return text;
}

void gpuopt::registerManual(Manual (*write)()) {
  cl::SetVersionPrinter(printVersion);
  auto generate = [write](const std::string &form) {
    auto *print = llvm::StringSwitch<decltype(&printManPage)>(form)
                      .Case("man", printManPage)
                      .Case("bash", printBashCompletion)
                      .Case("zsh", printZshCompletion)
                      .Case("fish", printFishCompletion)
                      .Default(nullptr);
    if (!print)
      std::exit(usageError("--generate takes man, bash, zsh or fish, not '" + form + "'"));
    print(llvm::outs(), write());
    std::exit(exitDone);
  };
  static cl::opt<std::string> option("generate", cl::value_desc("man|bash|zsh|fish"),
                                     cl::desc("Print the man page, or a shell's completion script"),
                                     cl::callback(generate), cl::cat(optionCategory()));
}
