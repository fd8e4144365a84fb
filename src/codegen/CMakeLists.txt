include(${PROJECT_SOURCE_DIR}/cmake/llvm.cmake)

tenure_layer(codegen core)
target_include_directories(tenure_codegen PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tenure_codegen PRIVATE tenure_llvm)

set(runtime_archive ${PROJECT_BINARY_DIR}/runtime/libtenure_runtime.a)
set(gdb_script ${CMAKE_CURRENT_SOURCE_DIR}/ir/gdb_printers.py)
add_dependencies(tenure_codegen tenure_runtime)
set(embedded TENURE_RUNTIME_ARCHIVE="${runtime_archive}" TENURE_BUILTINS_ARCHIVE="${TENURE_BUILTINS_ARCHIVE}"
             TENURE_GDB_SCRIPT="${gdb_script}")
set_source_files_properties(embedded.cpp PROPERTIES OBJECT_DEPENDS "${runtime_archive};${gdb_script}"
                                                    COMPILE_DEFINITIONS "${embedded}")
set_source_files_properties(
  machine/link.cpp
  PROPERTIES COMPILE_DEFINITIONS
             "TENURE_LIBC_FOLDER=\"${TENURE_LIBC_FOLDER}\";TENURE_SANITIZER_FOLDER=\"${TENURE_SANITIZER_FOLDER}\"")
