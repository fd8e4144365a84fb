# Fails if a file under FOLDER includes a header of a layer that the pattern ALLOWED does not match, or,
# outside the code generator, one of LLVM's beyond its containers and utilities.
file(GLOB_RECURSE files ${FOLDER}/*.cpp ${FOLDER}/*.h)
foreach(file IN LISTS files)
  file(STRINGS ${file} includes REGEX "^#include (\"|<llvm|<lld)")
  list(FILTER includes EXCLUDE REGEX "\"(${ALLOWED}|runtime)/|<llvm/(ADT|Support)/")
  if(FOLDER MATCHES "/codegen$")
    list(FILTER includes EXCLUDE REGEX "<")
  endif()
  if(includes)
    message(FATAL_ERROR "${file} reaches outside the layers that it may use: ${includes}")
  endif()
endforeach()
