#include "Manual.h"
#include "gpuopt/Driver/Registration.h"

using namespace gpuopt;
using llvm::raw_ostream;
using llvm::StringRef;

/// Text that roff shows as it is, so that a command can be copied from the page.
static std::string escape(const llvm::Twine &text) {
  std::string result = "\\&";
  for (char c : text.str()) {
    switch (c) {
    case '\\':
      result += "\\e";
      break;
    case '-':
      result += "\\-";
      break;
    case '\'':
      result += "\\(aq";
      break;
    case '`':
      result += "\\(ga";
      break;
    default:
      result += c;
    }
  }
  return result;
}

static void printSynopsis(raw_ostream &os, const llvm::Twine &command, StringRef operands) {
  os << "\\fB" << escape(command) << "\\fR " << escape(operands) << " [options]\n.br\n";
}

static void printFlags(raw_ostream &os, const Usage &usage) {
  for (const Flag &flag : usage.flags) {
    os << ".TP\n\\fB" << escape(flag.spelling) << "\\fR";
    if (flag.takes != Flag::Takes::nothing)
      os << " \\fI" << escape(flag.valueName) << "\\fR";
    os << '\n' << escape(flag.description) << '\n';
  }
}

static void printExamples(raw_ostream &os, const Usage &usage) {
  for (const Example &example : usage.examples)
    os << ".PP\n"
       << escape(example.purpose) << ":\n.RS 4\n.nf\n"
       << escape(example.line) << "\n.fi\n.RE\n";
}

constexpr llvm::StringLiteral exitStatuses = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
The input is refused, or something that the job needs is missing.
.TP
.B 2
Wrong usage.
.TP
.B 3
A check found a difference, a race, a bad access or a divergent barrier.
)";

constexpr llvm::StringLiteral lastSections = R"(.SH ENVIRONMENT
.TP
.B CUDA_HOME
The CUDA toolkit. The default is that of the ptxas on PATH, else /usr/local/cuda.
.TP
.B ROCM_PATH
The ROCm folder that holds the device libraries of AMD targets.
.TP
.B TMPDIR
Where temporary files go.
.SH SEE ALSO
.BR gpuopt (1),
.BR gpuopt\-opt (1),
.BR gpuopt\-translate (1).
The tutorial, the reference of recipes and the examples are in share/doc/gpuopt under the
installation's prefix.
)";

void gpuopt::printManPage(raw_ostream &os, const Manual &manual) {
  const Usage &program = manual.program;
  std::string version;
  llvm::raw_string_ostream versionStream(version);
  printVersion(versionStream);
  os << ".TH " << program.name.upper() << " 1 \"\" \"" << StringRef(version).split('\n').first
     << "\"\n.nh\n.ad l\n.SH NAME\n"
     << program.name << " \\- " << escape(program.summary) << "\n.SH SYNOPSIS\n";
  printSynopsis(os, program.name, program.operands);
  for (const Usage &command : manual.commands)
    printSynopsis(os, program.name + " " + command.name, command.operands);
  os << ".SH OPTIONS\n";
  printFlags(os, program);
  os << ".SH EXAMPLES\n";
  printExamples(os, program);
  if (!manual.commands.empty()) {
    os << ".SH COMMANDS\n";
    for (const Usage &command : manual.commands) {
      os << ".SS " << program.name << ' ' << command.name << '\n'
         << escape(command.summary) << ".\n";
      printFlags(os, command);
      printExamples(os, command);
    }
    os << exitStatuses;
  }
  os << lastSections;
}
