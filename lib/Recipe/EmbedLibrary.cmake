# Writes Library.cpp, which holds the Lua files under FOLDER.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.lua)
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} text)
  string(APPEND entries "{\"${name}\", R\"recipe(${text})recipe\"},\n")
endforeach()
file(WRITE Library.cpp "#include \"BuiltInLua.h\"
const std::initializer_list<gpuopt::recipe::LibraryFile> gpuopt::recipe::library = {
${entries}};\n")
