# What gpuopt_offload does at build time. STEP names one of these functions, and SETTINGS the file
# that holds the call's arguments.
cmake_minimum_required(VERSION 3.21)
include("${SETTINGS}")

# Gives each configuration of the target a compilation database of its own, so that callees are
# looked for in its files alone, and the flags of other targets cause no rebuild.
function(select_flags)
  file(READ "${database}" text)
  # CMake's lists give these characters a meaning.
  string(REPLACE ";" "\\u003b" text "${text}")
  string(REPLACE "[" "\\u005b" text "${text}")
  string(REPLACE "]" "\\u005d" text "${text}")
  string(REGEX MATCHALL "\n{(\n  [^\n]*)+\n}" entries "${text}")
  foreach(configuration IN LISTS configurations)
    string(REGEX REPLACE "/[.]/$" "/" objects "CMakeFiles/${target}.dir/${configuration}/")
    string(REGEX REPLACE "[.+]" "[\\0]" objects "${objects}")
    set(own "${entries}")
    list(FILTER own INCLUDE REGEX " -o [^ ]*${objects}| -o ..[^\"]*${objects}")
    list(JOIN own "," own)
    file(CONFIGURE OUTPUT "${folder}/${configuration}/compile_commands.json" CONTENT "[@own@\n]\n" @ONLY)
  endforeach()
endfunction()

# Adds to the first rule of the compiler's DEPFILE: `escaped` as it is, and then these files.
function(add_prerequisites escaped)
  foreach(file IN LISTS ARGN)
    string(REPLACE "$" "$$" file "${file}")
    string(REGEX REPLACE "[ #]" "\\\\\\0" file "${file}")
    string(APPEND escaped " ${file}")
  endforeach()
  file(READ "${DEPFILE}" rule)
  string(REGEX MATCH "^([^\n]*\\\\\n)*[^\n]*" first "${rule}")
  file(WRITE "${DEPFILE}" "${first} ${escaped}\n")
endfunction()

# Has `gpuopt compile` make OBJECT again if SOURCE has any of the functions, and notes which.
function(replace_object)
  set(configuration .)
  if(NOT configurations STREQUAL .)
    string(REGEX MATCH "CMakeFiles/[^/]+[.]dir/([^/]+)/" _ "${OBJECT}")
    set(configuration "${CMAKE_MATCH_1}")
  endif()
  set(compile "${gpuopt}" compile "${SOURCE}" -p "${folder}/${configuration}" ${options})
  # A file that gpuopt cannot read matters only if a function is then missing.
  execute_process(COMMAND ${compile} ${requests} --print-defined
    OUTPUT_VARIABLE found ERROR_FILE "${OBJECT}.gpuopt.log")
  file(WRITE "${OBJECT}.gpuopt" "${found}")
  string(REGEX MATCHALL "[^\n]+" found "${found}")
  set(prerequisites "")
  if(found)
    if(found MATCHES --recipe=)
      list(APPEND found ${ARG_SET})
    endif()
    execute_process(COMMAND ${compile} ${found} -o "${OBJECT}.new.o" --depfile "${OBJECT}.gpuopt.d"
      RESULT_VARIABLE status)
    if(status)
      message(FATAL_ERROR "gpuopt_offload(${target}) cannot compile ${SOURCE}")
    endif()
    file(RENAME "${OBJECT}.new.o" "${OBJECT}")
    file(READ "${OBJECT}.gpuopt.d" rule)
    string(REGEX MATCH ":( \\\\\n  [^\n]*[^\n\\\\ ])+" prerequisites "${rule}")
    string(SUBSTRING "${prerequisites}" 1 -1 prerequisites)
  endif()
  # A recipe may come to name another file.
  list(FILTER requests INCLUDE REGEX "^--recipe=")
  list(TRANSFORM requests REPLACE "^--recipe=" "")
  add_prerequisites("${prerequisites}" "${SETTINGS}" "${gpuopt}" ${requests})
endfunction()

# Fails unless each function is in one of the objects that the file OBJECTS lists.
function(verify)
  file(READ "${OBJECTS}" objects)
  set(problems "")
  foreach(object IN LISTS objects)
    if(EXISTS "${object}.gpuopt")
      file(STRINGS "${object}.gpuopt" found ENCODING UTF-8)
      list(REMOVE_ITEM requests "" ${found})
      file(READ "${object}.gpuopt.log" log)
      string(APPEND problems "${log}")
    endif()
  endforeach()
  if(requests)
    list(TRANSFORM requests REPLACE "^--function=(.*)" "'\\1'")
    list(TRANSFORM requests REPLACE "^--recipe=(.*)" "the function of '\\1'")
    list(JOIN requests ", " requests)
    message(NOTICE "${problems}")
    message(FATAL_ERROR "gpuopt_offload(${target}): no C or C++ file of that target defines "
      "${requests}; call gpuopt_offload on the target that compiles it")
  endif()
endfunction()

cmake_language(CALL ${STEP})
