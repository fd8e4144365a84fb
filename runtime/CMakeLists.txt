# What executables link. It is always optimised, and uses no part of the C++ library that needs linking.
function(tenure_runtime_library name)
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O2 -g0 -fPIE -fno-exceptions -fno-threadsafe-statics -fno-math-errno)
  # Or a change to one function moves the loops of others: `tn_spin` at the end of a cache line slows channels by 40%.
  target_compile_options(${name} PRIVATE -falign-functions=64)
endfunction()

find_package(ICU REQUIRED COMPONENTS uc)
add_executable(unicode_tables generate/unicode_tables.cpp)
target_link_libraries(unicode_tables PRIVATE ICU::uc)
add_custom_command(OUTPUT unicode_tables.inc COMMAND unicode_tables unicode_tables.inc DEPENDS unicode_tables)
find_path(DRAGONBOX_INCLUDE_DIR dragonbox/dragonbox.h PATH_SUFFIXES dragonbox-1.1.3 REQUIRED)

# The functions of host.def, which the interpreter links too.
file(GLOB host_sources CONFIGURE_DEPENDS *.cpp host/*.cpp)
tenure_runtime_library(tenure_host ${host_sources} ${CMAKE_CURRENT_BINARY_DIR}/unicode_tables.inc)
target_include_directories(tenure_host SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${DRAGONBOX_INCLUDE_DIR})

# All that an executable needs: those functions, the allocator and the rest of native/. The compiler embeds it.
file(GLOB native_sources CONFIGURE_DEPENDS native/*.cpp)
tenure_runtime_library(tenure_runtime ${native_sources} $<TARGET_OBJECTS:tenure_host>)
