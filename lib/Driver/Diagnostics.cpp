#include "gpuopt/Driver/Diagnostics.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;

static StringRef severityName(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Note:
    return "note";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Remark:
    return "remark";
  }
  llvm_unreachable("unknown severity");
}

static void printLine(llvm::raw_ostream &os, const Diagnostic &diagnostic) {
  if (auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>()) {
    os << place.getFilename().getValue();
    if (place.getLine() != 0)
      os << ':' << place.getLine();
    if (place.getLine() != 0 && place.getColumn() != 0)
      os << ':' << place.getColumn();
  } else {
    os << "gpuopt";
  }
  os << ": " << severityName(diagnostic.getSeverity()) << ": " << diagnostic << '\n';
}

gpuopt::DiagnosticPrinter::DiagnosticPrinter(MLIRContext *context, llvm::raw_ostream &os)
    : ScopedDiagnosticHandler(context) {
  context->printOpOnDiagnostic(false);
  // Passes run once for each target and each version of a kernel, and say the same each time.
  setHandler([&os, seen = std::make_shared<llvm::StringSet<>>()](Diagnostic &diagnostic) {
    std::string text;
    llvm::raw_string_ostream buffer(text);
    printLine(buffer, diagnostic);
    for (const Diagnostic &note : diagnostic.getNotes())
      printLine(buffer, note);
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error || seen->insert(text).second)
      os << text;
  });
}
