#include "Values.h"

using namespace mlir;

namespace gpuopt::recipe {

StringRef stringAt(lua_State *lua, int index) {
  size_t length = 0;
  const char *text = luaL_checklstring(lua, index, &length);
  return {text, length};
}

void pushString(lua_State *lua, StringRef text) { lua_pushlstring(lua, text.data(), text.size()); }

void pushAttribute(lua_State *lua, Attribute attribute) {
  luaL_checkstack(lua, 2, nullptr);
  if (auto flag = dyn_cast<BoolAttr>(attribute)) {
    lua_pushboolean(lua, static_cast<int>(flag.getValue()));
  } else if (auto integer = dyn_cast<IntegerAttr>(attribute)) {
    lua_pushinteger(lua, integer.getInt());
  } else if (auto text = dyn_cast<StringAttr>(attribute)) {
    pushString(lua, text);
  } else if (auto list = dyn_cast<ArrayAttr>(attribute)) {
    lua_newtable(lua);
    for (auto [at, element] : llvm::enumerate(list)) {
      pushAttribute(lua, element);
      lua_rawseti(lua, -2, static_cast<lua_Integer>(at) + 1);
    }
  } else {
    lua_newtable(lua);
    for (NamedAttribute field : cast<DictionaryAttr>(attribute)) {
      pushAttribute(lua, field.getValue());
      lua_setfield(lua, -2, field.getName().data());
    }
  }
}

Attribute popAttribute(lua_State *lua, Builder &builder) {
  Attribute attribute = builder.getUnitAttr();
  if (lua_type(lua, -1) == LUA_TNUMBER) {
    attribute = builder.getI64IntegerAttr(luaL_checkinteger(lua, -1));
  } else if (lua_type(lua, -1) == LUA_TSTRING) {
    attribute = builder.getStringAttr(stringAt(lua, -1));
  } else if (lua_istable(lua, -1)) {
    SmallVector<Attribute> elements(lua_rawlen(lua, -1));
    for (auto [at, element] : llvm::enumerate(elements)) {
      lua_rawgeti(lua, -1, static_cast<lua_Integer>(at) + 1);
      element = popAttribute(lua, builder);
    }
    attribute = builder.getArrayAttr(elements);
  }
  lua_pop(lua, 1);
  return attribute;
}

} // namespace gpuopt::recipe
