#ifndef GPUOPT_TOOLS_LOGOPTION_H
#define GPUOPT_TOOLS_LOGOPTION_H

#include "Tool.h"
#include "gpuopt/Driver/Registration.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Pass/PassRegistry.h"

namespace gpuopt {

/// `--log-pass`
class LogOption {
public:
  explicit LogOption(llvm::cl::SubCommand &command)
      : passes("log-pass", llvm::cl::CommaSeparated, llvm::cl::value_desc("pass,..."),
               llvm::cl::desc("Print what these passes decide, or with 'all' what each does"),
               llvm::cl::sub(command), llvm::cl::cat(optionCategory())) {}

private:
  struct Parser : llvm::cl::parser<std::string> {
    using parser::parser;
    static bool parse(llvm::cl::Option &option, llvm::StringRef, llvm::StringRef name,
                      std::string &) {
      // Only gpuopt-opt has registered them already.
      if (!mlir::PassInfo::lookup("gpuopt-form-nests"))
        registerPasses();
      name.consume_front("gpuopt-");
      if (name != "all" && !mlir::PassInfo::lookup(("gpuopt-" + name).str()))
        return option.error("there is no pass '" + name + "'; --log-pass=all shows those that run");
      enableLog(name);
      return false;
    }
  };

  llvm::cl::list<std::string, bool, Parser> passes;
};

} // namespace gpuopt

#endif
