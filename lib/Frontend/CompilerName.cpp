#include "CompilerName.h"

#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace gpuopt::frontend {

static bool namesCompiler(StringRef macro) {
  return macro.starts_with("__clang") || macro == "__llvm__" || macro == "__GNUC__" ||
         macro == "__GNUG__";
}

namespace {

class MacroTests : public PPCallbacks {
public:
  MacroTests(const SourceManager &sources, MacroObserver observer)
      : sources(sources), observer(std::move(observer)) {}

  void MacroExpands(const Token &name, const MacroDefinition &, SourceRange,
                    const MacroArgs *) override {
    note(name);
  }
  void Defined(const Token &name, const MacroDefinition &, SourceRange) override { note(name); }
  void Ifdef(SourceLocation, const Token &name, const MacroDefinition &) override { note(name); }
  void Ifndef(SourceLocation, const Token &name, const MacroDefinition &) override { note(name); }
  using PPCallbacks::Elifdef;
  void Elifdef(SourceLocation, const Token &name, const MacroDefinition &) override { note(name); }

private:
  void note(const Token &name) {
    if (!sources.isInSystemHeader(sources.getExpansionLoc(name.getLocation())))
      observer(*name.getIdentifierInfo(), name.getLocation());
  }

  const SourceManager &sources;
  MacroObserver observer;
};

/// Swaps the macros whenever reading passes between a system header and one of the user's files.
class Disguise : public PPCallbacks {
public:
  Disguise(Preprocessor &reader, StringRef version) : reader(reader), version(version) {}

  void FileChanged(SourceLocation where, FileChangeReason, SrcMgr::CharacteristicKind kind,
                   FileID) override {
    const SourceManager &sources = reader.getSourceManager();
    bool isUsers = !SrcMgr::isSystem(kind) && !sources.isWrittenInBuiltinFile(where) &&
                   !sources.isWrittenInCommandLineFile(where);
    if (others.empty() && reader.isMacroDefined("__clang__") && isUsers)
      prepare();
    if (others.empty() || isUsers == isOn)
      return;
    isOn = isUsers;
    for (auto &[name, other] : others) {
      MacroInfo *current = reader.getMacroInfo(name);
      if (other)
        reader.appendDefMacroDirective(name, other, where);
      else
        reader.appendMacroDirective(name, new (reader.getPreprocessorAllocator())
                                              UndefMacroDirective(where));
      other = current;
    }
  }

private:
  void prepare() {
    for (StringRef name : {"__clang__", "__clang_major__", "__clang_minor__", "__llvm__"})
      others.emplace_back(reader.getIdentifierInfo(name), nullptr);
    Token number;
    number.startToken();
    number.setKind(tok::numeric_constant);
    reader.CreateString(version, number);
    MacroInfo *major = reader.AllocateMacroInfo(number.getLocation());
    major->setTokens(number, reader.getPreprocessorAllocator());
    major->setDefinitionEndLoc(number.getLocation());
    for (StringRef name : {"__GNUC__", "__GNUG__"})
      if (reader.isMacroDefined(name))
        others.emplace_back(reader.getIdentifierInfo(name), major);
  }

  Preprocessor &reader;
  std::string version;
  /// The definitions that are not in force. Null stands for none.
  SmallVector<std::pair<IdentifierInfo *, MacroInfo *>> others;
  bool isOn = false;
};

} // namespace

void poseAsGcc(Preprocessor &reader, StringRef version) {
  reader.addPPCallbacks(std::make_unique<Disguise>(reader, version));
}

void observeMacroTests(Preprocessor &reader, MacroObserver observer) {
  reader.addPPCallbacks(
      std::make_unique<MacroTests>(reader.getSourceManager(), std::move(observer)));
}

void findCompilerTest(Preprocessor &reader, SourceLocation &where) {
  observeMacroTests(reader, [&where](const IdentifierInfo &macro, SourceLocation test) {
    if (where.isInvalid() && namesCompiler(macro.getName()))
      where = test;
  });
}

} // namespace gpuopt::frontend
