#include "Manual.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace gpuopt;
using llvm::raw_ostream;
using llvm::StringRef;
using Takes = Flag::Takes;

/// Puts a backslash before each backslash and each of the `special` characters.
static std::string escape(StringRef text, StringRef special) {
  std::string result;
  for (char c : text) {
    if (c == '\\' || special.contains(c))
      result += '\\';
    result += c;
  }
  return result;
}

/// A string in double quotes, which all three shells read alike. Only fish leaves backticks alone.
static std::string quote(const llvm::Twine &text, StringRef special = "\"$`") {
  return '"' + escape(text.str(), special) + '"';
}

static std::string functionName(const Manual &manual) {
  std::string name = ("_" + manual.program.name).str();
  llvm::replace(name, '-', '_');
  return name;
}

static std::string commandNames(const Manual &manual) {
  return llvm::join(llvm::map_range(manual.commands, [](const Usage &c) { return c.name; }), " ");
}

/// Prints a branch of a `case` for each subcommand, and a last one for the program itself.
static void printBranches(raw_ostream &os, const Manual &manual,
                          void (*printBody)(raw_ostream &, const Usage &)) {
  auto printBranch = [&](StringRef pattern, const Usage &usage) {
    os << "  " << pattern << ")\n";
    printBody(os, usage);
    os << "    ;;\n";
  };
  for (const Usage &command : manual.commands)
    printBranch(command.name, command);
  printBranch("*", manual.program);
}

/// The arguments of bash's `compgen` for the flag's value.
static std::string bashValues(const Flag &flag) {
  if (flag.takes == Takes::folder)
    return "-d";
  return flag.takes == Takes::file ? "-f" : "-W " + quote(llvm::join(flag.choices, " "));
}

static void printBashBody(raw_ostream &os, const Usage &usage) {
  auto spellings = llvm::map_range(usage.flags, [](const Flag &flag) { return flag.spelling; });
  os << "    [[ $word == -* ]] && wanted=(-W " << quote(llvm::join(spellings, " ")) << ")\n"
     << "    case $previous in\n";
  for (const Flag &flag : usage.flags)
    if (flag.takes != Takes::nothing)
      os << "    " << flag.spelling << ") wanted=(" << bashValues(flag) << ") ;;\n";
  os << "    esac\n";
}

void gpuopt::printBashCompletion(raw_ostream &os, const Manual &manual) {
  os << "# shellcheck shell=bash\n"
     << functionName(manual) << R"(() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} wanted=(-f)
  # bash makes three words of --option=value.
  [[ $word == = ]] && word=
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
)";
  if (!manual.commands.empty())
    os << "  ((COMP_CWORD == 1)) && [[ $word != *[./]* ]] && wanted=(-W "
       << quote(commandNames(manual)) << ")\n";
  os << "  case ${COMP_WORDS[1]} in\n";
  printBranches(os, manual, printBashBody);
  os << "  esac\n  mapfile -t COMPREPLY < <(compgen \"${wanted[@]}\" -- \"$word\")\n}\n"
     << "complete -o filenames -F " << functionName(manual) << ' ' << manual.program.name << '\n';
}

static std::string zshValues(const Flag &flag) {
  switch (flag.takes) {
  case Takes::choice:
    return "(" + llvm::join(flag.choices, " ") + ")";
  case Takes::folder:
    return "_files -/";
  case Takes::file:
    return "_files";
  default:
    return " ";
  }
}

static void printZshBody(raw_ostream &os, const Usage &usage) {
  os << "    specs=(\n";
  for (const Flag &flag : usage.flags) {
    std::string spec = "*" + flag.spelling, help = "[" + escape(flag.description, "[]:") + "]";
    if (flag.takes == Takes::nothing)
      spec += help;
    else
      spec += llvm::formatv("{0}{1}:{2}:{3}", flag.spelling.size() == 2 ? "+" : "=", help,
                            escape(flag.valueName, ":"), zshValues(flag));
    os << "      " << quote(spec) << '\n';
  }
  os << "    )\n";
}

void gpuopt::printZshCompletion(raw_ostream &os, const Manual &manual) {
  os << "#compdef " << manual.program.name << "\nlocal -a specs commands\n";
  if (!manual.commands.empty()) {
    os << "commands=(\n";
    for (const Usage &command : manual.commands)
      os << "  " << quote(command.name + ":" + command.summary) << '\n';
    os << ")\n((CURRENT == 2)) && _describe command commands && return\n";
  }
  os << "case $words[2] in\n";
  printBranches(os, manual, printZshBody);
  os << "esac\n_arguments $specs '*:file:_files'\n";
}

static void printFishFlags(raw_ostream &os, const llvm::Twine &start, const Usage &usage) {
  for (const Flag &flag : usage.flags) {
    StringRef name = StringRef(flag.spelling).ltrim('-');
    os << start << (name.size() == 1 ? " -s " : " -l ") << name;
    if (flag.takes == Takes::file)
      os << " -r";
    else if (flag.takes == Takes::folder)
      os << " -x -a '(__fish_complete_directories)'";
    else if (flag.takes != Takes::nothing)
      os << " -x -a " << quote(llvm::join(flag.choices, " "));
    os << " -d " << quote(flag.description, "\"$") << '\n';
  }
}

void gpuopt::printFishCompletion(raw_ostream &os, const Manual &manual) {
  std::string start = ("complete -c " + manual.program.name).str();
  std::string atFirst = manual.commands.empty() ? start : start + " -n __fish_use_subcommand";
  printFishFlags(os, atFirst, manual.program);
  for (const Usage &command : manual.commands) {
    os << atFirst << " -a " << command.name << " -d " << quote(command.summary, "\"$") << '\n';
    printFishFlags(os, start + " -n '__fish_seen_subcommand_from " + command.name + "'", command);
  }
}
