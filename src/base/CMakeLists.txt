tenure_layer(base)
target_include_directories(tenure_base PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_include_directories(tenure_base SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(tenure_base PUBLIC LLVMSupport)
