tenure_layer(tools driver codegen verify n0)
target_compile_definitions(tenure_tools PRIVATE TENURE_VERSION="${PROJECT_VERSION}")

add_executable(tenure main.cpp)
target_link_libraries(tenure PRIVATE tenure_tools)
# Each saves some of the time that it takes to start.
target_link_options(tenure PRIVATE -no-pie -static-libstdc++ -static-libgcc -Wl,--as-needed)
