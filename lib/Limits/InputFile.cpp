#include "gpuopt/Limits/InputFile.h"

#include "llvm/Support/ConvertUTF.h"

#include <fstream>
#include <iostream>

using namespace llvm;

namespace gpuopt {

static Error cannotRead(StringRef path, const Twine &cause) {
  return createStringError("cannot read '" + path + "': " + cause);
}

/// In pieces, since a pipe or a device has no size and may have no end.
static Expected<std::string> readBytes(StringRef path, std::istream &stream, size_t maxMegabytes) {
  std::string bytes;
  for (std::array<char, 1 << 16> piece; stream;) {
    bytes.append(piece.data(), stream.read(piece.data(), piece.size()).gcount());
    if (bytes.size() > maxMegabytes << 20)
      return cannotRead(path, "it is larger than " + Twine(maxMegabytes) + " MB");
  }
  if (!stream.eof())
    return cannotRead(path, errnoAsErrorCode().message());
  return bytes;
}

static Expected<std::string> asText(StringRef path, Expected<std::string> bytes) {
  if (!bytes)
    return bytes;
  StringRef text = *bytes;
  StringRef head = text.take_front(256);
  bool isHalfZeros = head.count('\0') * 3 > head.size() && !head.contains(StringRef("\0\0", 2));
  if (hasUTF16ByteOrderMark({text.data(), text.size()}) || isHalfZeros)
    return cannotRead(path, "it is saved as UTF-16; save it as UTF-8");
  if (head.contains('\0'))
    return cannotRead(path, "it is a binary file, not text");
  text.consume_front("\xEF\xBB\xBF");
  return text.str();
}

Expected<std::string> readText(StringRef path, size_t maxMegabytes) {
  std::ifstream file(path.str(), std::ios::binary);
  return asText(path, readBytes(path, file, maxMegabytes));
}

Expected<std::string> readIR(StringRef path) {
  std::ifstream file;
  if (path != "-")
    file.open(path.str(), std::ios::binary);
  Expected<std::string> bytes = readBytes(path, path == "-" ? std::cin : file, maxInputMegabytes);
  if (bytes && bytes->starts_with("ML\xEFR"))
    return bytes;
  return asText(path, std::move(bytes));
}

} // namespace gpuopt
