# Defines tenure_llvm: LLVM's X86 back end and lld, linked statically, since loading libLLVM.so would take
# longer than compiling a small program. Also finds the files that executables are linked with.

# Debian's package asks for a Polly library that it does not ship.
set_target_properties(LLVMExtensions PROPERTIES INTERFACE_LINK_LIBRARIES LLVMSupport)
llvm_map_components_to_libnames(llvm_libraries X86CodeGen passes lto dtlto option debuginfodwarf)

add_library(tenure_llvm INTERFACE)
# lld's own targets would bring in libLLVM.so.
target_link_libraries(tenure_llvm INTERFACE ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a
                                            ${llvm_libraries})
set(late_constructors ${CMAKE_CURRENT_LIST_DIR}/late_constructors.ld)
target_link_options(tenure_llvm INTERFACE -T${late_constructors})
set_target_properties(tenure_llvm PROPERTIES INTERFACE_LINK_DEPENDS ${late_constructors})

function(tenure_ask_compiler variable)
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${answer} answer)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

tenure_ask_compiler(TENURE_BUILTINS_ARCHIVE -rtlib=compiler-rt -print-libgcc-file-name)
tenure_ask_compiler(libc_start -print-file-name=Scrt1.o)
cmake_path(GET TENURE_BUILTINS_ARCHIVE PARENT_PATH TENURE_SANITIZER_FOLDER)
cmake_path(GET libc_start PARENT_PATH TENURE_LIBC_FOLDER)
