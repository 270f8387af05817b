# The second step of gpuopt_add_kernel. It copies what `gpuopt build` wrote into OUTPUT to the names
# in STABLE that the build system knows, and restates the depfile for those.
cmake_minimum_required(VERSION 3.21)

file(READ "${STABLE}/gpuopt.d" rule)
string(REGEX MATCH "/lib([^/ ]+)[.]so " _ "${rule}")
set(name "${CMAKE_MATCH_1}")

# The function's file is the first C or C++ file among the prerequisites.
if(RIVALS AND rule MATCHES "\n  ([^\n]*[.](c|cc|cpp|cxx|C|c[+][+]))( \\\\)?\n")
  string(REGEX REPLACE "\\\\([ #:])" "\\1" source "${CMAKE_MATCH_1}")
  string(REPLACE "$$" "$" source "${source}")
  file(REAL_PATH "${source}" source)
  file(STRINGS "${RIVALS}" rivals ENCODING UTF-8)
  if(source IN_LIST rivals)
    message(FATAL_ERROR "The program also compiles ${source}, so its calls of '${name}' would stay "
      "on the CPU. Use gpuopt_offload(<target> FUNCTIONS ${name}) in place of gpuopt_add_kernel, "
      "take the file out of the target, or give a SUFFIX.")
  endif()
endif()

file(ARCHIVE_EXTRACT INPUT "${OUTPUT}/lib${name}.a" DESTINATION "${STABLE}" PATTERNS "lib${name}.o")
file(RENAME "${STABLE}/lib${name}.o" "${STABLE}/kernel.o")
file(TOUCH "${STABLE}/kernel.o")
file(COPY_FILE "${OUTPUT}/${name}.h" "${STABLE}/kernel.h")
if(EXISTS "${OUTPUT}/${name}.f90")
  file(COPY_FILE "${OUTPUT}/${name}.f90" "${STABLE}/kernel.f90")
endif()

# Through this, what includes F.h depends on kernel.h, and is compiled again in the same run.
file(GLOB headers "${STABLE}/include/*.h")
list(REMOVE_ITEM headers "${STABLE}/include/${name}.h")
if(headers)
  file(REMOVE ${headers})
endif()
file(CONFIGURE OUTPUT "${STABLE}/include/${name}.h" CONTENT "#include \"../kernel.h\"\n")

string(REGEX MATCH ": \\\\\n(  [^\n]*\n)+" prerequisites "${rule}")
string(REPLACE "$" "$$" object "${STABLE}/kernel.o")
string(REGEX REPLACE "[ #]" "\\\\\\0" object "${object}")
file(WRITE "${STABLE}/kernel.d" "${object}${prerequisites}")
