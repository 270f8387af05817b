// Strings and attributes on Lua's stack.

#ifndef GPUOPT_LIB_RECIPE_VALUES_H
#define GPUOPT_LIB_RECIPE_VALUES_H

#include "mlir/IR/Builders.h"

#include <lua.hpp>

namespace gpuopt::recipe {

llvm::StringRef stringAt(lua_State *lua, int index);
void pushString(lua_State *lua, llvm::StringRef text);

/// Pushes a boolean, an integer, a string, or a list or dictionary of these.
void pushAttribute(lua_State *lua, mlir::Attribute attribute);

/// Pops an integer, a string, `true` or a list of these.
mlir::Attribute popAttribute(lua_State *lua, mlir::Builder &builder);

/// Builds the attribute that becomes a Lua table with named fields.
class Record {
public:
  explicit Record(mlir::MLIRContext *context) : builder(context) {}

  Record &set(llvm::StringRef name, mlir::Attribute value) {
    fields.set(name, value);
    return *this;
  }
  Record &flag(llvm::StringRef name, bool value) { return set(name, builder.getBoolAttr(value)); }
  Record &text(llvm::StringRef name, llvm::StringRef value) {
    return set(name, builder.getStringAttr(value));
  }
  /// Without a value, the field is left out.
  Record &number(llvm::StringRef name, std::optional<int64_t> value) {
    return value ? set(name, builder.getI64IntegerAttr(*value)) : *this;
  }
  template <typename Range, typename Measure>
  Record &numbers(llvm::StringRef name, const Range &range, Measure measure) {
    return set(name, builder.getI64ArrayAttr(
                         llvm::to_vector_of<int64_t>(llvm::map_range(range, measure))));
  }
  Record &list(llvm::StringRef name, llvm::ArrayRef<mlir::Attribute> values) {
    return set(name, builder.getArrayAttr(values));
  }
  mlir::Attribute done() { return fields.getDictionary(builder.getContext()); }

private:
  mlir::Builder builder;
  mlir::NamedAttrList fields;
};

} // namespace gpuopt::recipe

#endif
