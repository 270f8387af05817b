gpuopt_tablegen(C/Signature
  Dialect.h.inc -gen-dialect-decls     Dialect.cpp.inc -gen-dialect-defs
  Attributes.h.inc -gen-attrdef-decls  Attributes.cpp.inc -gen-attrdef-defs
  Types.h.inc -gen-typedef-decls       Types.cpp.inc -gen-typedef-defs)

gpuopt_library(GPUOptCDialect CDialect.cpp TypeQueries.cpp Scalars.cpp Spelling.cpp)
