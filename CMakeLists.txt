cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or RelWithDebInfo")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
# LLVM's find modules need C.
project(Tenure VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Werror -Wno-missing-designated-field-initializers
                    -Wno-missing-field-initializers -fno-rtti -ffunction-sections -fdata-sections)
add_link_options(-fuse-ld=lld -Wl,--gc-sections)

option(TENURE_FUZZ "Build the fuzzers of tests/fuzz, and everything under the sanitizers" OFF)
if(TENURE_FUZZ)
  add_compile_options(-O1 -gline-tables-only -DTENURE_FUZZ -fsanitize=fuzzer-no-link,address,undefined
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
# Loading each shared library would take a few percent of a small `tenure check`.
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "m;-l:libz.a;-l:libzstd.a;LLVMDemangle")
include(cmake/layers.cmake)

enable_testing()
# Lowest layer first: a folder can link only those before it.
foreach(folder runtime src/base src/syntax src/core src/sema src/moves src/lower src/ownership src/interp
               src/codegen src/verify src/n0 src/driver src/tools tests)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

include(cmake/package.cmake)
