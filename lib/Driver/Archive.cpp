#include "Archive.h"

#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Path.h"

using namespace llvm;

Error gpuopt::archiveExports(StringRef object, StringRef archive) {
  Expected<object::OwningBinary<object::Binary>> input = object::createBinary(object);
  if (!input)
    return input.takeError();
  objcopy::ConfigManager config;
  config.ELF.LocalizeHidden = true;
  std::string localized;
  raw_string_ostream os(localized);
  if (Error error = objcopy::executeObjcopyOnBinary(config, *input->getBinary(), os))
    return error;
  NewArchiveMember member(MemoryBufferRef(localized, sys::path::filename(object)));
  return writeArchive(archive, member, SymtabWritingMode::NormalSymtab, object::Archive::K_GNU,
                      /*Deterministic=*/true, /*Thin=*/false);
}

Expected<std::string> gpuopt::localizeRuntime(StringRef object) {
  Expected<object::OwningBinary<object::Binary>> input = object::createBinary(object);
  if (!input)
    return input.takeError();
  objcopy::ConfigManager config;
  for (object::ELFSymbolRef symbol : cast<object::ELFObjectFileBase>(input->getBinary())->symbols())
    if (StringRef name = cantFail(symbol.getName());
        name.starts_with("gpuopt") && (symbol.getOther() & 3) == ELF::STV_HIDDEN)
      cantFail(config.Common.SymbolsToLocalize.addMatcher(objcopy::NameOrPattern::create(
          name, objcopy::MatchStyle::Literal, [](Error error) { return error; })));
  std::string localized;
  raw_string_ostream os(localized);
  if (Error error = objcopy::executeObjcopyOnBinary(config, *input->getBinary(), os))
    return error;
  return localized;
}
